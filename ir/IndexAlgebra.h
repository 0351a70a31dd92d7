// Arithmetic on generated index expressions. These never overflow, so they obey the laws of the
// integers; users' own arithmetic does not, and comes here only through `asIndex`.
#pragma once

#include "ir/Expr.h"

namespace lw {

/// Collects like terms: `(j + 8) - j_tile + 1` becomes `j - j_tile + 9`.
ExprPtr simplifyIndex(const ExprPtr &index);

/// A sum, difference, product or negation.
bool isRingOperation(Op op);
/// An index expression that equals `value` modulo 2^bits, or exactly if `bits` is 0.
ExprPtr asIndex(const ExprPtr &value, int bits = 0);

ExprPtr plus(const ExprPtr &a, const ExprPtr &b);
ExprPtr plus(const ExprPtr &a, int64_t b);
ExprPtr minus(const ExprPtr &a, const ExprPtr &b);
ExprPtr times(const ExprPtr &a, int64_t factor);

/// How much `index` grows when `variable` grows by one, if that is a constant.
std::optional<int64_t> slope(const ExprPtr &index, const Variable *variable);

} // namespace lw
