// Dependences as the direction and distance vectors that people read.
#pragma once

#include "polyhedral/Model.h"

namespace lw {

/// Over the loops that both statements share, outermost first, as sink minus source.
struct DependenceVector {
  /// +1 for `<`, 0 for `=`, -1 for `>`.
  std::vector<int> signs;
  /// In iterations; absent where it is not one constant.
  std::vector<std::optional<int64_t>> distances;

  bool operator==(const DependenceVector &) const = default;
};

/// One for each direction vector that occurs, with `<` before `=` before `>`.
std::vector<DependenceVector> vectorsOf(const Model &model, const Dependence &dependence);

/// The vector between two iterations, given as the values of the statements' counters.
DependenceVector vectorBetween(const Nodes &sharedLoops, const std::vector<int64_t> &source,
                               const std::vector<int64_t> &sink);

Nodes sharedLoops(const Model &model, const Dependence &dependence);

/// The sink's progress less the source's in each of those loops, at any sizes.
isl::set distancesOf(const Model &model, const Dependence &dependence);

/// As "(<,=,>)", or with `asSigns` "(+,0,-)".
std::string directionText(const DependenceVector &vector, bool asSigns = false);
/// As "(1,0,*)".
std::string distanceText(const DependenceVector &vector);

} // namespace lw
