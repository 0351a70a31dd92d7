// The values of integer expressions, where those of their variables are known or bounded.
#pragma once

#include "ir/Expr.h"

namespace lw {

/// Both ends count. Unsigned 64-bit values keep their bit pattern.
struct Interval {
  int64_t low = 0, high = low;

  bool isPoint() const { return low == high; }
  bool isEmpty() const { return high < low; }
  int64_t length() const { return isEmpty() ? 0 : high - low + 1; }
  /// The least that holds both.
  Interval with(const Interval &other) const;
};
inline constexpr Interval NoValues{0, -1};

/// For an Access or an Unknown. Named constants are never asked for.
using IntervalLookup = std::function<std::optional<Interval>(const Expr &)>;

/// Holds every value of `expr`, and is a point if all that it reads are. Nothing where floating
/// point, an undefined operation or a lookup without an answer has a say.
std::optional<Interval> intervalOf(const ExprPtr &expr, const IntervalLookup &lookUp);

/// The same, where each variable may hold whatever its type can.
std::optional<Interval> possibleValues(const ExprPtr &expr);

/// False for a product or a shift of one variable by another.
bool isLinear(const Expr &operation);

using ScalarValues = std::map<const Variable *, int64_t, ByOrder>;
/// The same for an expression of these scalars alone.
std::optional<int64_t> evaluate(const ExprPtr &expr, const ScalarValues &values);

} // namespace lw
