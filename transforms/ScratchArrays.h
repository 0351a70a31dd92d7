// Arrays that each iteration fills before it reads them, whatever their size and whoever owns them:
//
//     for (i ...) {                           for (i ...) {
//       for (j ...) row[j] = a[i][j];           double row'[n];
//       for (j ...) b[i][j] = row[j];    =>     for (j ...) row'[j] = a[i][j];
//     }                                         for (j ...) b[i][j] = row'[j];
//                                               if (i is the last) for (j ...) row[j] = row'[j];
//                                             }
#pragma once

#include "polyhedral/Model.h"

namespace lw {

struct ScratchArray {
  const Variable *array;
  /// Each iteration of the last of these can have its own.
  Nodes loops;
  /// The elements that one writes.
  Bounds written;
  /// In named form: the iteration whose values later code sees. Absent if it sees none.
  std::optional<isl::set> last;
};

/// Nothing unless the array is one for `loop`, or for a loop inside that.
std::optional<ScratchArray> asScratch(const Model &model, const Variable *array, const Node *loop);
Region withOwnScratch(const Model &model, const std::vector<ScratchArray> &arrays);

} // namespace lw
