// The user's statements as kernel code: flat subscripts into buffers and private storage.
#pragma once

#include "codegen/kernels/Buffers.h"
#include "polyhedral/Legality.h"

namespace lw {

class StatementLowering {
public:
  /// Adds to `buffers` one for each private value that passes from one launch to another.
  StatementLowering(const Model &model, const Constraints &constraints, const LegalPlan &legal,
                    std::deque<Buffer> &buffers, VariablePool &pool);

  /// One instance of the unit. `counters` gives its counters as index expressions.
  Codes unit(int index, const Substitution &counters) const;
  /// Part of a statement. `replace` may supply the result for any subexpression.
  ExprPtr expr(const ExprPtr &source, const Substitution &counters,
               const std::function<ExprPtr(const ExprPtr &)> &replace = nullptr) const;
  /// Of the private values whose scope is `node`.
  Codes declarations(const PlanNode &node) const;
  /// Null if the reference is to a work-item's own storage or to a scalar passed by value.
  const Buffer *bufferOf(int reference) const;

  /// The element of a shared array that the reference touches.
  ExprPtr inMemory(const Reference &reference, const Substitution &counters) const;
  /// While an array is in here, its reads go to a copy. The function is given their subscripts.
  std::map<const Variable *, std::function<ExprPtr(const std::vector<ExprPtr> &)>> packed;
  /// While a reference is in here, it goes to a partial result.
  std::map<int, const Variable *> partials;
  /// While set, each unit notes in this record where it sets `errno`.
  const Variable *errors = nullptr;

private:
  struct Private {
    const Placement *placement;
    const Variable *storage;
    const Buffer *buffer;
    /// For each expansion, the counter's least value and its number of values.
    std::vector<std::pair<ExprPtr, ExprPtr>> sides;
  };

  ExprPtr element(const ExprPtr &source, int number, const Substitution &counters) const;
  ExprPtr subscript(const Reference &reference, size_t at, const Substitution &counters) const;
  /// The first `count` subscripts as one.
  ExprPtr flatSubscript(const Reference &reference, size_t count,
                        const Substitution &counters) const;
  Codes nodes(const Nodes &sources, const Substitution &counters) const;

  const Model &model;
  const Plan &plan;
  VariablePool &pool;
  std::map<const Expr *, int> referenceOf;
  /// With the read of x in `x += y`.
  std::set<const Expr *> isTarget;
  std::map<const Variable *, const Buffer *> shared;
  std::deque<Private> privates;
  std::map<int, const Private *> privateOf;
  /// In terms of the source counters.
  mutable std::map<std::pair<ExprPtr, size_t>, ExprPtr> affineSubscripts;
};

} // namespace lw
