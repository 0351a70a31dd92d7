#include "analyzer/AffineReader.h"
#include "ir/Path.h"
#include "ir/Speculation.h"

#include <algorithm>
#include <bit>

namespace lw {
namespace {

/// A guard that holds only for sizes below this is not worth having.
constexpr int UsefulSize = 16;

void addTerm(Polynomial &sum, const Term &term) {
  auto like = std::ranges::find(sum.terms, term.factors, &Term::factors);
  if (like == sum.terms.end())
    sum.terms.push_back(term);
  else
    like->coefficient = like->coefficient.add(term.coefficient);
}

/// Only operators carry a position, so a conversion borrows its operand's.
Span spanOf(const Expr &expr) {
  return expr.span.line || expr.operands.empty() ? expr.span : spanOf(*expr.operands[0]);
}

} // namespace

AffineReader::AffineReader(Model &model, bool symbolic) : model(model), symbolic(symbolic) {}

isl::set AffineReader::sizesOf(const isl::set &instances) const {
  return model.sizesOf(instances);
}

bool AffineReader::impossible(const isl::set &instances) const {
  return instances.intersect(model.typeLimits).is_empty();
}

bool AffineReader::avoidable(const isl::set &violations, const isl::set &where) const {
  isl::set running = sizesOf(where), large = running;
  for (const Variable *size : model.sizes)
    if (!std::ranges::count(outerCounters, size))
      large =
          size->isDistance
              ? large.subtract(within(named(size), constant(1 - UsefulSize), constant(UsefulSize)))
              : large.intersect(named(size).ge_set(constant(UsefulSize)));
  return !impossible((impossible(large) ? running : large).subtract(sizesOf(violations)));
}

void AffineReader::assume(Assumption::Kind kind, Span span, const std::string &what,
                          const isl::set &violations) {
  if (impossible(violations.intersect(model.assumed())))
    return;
  isl::set holds = sizesOf(violations).complement().gist(model.typeLimits).gist(model.context);
  model.assumptions.push_back({kind, span, what, holds.coalesce()});
}

bool AffineReader::variesWithCounters(const isl::pw_aff &value) const {
  auto varies = [&](const Variable *counter) { return involves(value, counter); };
  return std::ranges::any_of(model.usage.counters, varies) ||
         std::ranges::any_of(outerCounters, varies);
}

isl::pw_aff AffineReader::size(const Variable *variable) {
  if (model.sizes.insert(variable).second) {
    model.typeLimits = model.typeLimits.intersect(withinType(named(variable), variable->type));
    if (variable->type.kind == Type::Unsigned)
      model.context = model.context.intersect(named(variable).ge_set(constant(0)));
    if (isQuery(*variable) && sameSelector(variable->path.back(), nonNullQuery()))
      model.context = model.context.intersect(within(named(variable), constant(0), constant(2)));
  }
  return named(variable);
}

bool AffineReader::isInvariant(const ExprPtr &expr) const {
  bool result = true;
  walk(expr, [&](const ExprPtr &e) {
    result &= !e->type.isReal() && e->op != Op::Unknown;
    if (const Variable *v = e->variable)
      result &= !v->isArray() && !model.usage.assigned.contains(v) &&
                !model.usage.counters.contains(v) && !model.usage.declared.contains(v);
  });
  return result;
}

isl::pw_aff AffineReader::derived(const ExprPtr &written) {
  // Generated code evaluates a size ahead of the region, also where the original never would.
  ExprPtr expr = markedSpeculative(written);
  for (auto &known : model.derivedSizes)
    if (sameExpr(*known->definition, *expr))
      return named(known.get());
  std::string name;
  walk(written, [&](const ExprPtr &e) {
    if (e->variable)
      name += (name.empty() ? "" : "_") + e->variable->name;
  });
  // After the function's variables and before generated ones.
  int order = (1 << 19) + int(model.derivedSizes.size());
  model.derivedSizes.push_back(
      std::make_shared<Variable>(Variable{.name = name.empty() ? "size" : name,
                                          .type = expr->type,
                                          .definition = expr,
                                          .order = order}));
  return size(model.derivedSizes.back().get());
}

isl::pw_aff AffineReader::extent(const ExprPtr &expr) {
  // A declaration has evaluated it already, and it did not wrap if the array is usable.
  std::optional<isl::pw_aff> result;
  if (isInvariant(expr) && expr->type.kind == Type::Signed)
    result = congruent(expr, everything());
  else if (expr->op == Op::Access)
    result = scalar(expr, everything());
  return result ? *result : derived(expr);
}

isl::pw_aff AffineReader::wrapped(const isl::pw_aff &value, const Expr &expr,
                                  const isl::set &where) {
  isl::set violations = where.subtract(withinType(value, expr.type));
  if (impossible(violations))
    return value;
  if (deferredWraps) {
    deferredWraps->push_back({spanOf(expr), violations});
    return value;
  }
  if (expr.type.bits >= 32 && avoidable(violations, where)) {
    assume(Assumption::NoWrap, spanOf(expr), "this arithmetic does not wrap around", violations);
    return value;
  }
  isl::val low = smallest(expr.type);
  return value.add_constant(low.neg()).mod(number(expr.type.bits).pow2()).add_constant(low);
}

std::optional<isl::pw_aff> AffineReader::value(const ExprPtr &expr, const isl::set &where) {
  std::optional<isl::pw_aff> result = congruent(expr, where);
  if (!result || expr->type.kind == Type::Signed || expr->fits ||
      (expr->op == Op::Access && !expr->variable->definition))
    return result;
  return wrapped(*result, *expr, where);
}

std::optional<isl::pw_aff> AffineReader::subscript(const ExprPtr &expr, const isl::set &where) {
  return expr->type.bits == 64 ? congruent(expr, where) : value(expr, where);
}

/// The exact value of a signed expression, or one that differs from an unsigned expression's by a
/// multiple of its modulus.
std::optional<isl::pw_aff> AffineReader::congruent(const ExprPtr &expr, const isl::set &where) {
  if (expr->type.isReal())
    return std::nullopt;
  auto &operands = expr->operands;
  switch (expr->op) {
  case Op::Integer:
    return constant(expr->integer);
  case Op::Access:
    return scalar(expr, where);
  case Op::Cast:
    return cast(expr, where);
  case Op::Negate: {
    auto operand = congruent(operands[0], where);
    return operand ? std::optional(operand->neg()) : std::nullopt;
  }
  case Op::Add:
  case Op::Sub: {
    auto left = congruent(operands[0], where);
    auto right = left ? congruent(operands[1], where) : std::nullopt;
    if (!right)
      return std::nullopt;
    return expr->op == Op::Add ? left->add(*right) : left->sub(*right);
  }
  case Op::Min:
  case Op::Max:
  case Op::FloorDiv: {
    auto left = value(operands[0], where), right = value(operands[1], where);
    if (!left || !right)
      return std::nullopt;
    return expr->op == Op::Min   ? left->min(*right)
           : expr->op == Op::Max ? left->max(*right)
                                 : left->div(*right).floor();
  }
  case Op::Mul:
    return product(expr, where);
  case Op::Div:
  case Op::Rem:
  case Op::Shl:
  case Op::Shr:
  case Op::BitAnd:
    if (std::optional<isl::pw_aff> result = byConstant(expr, where))
      return result;
    [[fallthrough]];
  case Op::BitOr:
  case Op::BitXor:
    return isInvariant(expr) ? std::optional(derived(expr)) : std::nullopt;
  case Op::Complement: {
    auto operand = congruent(operands[0], where);
    return operand ? std::optional(operand->neg().add_constant(-1)) : std::nullopt;
  }
  default:
    break;
  }
  if (expr->op != Op::Select && !isPredicate(expr->op))
    return std::nullopt;
  Truth test = truth(expr->op == Op::Select ? operands[0] : expr, where);
  if (!test.exact)
    return std::nullopt;
  auto yes = expr->op == Op::Select ? congruent(operands[1], test.mayHold) : constant(1);
  auto no = expr->op == Op::Select ? congruent(operands[2], test.mayFail) : constant(0);
  if (!yes || !no)
    return std::nullopt;
  return yes->intersect_params(test.mayHold)
      .union_add(no->intersect_params(test.mayFail))
      .gist_params(where);
}

std::optional<isl::pw_aff> AffineReader::scalar(const ExprPtr &expr, const isl::set &where) {
  const Variable *variable = expr->variable;
  if (variable->kind == Variable::Constant) {
    if (symbolic)
      return size(variable);
    model.folded.insert(variable);
    return congruent(variable->definition, where);
  }
  if (std::ranges::count(counters, variable))
    return named(variable);

  return isInvariant(expr) ? std::optional(size(variable)) : std::nullopt;
}

std::optional<isl::pw_aff> AffineReader::cast(const ExprPtr &expr, const isl::set &where) {
  const ExprPtr &operand = expr->operands[0];
  if (operand->type.isReal())
    return std::nullopt;
  auto result =
      expr->type.bits > operand->type.bits ? value(operand, where) : congruent(operand, where);
  if (!result || expr->fits || expr->type.kind == Type::Unsigned ||
      holdsAllOf(expr->type, operand->type))
    return result;
  return wrapped(*result, *expr, where);
}

/// The value of a constant expression, also where named constants are otherwise kept symbolic.
std::optional<int64_t> AffineReader::fold(const ExprPtr &expr, const isl::set &where) {
  bool allConstant = true;
  walk(expr, [&](const ExprPtr &e) {
    allConstant &= !e->variable || e->variable->kind == Variable::Constant;
  });
  if (!allConstant)
    return std::nullopt;
  bool wasSymbolic = std::exchange(symbolic, false);
  std::optional<isl::pw_aff> result = value(expr, where);
  symbolic = wasSymbolic;
  return result ? asConstant(*result) : std::nullopt;
}

std::optional<isl::pw_aff> AffineReader::product(const ExprPtr &expr, const isl::set &where) {
  auto left = congruent(expr->operands[0], where);
  auto right = left ? congruent(expr->operands[1], where) : std::nullopt;
  if (right) {
    if (auto factor = asConstant(*left))
      return right->scale(*factor);
    if (auto factor = asConstant(*right))
      return left->scale(*factor);
  }
  if (isInvariant(expr))
    return derived(expr);
  if (right) {
    if (auto factor = fold(expr->operands[0], where))
      return right->scale(*factor);
    if (auto factor = fold(expr->operands[1], where))
      return left->scale(*factor);
  }
  return std::nullopt;
}

std::optional<isl::pw_aff> AffineReader::byConstant(const ExprPtr &expr, const isl::set &where) {
  std::optional<int64_t> by = fold(expr->operands[1], where);
  std::optional<isl::pw_aff> left = by ? value(expr->operands[0], where) : std::nullopt;
  if (!left)
    return std::nullopt;
  if (expr->op == Op::BitAnd) {
    // A mask keeps the low bits, or all but those.
    uint64_t low = *by < 0 ? ~*by : *by;
    if (!std::has_single_bit(low + 1))
      return std::nullopt;
    isl::pw_aff rest = left->mod(number(int64_t(low)).add(1));
    return *by < 0 ? left->sub(rest) : rest;
  }
  if (expr->op == Op::Shl || expr->op == Op::Shr) {
    if (*by < 0 || *by >= expr->type.bits)
      return std::nullopt;
    isl::val power = number(*by).pow2();
    return expr->op == Op::Shl ? left->scale(power) : left->scale_down(power).floor();
  }
  if (*by == 0)
    return std::nullopt;
  // C's division truncates, so each sign of the dividend that occurs gives a piece.
  isl::pw_aff divisor = constant(std::abs(*by));
  isl::pw_aff result =
      expr->op == Op::Rem ? left->tdiv_r(divisor) : left->tdiv_q(divisor).scale(*by < 0 ? -1 : 1);
  return result.intersect_params(where).gist_params(where);
}

Truth AffineReader::truth(const ExprPtr &condition, const isl::set &where, bool isBranch) {
  auto &operands = condition->operands;
  if (condition->op == Op::Cast && isPredicate(operands[0]->op))
    return truth(operands[0], where, isBranch);
  if (condition->op == Op::Not) {
    Truth inner = truth(operands[0], where, isBranch);
    return {inner.mayFail, inner.mayHold, inner.exact};
  }
  if (condition->op == Op::And || condition->op == Op::Or) {
    bool both = condition->op == Op::And;
    Truth first = truth(operands[0], where, isBranch);
    Truth second = truth(operands[1], both ? first.mayHold : first.mayFail, isBranch);
    return {both ? second.mayHold : first.mayHold.unite(second.mayHold).coalesce(),
            both ? first.mayFail.unite(second.mayFail).coalesce() : second.mayFail,
            first.exact && second.exact};
  }
  if (isBranch && flagTests.contains(condition.get()))
    return {where, where, false};
  bool compares = isComparison(condition->op);
  auto left = value(compares ? operands[0] : condition, where);
  auto right = !left ? std::nullopt : compares ? value(operands[1], where) : constant(0);
  if (!right)
    return {where, where, false};
  isl::set holds = compare(compares ? condition->op : Op::Ne, *left, *right).intersect(where);
  return {holds.coalesce(), where.subtract(holds).coalesce()};
}

std::optional<Polynomial> AffineReader::multiply(Polynomial left, Polynomial right) {
  auto isFixed = [&](const Polynomial &p) {
    return p.terms.size() == 1 && !variesWithCounters(p.terms[0].coefficient);
  };
  auto isNumber = [&](const Polynomial &p) {
    return p.terms.size() == 1 && asConstant(p.terms[0].coefficient);
  };
  if (!isFixed(right) || (isNumber(left) && !isNumber(right)))
    std::swap(left, right);
  if (!isFixed(right))
    return std::nullopt;
  Term by = right.terms[0];
  std::optional<int64_t> scale = asConstant(by.coefficient);
  if (constantFactors && scale >= UsefulSize && !isNumber(left))
    scale.reset();
  if (!scale) {
    auto known = std::ranges::find_if(
        factors, [&](auto &factor) { return asConstant(factor.sub(by.coefficient)) == 0; });
    by.factors.push_back(int(known - factors.begin()));
    if (known == factors.end())
      factors.push_back(by.coefficient);
  }
  for (Term &term : left.terms) {
    term.factors.insert(term.factors.end(), by.factors.begin(), by.factors.end());
    std::ranges::sort(term.factors);
    term.coefficient = term.coefficient.scale(scale.value_or(1));
  }
  left.bits = std::min(left.bits, right.bits);
  return left;
}

std::optional<Polynomial> AffineReader::polynomial(const ExprPtr &expr, const isl::set &where) {
  if (expr->type.isReal())
    return std::nullopt;
  auto &operands = expr->operands;
  std::optional<Polynomial> result;
  if (!anyNode(expr, [](const Expr &e) { return e.op == Op::Mul; })) {
  } else if (expr->op == Op::Negate) {
    result = polynomial(operands[0], where);
    for (size_t at = 0; result && at < result->terms.size(); ++at)
      result->terms[at].coefficient = result->terms[at].coefficient.neg();
  } else if (expr->op == Op::Cast) {
    result = polynomial(operands[0], where);
    if (result && !expr->fits && expr->type.bits < 64 && !holdsAllOf(expr->type, operands[0]->type))
      result->bits = std::min(result->bits, expr->type.bits - (expr->type.kind == Type::Signed));
  } else if (expr->op == Op::Add || expr->op == Op::Sub || expr->op == Op::Mul) {
    auto left = polynomial(operands[0], where);
    auto right = left ? polynomial(operands[1], where) : std::nullopt;
    if (right && expr->op == Op::Mul) {
      result = multiply(*left, *right);
    } else if (right) {
      result = left;
      result->bits = std::min(left->bits, right->bits);
      for (const Term &term : right->terms)
        addTerm(*result, {term.factors, term.coefficient.scale(expr->op == Op::Add ? 1 : -1)});
    }
  }
  if (result && (result->terms.size() > 1 || !result->terms[0].factors.empty())) {
    if (expr->type.kind == Type::Unsigned)
      result->bits = std::min(result->bits, expr->type.bits);
    return result;
  }
  std::optional<isl::pw_aff> affine = subscript(expr, where);
  return affine ? std::optional(Polynomial{{{{}, *affine}}}) : std::nullopt;
}

} // namespace lw
