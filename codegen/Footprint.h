// The stretch of memory that a region touches in one array.
#pragma once

#include "polyhedral/Model.h"

namespace lw {

struct Footprint {
  /// The sizes at which anything is touched.
  isl::set nonEmpty;
  /// The subscripts, in the array's Shape, of the first and last elements.
  std::vector<isl::pw_aff> first, last;
  /// Whether the program certainly owns all memory between them.
  bool proven = true;
};

/// Throws a Refusal at a subscript that has no bound; `purpose` says what needs one.
Footprint footprintOf(const Model &model, const Variable *array, bool onlyWrites,
                      const std::string &purpose);

/// The element's distance from the start of the array. `subscripts` are index expressions.
ExprPtr flatIndex(const Shape &shape, const std::vector<ExprPtr> &subscripts);

} // namespace lw
