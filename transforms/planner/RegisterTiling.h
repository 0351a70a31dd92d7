// Register tiles and packing for statements with reuse along two parallel loops.
//
// A statement qualifies when it updates an element that some of its loops leave fixed, and all
// else that it reads is fixed along one of two other loops. Each value read then serves a whole
// row or column of a block of accumulators. Products, convolutions, (min,+) products and
// triangular updates all have this reuse; the operators play no part in finding it.
#pragma once

#include "transforms/planner/Group.h"

namespace lw {

struct TwoWayReuse {
  int unit = 0;
  const Node *row = nullptr, *column = nullptr;
  /// The loops that run while the accumulators stay in registers, outermost first.
  Nodes reductions;
  RegisterTiling tiling;
  /// A work-item does well with this many rows.
  int64_t rowTileSize = 0;
};

/// A user's wish for the block.
struct BlockShape {
  const Node *row, *column;
  int rows, columns;
};

/// Looks at subscripts only; the order that it leads to may yet be illegal.
std::optional<TwoWayReuse> findTwoWayReuse(const Group &group, int unit,
                                           const std::optional<BlockShape> &wish = std::nullopt);

/// The blocked nest for a group of that one unit.
PlanNode registerNest(const Group &group, const TwoWayReuse &reuse);

/// Whether any of the nodes holds the accumulators of the unit, or of a part of it, in registers.
bool holdsInRegisters(const std::vector<PlanNode> &nodes, const Plan &plan, int unit);

} // namespace lw
