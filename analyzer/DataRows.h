// Inner subscripts that are not affine, and so may run into another row at any size.
#pragma once

#include "polyhedral/Model.h"

namespace lw {

/// For each such subscript of the reference: shows that it stays within its row, adds a RowTest to
/// the model, or forgets which row the reference touches.
void settleDataRows(Model &model, Reference &reference);

/// A flat subscript as the sum of a part that the counters decide and one that data does, such as
/// `i * n` and `at[j]`. Nothing unless it has both.
struct SubscriptParts {
  ExprPtr steady, loose;
};
std::optional<SubscriptParts> partsByData(const Model &model, const Reference &reference);

} // namespace lw
