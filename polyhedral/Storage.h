// Where a private value can live once its statements are reordered.
#pragma once

#include "polyhedral/Plan.h"

namespace lw {

struct Placement {
  /// Each run of this node's contents has the storage to itself.
  const PlanNode *scope = nullptr;
  /// A loop whose iterations are under way together within the scope, so that each needs a cell.
  /// Where only those of one tile are, the cell is the counter's offset from `tile`'s variable.
  struct Expansion {
    const Variable *counter;
    const PlanNode *tile;
  };
  std::vector<Expansion> expansions;
  /// The value never leaves one instance of one unit.
  bool insideUnit = false;
};

/// Nothing when an unbounded number of the value's lives would be under way at once, unless it
/// `canAllocate`. Its cells are then shared by the whole region, and no expansion has a tile.
std::optional<Placement> place(const Model &model, const Plan &plan,
                               const std::vector<PlanPath> &paths, const PrivateValue &value,
                               bool canAllocate);

/// Whether a cell for each life takes no more memory than a matrix. Outside kernels, such a value
/// can be expanded where no tile bounds it.
bool fitsScratch(const PrivateValue &value);

/// The whole units that hold the value's references, each once.
std::vector<int> unitsUsing(const Model &model, const Plan &plan, const PrivateValue &value);

} // namespace lw
