// Index expressions for use among the user's statements, where sizes have the user's types.
#pragma once

#include "polyhedral/Model.h"

namespace lw {

class HostArithmetic {
public:
  explicit HostArithmetic(const Model &model);

  /// The same value in plain C operators, in `int` where `known` shows that to be wide enough and
  /// in 64 bits elsewhere.
  ExprPtr narrow(const ExprPtr &index, const isl::set &known);
  /// The same, as a value of `type`, which must be able to hold it.
  ExprPtr narrowTo(Type type, const ExprPtr &index, const isl::set &known);
  /// Whether the value is within the type's range wherever `known` holds.
  bool fits(const isl::pw_aff &value, Type type, const isl::set &known) const;

  /// What must be true for all that `narrow` has returned not to overflow; null if it always is.
  ExprPtr limitsUsed() const;

private:
  isl::set limits;
  VariableSet wideSizes;
};

/// Tests that the 64-bit ones of `sizes` are within ±MaxSize; null if there are none.
ExprPtr sizeLimitTest(const VariableSet &sizes);

} // namespace lw
