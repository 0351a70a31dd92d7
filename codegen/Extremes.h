// The least or greatest of several index expressions, each of which counts only on a condition.
#pragma once

#include "codegen/Code.h"

namespace lw {

struct Candidate {
  ExprPtr counts, value;
};

/// Whether any of them counts.
ExprPtr anyCounts(const std::vector<Candidate> &candidates);

/// `op` is Min or Max. Where none counts, the result means nothing, but a few such can be added
/// without overflow.
ExprPtr extremeOf(Op op, const std::vector<Candidate> &candidates);

/// Keeps long index formulas in variables, so that the text does not repeat them.
struct NamedIndices {
  Variables variables;
  /// They give the variables their values.
  Codes assignments;

  /// `value` if it is short, and else a new variable that holds it.
  ExprPtr name(VariablePool &pool, const std::string &wish, const ExprPtr &value);
  /// As `extremeOf`, but one candidate at a time where there are many.
  ExprPtr extreme(VariablePool &pool, const std::string &wish, Op op,
                  const std::vector<Candidate> &candidates);
  /// `uses`, in the scope of the variables.
  Codes around(Codes uses) const;
};

/// Replaces values that differ by a constant by the least of them, or for Max by the greatest.
std::vector<ExprPtr> loosened(Op op, std::vector<ExprPtr> values);

/// `condition ? value : 0`
ExprPtr orZero(const ExprPtr &condition, const ExprPtr &value);

} // namespace lw
