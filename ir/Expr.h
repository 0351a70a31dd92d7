// Typed expressions in which every conversion is explicit. They describe users' statements and
// generated code alike.
#pragma once

#include "ir/Finding.h"

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

namespace lw {

/// An arithmetic type, or a vector of one. `bool` is an unsigned byte that holds 0 or 1.
struct Type {
  enum Kind { Signed, Unsigned, Real } kind = Signed;
  int bits = 32;
  int lanes = 1;

  bool isReal() const { return kind == Real; }
  int bytes() const { return bits / 8; }
  Type withLanes(int count) const { return {kind, bits, count}; }
  bool operator==(const Type &) const = default;
};

inline constexpr Type IntType{Type::Signed, 32};
/// The type of generated counters, bounds and subscripts.
inline constexpr Type IndexType{Type::Signed, 64};

struct Expr;
using ExprPtr = std::shared_ptr<const Expr>;

struct Variable {
  std::string name;
  /// Of the scalar, or of an element.
  Type type;
  enum Kind {
    Scalar,
    /// An array object: it shares memory with no other array object.
    Array,
    /// Points at memory that may be anything else's.
    Pointer,
    /// A macro, enumerator or constant whose value is known in this compilation.
    Constant
  } kind = Scalar;
  /// One per subscript, outermost first. The first is null when unknown, and only a hint on a
  /// Pointer.
  std::vector<ExprPtr> extents;
  /// A Constant's value, or what a derived size stands for.
  ExprPtr definition;
  /// How the user's function spells it, where that is not `name`.
  std::string spelling;
  /// The declared type as written, for a scalar.
  std::string typeName;
  /// A pointer could reach it: it is global, static, a reference, or its address escapes.
  bool reachable = false;
  bool automatic = false;
  /// A pointer parameter that the function never changes.
  bool fixedParameter = false;
  bool restricted = false;
  bool inRegister = false;
  /// Position among the function's variables; it makes output deterministic.
  int order = 0;

  bool isArray() const { return kind == Array || kind == Pointer; }
  const std::string &text() const { return spelling.empty() ? name : spelling; }
};

/// Null, the `variable` of most expressions, may be looked up and is never found.
struct ByOrder {
  bool operator()(const Variable *a, const Variable *b) const {
    if (!a || !b)
      return !a && b;
    return a->order != b->order ? a->order < b->order : std::less<>()(a, b);
  }
};
using VariableSet = std::set<const Variable *, ByOrder>;

// clang-format off
enum class Op {
  Integer, Real,
  Access, // `variable`, with one operand for each subscript
  Negate, Not, Complement, Cast,
  Add, Sub, Mul, Div, Rem, Shl, Shr, BitAnd, BitOr, BitXor,
  Lt, Le, Gt, Ge, Eq, Ne, And, Or,
  Select, // condition, then, else
  Call,   // the math function `text`, under its OpenCL name
  Assign, // target, value; in `x += y` the target and the read of x are one node
  // Only in generated code:
  Min, Max, FloorDiv,
  Lanes,  // a vector of the operands, or of copies of a single one
  Lane    // lane `integer` of the operand
};
// clang-format on

struct Expr {
  Op op = Op::Integer;
  Type type;
  std::vector<ExprPtr> operands;
  const Variable *variable = nullptr;
  /// Unsigned 64-bit values keep their bit pattern.
  int64_t integer = 0;
  double real = 0;
  /// An Access as the user spelled it, or a Call's function.
  std::string text;
  Span span;
};

ExprPtr integer(int64_t value, Type type = IndexType);
ExprPtr real(double value, Type type);
ExprPtr access(const Variable *variable, std::vector<ExprPtr> subscripts = {});
ExprPtr operation(Op op, Type type, std::vector<ExprPtr> operands);
/// An operation whose type follows from its operands, as in C once they are converted.
ExprPtr binary(Op op, ExprPtr left, ExprPtr right);
/// `value` itself when it has the type already.
ExprPtr convert(ExprPtr value, Type type);
ExprPtr withOperands(const Expr &original, std::vector<ExprPtr> operands);

bool isComparison(Op op);
/// Whether the result is a truth value.
bool isPredicate(Op op);
bool sameExpr(const Expr &a, const Expr &b);

/// Calls `visit` on every node, parents first.
void walk(const ExprPtr &root, const std::function<void(const ExprPtr &)> &visit);
bool mentions(const ExprPtr &root, const Variable *variable);

/// Rebuilds `root`. Where `replace` returns an expression, that stands for the whole subtree.
ExprPtr rewrite(const ExprPtr &root, const std::function<ExprPtr(const ExprPtr &)> &replace);

using Substitution = std::map<const Variable *, ExprPtr>;
/// Replaces reads of scalars, converting each replacement to the type of what it replaces.
ExprPtr substitute(const ExprPtr &root, const Substitution &values);

} // namespace lw
