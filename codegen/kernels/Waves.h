// Bounds for a wavefront of tiles and its work-items.
//
// Exactly which tiles of a diagonal hold anything is a question about several roundings at once,
// which can take isl minutes. These bounds come from linear inequalities between the tiles'
// numbers. They may take in some empty tiles, whose own loops then do nothing.
#pragma once

#include "codegen/LoopGenerator.h"

namespace lw {

/// The tile loops of a wavefront that is one kernel, with all but the last of them work-items.
/// Empty for any other node.
PlanPath tilesOfWave(const PlanNode &node);

struct WaveBounds {
  /// The host's loop, without a body.
  Code loop;
  /// The values that it runs through.
  isl::set waves;
  /// For each work-item loop, outermost first: how many there are, and the number of this one.
  std::vector<ExprPtr> counts;
  Variables ids;
  /// Declares the tile loops' variables from those numbers.
  Codes start;
  /// Within one tile.
  Scope inner;
};

WaveBounds boundsOfWave(const PlanNode &wave, const Scope &scope, VariablePool &pool);

} // namespace lw
