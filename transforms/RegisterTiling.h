// Register tiles and packing for statements with reuse along two parallel loops.
//
// A statement qualifies when it updates an element that some of its loops leave fixed, and all
// else that it reads is fixed along one of two other loops. Each value read then serves a whole
// row or column of a block of accumulators. Products, convolutions, (min,+) products and
// triangular updates all have this reuse; the operators play no part in finding it.
#pragma once

#include "transforms/Group.h"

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

/// Looks at subscripts only; the order that it leads to may yet be illegal.
std::optional<TwoWayReuse> findTwoWayReuse(const Group &group, int unit);

/// The blocked nest for a group of that one unit, if the dependences allow it.
std::optional<PlanNode> tileRegisters(const Group &group, const TwoWayReuse &reuse);

} // namespace lw
