// Rows whose lengths come from data, as in `for (e = 0; e < degree[p]; e++) links[p][e]`. No
// formula tells which of them are touched, so the loops around each access run ahead of the region.
#pragma once

#include "codegen/Rows.h"

namespace lw {

/// Whether the array has such rows, one level deep, and no `size()` tells where each ends.
bool isRagged(const Model &model, const Variable *array);

enum class RowVisits {
  /// Only the subscript and the pointer of each RowText are set. This also suits a query such as
  /// `rows[p].size()`.
  WithoutColumns,
  /// A row may come several times, each with a part of what is touched.
  InPieces,
  EachOnce
};
/// As `scanRows`.
Lines scanRaggedRows(const Model &model, const Variable *array, RowVisits visits,
                     const std::string &purpose, Printer &printer,
                     const std::function<Lines(const RowText &)> &body);

} // namespace lw
