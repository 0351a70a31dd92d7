// The stretch of memory that a region touches in one array, in whole records.
#pragma once

#include "polyhedral/Model.h"

namespace lw {

struct Footprint {
  /// The sizes at which anything is touched.
  isl::set nonEmpty;
  /// The subscripts, in the array's Shape, of the first and last records.
  std::vector<isl::pw_aff> first, last;
  /// Whether the program certainly owns all memory between them.
  bool proven = true;
};

/// How many of the Shape's dimensions pick a record.
size_t recordDimensions(const Model &model, const Variable *array);

/// The first of the region's arrays that are parts of the same records, which stands for them all.
const Variable *leaderOf(const Model &model, const Variable *array);

/// The records that the accesses which pass `test` may touch, in named form over `subscripts`.
/// Those may be fewer than the array has.
isl::set touchedRecords(const Model &model, const Variable *array,
                        const std::vector<isl::id> &subscripts,
                        const std::function<bool(const Reference &)> &test);

/// With `rows`, of the row that those variables pick. Throws a Refusal at a subscript that has no
/// bound; `purpose` says what needs one.
Footprint footprintOf(const Model &model, const Variable *array, bool onlyWrites,
                      const std::string &purpose, const Variables &rows = {});
/// The first and last subscripts of an array of pointers through which the region goes.
Bounds pointersUsed(const Model &model, const Variable &table, const std::string &purpose);
Refusal unbounded(const Model &model, const Variable *array, const std::string &purpose);

/// The record's distance from the start of the array. `subscripts` are index expressions.
ExprPtr flatIndex(const Shape &shape, const std::vector<ExprPtr> &subscripts);

} // namespace lw
