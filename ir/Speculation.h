// What can go wrong when an operation runs where the original program does not run it, and how to
// keep that from showing. All code that computes ahead of a test or in idle lanes asks here.
#pragma once

#include "ir/Expr.h"

namespace lw {

/// As bits.
enum Hazards : unsigned {
  NoHazard = 0,
  /// Signed integer overflow.
  Overflows = 1,
  /// Some operands make it undefined: a division, a shift, or a conversion to an integer.
  MayTrap = 2,
  /// It may raise a floating-point exception.
  RaisesFlags = 4,
  /// It may set `errno`, store, or call the host.
  HasEffect = 8
};

/// Of the operation alone, whatever its operands give. Whether memory may be read is the model's
/// to say.
Hazards hazardOf(const Expr &operation);
/// Whether no operation in `expr`, which may be null, has a hazard but the `tolerated` ones.
bool canSpeculate(const ExprPtr &expr, unsigned tolerated = NoHazard);

/// Whether `root` evaluates `part` whatever the data.
bool alwaysEvaluates(const ExprPtr &root, const Expr &part);
/// The same as `canSpeculate`, of what `expr` evaluates only on a condition.
bool canSpeculateBranches(const ExprPtr &expr, unsigned tolerated);

/// The MathErrors of all calls in `expr`, which may be null.
unsigned errorsOf(const ExprPtr &expr);

/// The same value wherever `expr` has one, with signed arithmetic that wraps. Subscripts stay.
ExprPtr withoutOverflow(const ExprPtr &expr);
/// The same for an integer expression, and with 0 for each division or shift that has no value.
ExprPtr alwaysDefined(const ExprPtr &expr);

/// `expr`, to be printed as `alwaysDefined`. Until then it reads as the user wrote it.
ExprPtr markedSpeculative(const ExprPtr &expr);

/// The same value, also if both sides of each `?:`, `&&` and `||` are evaluated. Where the original
/// would not reach an operation, its operands are harmless ones:
///
///     b != 0 ? a / b : 0     =>     t = b != 0;  t ? (t ? a : 0) / (t ? b : 1) : 0
///
/// `keep` is given each such test, in order, and returns a test of the variable that holds it.
/// Overflow is left to `withoutOverflow`.
ExprPtr withHarmlessBranches(const ExprPtr &expr,
                             const std::function<ExprPtr(const ExprPtr &)> &keep);

} // namespace lw
