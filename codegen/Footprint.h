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

using ReferenceTest = std::function<bool(const Reference &)>;

/// Divides the accesses to the array's records into parts. Nearly always there is one. But where
/// many accesses depend on different sizes, as in `a[i + p]`, `a[i + q]`, `a[i + r]` and so on, a
/// formula for their lowest would have a case for each order of those sizes. Each such group is
/// then a part, and generated code compares the parts' bounds as it runs.
std::vector<ReferenceTest> partsOfAccesses(const Model &model, const Variable *array);

/// The records that the accesses which pass `test` may touch, in named form over `subscripts`.
/// Those may be fewer than the array has.
isl::set touchedRecords(const Model &model, const Variable *array,
                        const std::vector<isl::id> &subscripts, const ReferenceTest &test);

/// Whether the sizes bound all that is touched of an array without rows.
bool hasFootprint(const Model &model, const Variable *array);
/// One for each part. With `rows`, of the row that those variables pick. Throws a Refusal at a
/// subscript that has no bound; `purpose` says what needs one.
std::vector<Footprint> footprintsOf(const Model &model, const Variable *array, bool onlyWrites,
                                    const std::string &purpose, const Variables &rows = {});

/// The first and last subscripts of an array of pointers through which the region goes.
Bounds pointersUsed(const Model &model, const Variable &table, const std::string &purpose);
Refusal unbounded(const Model &model, const Variable *array, const std::string &purpose);

/// The record's distance from the start of the array. `subscripts` are index expressions.
ExprPtr flatIndex(const Shape &shape, const std::vector<ExprPtr> &subscripts);

} // namespace lw
