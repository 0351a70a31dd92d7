// Which steps on the user's text are likely to pay. Whether they are legal is not asked here.
#pragma once

#include "transforms/Step.h"
#include "transforms/planner/CostModel.h"

namespace lw {

/// Loops are the model's copies. Estimates are for the default Target, so that they are the same on
/// every machine.
class Locality {
public:
  explicit Locality(const Model &model);

  /// The loops of `chain` that would be much better as its innermost, best first. A chain runs from
  /// an outer loop to an innermost one.
  Nodes betterInnermost(const Nodes &chain) const;
  /// The tile size for each of the last loops of `order`, which is `chain` in some order. Empty if
  /// tiles would not help.
  std::vector<int64_t> tileSizes(const Nodes &chain, const Nodes &order) const;
  /// Whether threads would repay their start, were they to share out `loop` in the place of
  /// `place`.
  bool isWorthThreads(const Node *loop, const Node *place) const;

  /// The access of the chain's body that moves furthest with the loop, or null.
  const Reference *widestStride(const Nodes &chain, const Node *loop) const;

private:
  /// Those of the innermost body to arrays in memory, each once.
  std::vector<const Reference *> referencesOf(const Nodes &chain) const;
  /// The share of a cache line that it moves by when the loop advances, up to 1.
  double newLines(const Reference &reference, const Node *loop) const;

  const Model &model;
  /// Empty: `costs` is asked only about loops, never about units.
  Plan plan;
  CostModel costs;
};

} // namespace lw
