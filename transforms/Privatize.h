// Gives each iteration storage of its own for what it shares with the others only as work space or
// as an accumulator, where that is all that keeps a loop from being parallel.
#pragma once

#include "polyhedral/Model.h"

namespace lw {

struct Privatized {
  Region region;
  std::vector<std::string> names;
  /// The scratch arrays are done, and a call on the new region will do the partial results.
  bool isHalfDone = false;
  /// The iterations that inner loops need in all, to repay partial results for the outer one.
  int64_t leastPerIteration = 0;
};

/// A copy of the region with scratch arrays (ScratchArrays.h) and partial results
/// (PartialResults.h). With `only`, for the variables of those names alone. Nothing if no loop
/// gains. Floating-point sums and products count only with `reassociate`.
std::optional<Privatized> privatize(const Model &model, const Constraints &constraints,
                                    bool reassociate, const std::vector<std::string> &only = {});

} // namespace lw
