// Accumulators that blocks of iterations can each have their own of, to be merged in order:
//
//     for (i = 0; i < n; i++)            for (each block of i) {
//       count[in[i]]++;            =>      int count'[256] = {0};
//                                          for (i in the block) count'[in[i]]++;
//                                          for (v ...) if (count'[v] != 0) count[v] += count'[v];
//                                        }
#pragma once

#include "polyhedral/Model.h"

namespace lw {

struct PartialResult {
  const Node *loop;
  Reduction reduction;
  /// For an array: its subscripts lie below this.
  int64_t cells = 0;
  /// For an extreme: the scalars that are set together with it.
  VariableSet places;
};

/// Nothing unless the loop only accumulates into the variable, which is a scalar or a small table.
std::optional<PartialResult> asPartialResult(const Model &model, const Variable *variable,
                                             const Node *loop, bool reassociate);
/// The inner iterations that each of the loop's own needs, for merging to cost little; 0 if its
/// blocks see to that.
int64_t leastPerIteration(const Model &model, const PartialResult &result);
Region withPartialResults(const Model &model, const std::vector<PartialResult> &results);

} // namespace lw
