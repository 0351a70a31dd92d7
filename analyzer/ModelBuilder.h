// From a region of the tree to its model: each statement's instances and its IN and OUT sets.
#pragma once

#include "polyhedral/Model.h"

namespace lw {

enum class Constants {
  /// Macros and enumerators have their values in this compilation.
  Folded,
  /// They are sizes like any other, so that what is proved holds for all their values.
  Symbolic
};

/// Whether the tests and loops around a region say anything of its sizes.
enum class Surroundings { Read, Ignored };

enum class FlagTests {
  /// Every affine test splits the instances.
  Exact,
  /// Where a region has many tests on flags, they count as tests on data (analyzer/FlagTests.h).
  FewAreExact
};

struct ModelOptions {
  Constants constants = Constants::Folded;
  Surroundings surroundings = Surroundings::Read;
  FlagTests flags = FlagTests::Exact;
};

/// The model is of the normalised region. Throws a Refusal that points at what cannot be modelled.
Model buildModel(const Region &region, const ModelOptions &options = {});

} // namespace lw
