// Finds parallel work by splitting statements at a pivot.
//
// In a factorisation, step k reads the rows and columns that earlier steps finished. Within one
// block of steps, the instances beyond the block in both directions depend only on those in it, and
// they are nearly all: split off, they are a product.
#pragma once

#include "transforms/planner/Group.h"

namespace lw {

struct Pivot {
  /// Without contents.
  PlanNode loop;
  /// The group inside it, with its units split.
  Group inner;
};

/// The group with a cell for each life of the scalars that its heaviest unit shares with others, if
/// there are such.
std::optional<Group> withScratchForLead(const Group &group);

/// Blocks of the heaviest unit's reduction, if it has two-way reuse and a long reduction.
std::optional<Pivot> splitAtBlocks(const Group &group);
/// Single steps of the outermost loop, for a unit that in each overwrites what it reads.
std::optional<Pivot> splitAtSteps(const Group &group);

} // namespace lw
