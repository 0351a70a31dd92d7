// Runs a region's loops one iteration at a time, to confirm without isl what isl has found.
#pragma once

#include "ir/Intervals.h"
#include "polyhedral/Model.h"

namespace lw::audit {

/// One access that a reference makes.
struct Touch {
  std::vector<int64_t> counters, subscripts;
  /// For each loop, how many iterations came before since it was entered.
  std::vector<int64_t> iterations;
};

/// Two accesses to one element that lie `distance` iterations apart in their outermost loops.
/// Nothing if there are none at these sizes, or if the loops run too long to tell.
std::optional<std::pair<Touch, Touch>> findPair(const Model &model, const Reference &first,
                                                const Reference &second, const ScalarValues &sizes,
                                                const std::vector<int64_t> &distance);

} // namespace lw::audit
