// Subscripts that leave their array whenever they run.
#pragma once

#include "analyzer/faults/Sketch.h"
#include "polyhedral/Witness.h"

namespace lw {

struct Overrun {
  const Access *access;
  /// Which subscript, and in the witness's `element` its value and its extent.
  size_t dimension;
  /// Its `source` is the iteration.
  Witness witness;
};

/// If not, the code need not be modelled.
bool usesKnownExtents(const Function &function, const Node &node);

/// Those that depend on a counter, and go outside at all sizes at which their access runs.
std::vector<Overrun> findOverruns(const Sketch &sketch);

} // namespace lw
