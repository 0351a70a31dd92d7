// The operations that a reduction can accumulate with.
#pragma once

#include "ir/Expr.h"

namespace lw {

enum class Combiner { Sum, Product, BitAnd, BitOr, BitXor, Min, Max };

/// As OpenMP writes it, such as "+" or "min".
const char *nameOf(Combiner combiner);
/// Nothing if `x op y` accumulates nothing into x. A subtraction is a Sum.
std::optional<Combiner> combinerOf(Op op);
/// The value that changes no other when the two are combined.
ExprPtr identityOf(Combiner combiner, Type type);
/// Signed integers wrap around, since partial results in a new order could overflow.
ExprPtr combined(Combiner combiner, const ExprPtr &a, const ExprPtr &b);

} // namespace lw
