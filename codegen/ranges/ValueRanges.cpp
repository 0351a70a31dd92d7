#include "codegen/ranges/ValueRanges.h"
#include "codegen/Support.h"
#include "ir/Speculation.h"
#include "polyhedral/IslExprs.h"

#include <algorithm>

namespace lw {
namespace {

constexpr Type Address{Type::Unsigned, 64};
/// Of one range's formula, and of the search for it. Scalars that use each other twice double both.
constexpr size_t MaxNodes = 600, MaxSteps = 4000;

ExprPtr call(const char *helper, std::vector<ExprPtr> arguments) {
  return std::ranges::count(arguments, nullptr) ? nullptr
                                                : helperCall(helper, std::move(arguments));
}

ExprPtr between(int64_t low, int64_t high) {
  return call("lw_between", {integer(low), integer(high)});
}

/// For 64 bits, no bounds at all.
ExprPtr allOf(Type type) {
  if (type.bits == 64)
    return between(-INT64_MAX, INT64_MAX);
  int64_t count = int64_t(1) << type.bits;
  return type.kind == Type::Signed ? between(-count / 2, count / 2 - 1) : between(0, count - 1);
}

ExprPtr either(const ExprPtr &a, const ExprPtr &b) {
  return a && b && sameExpr(*a, *b) ? a : call("lw_either", {a, b});
}

Op mirrored(Op op) {
  return op == Op::Lt ? Op::Gt : op == Op::Le ? Op::Ge : op == Op::Gt ? Op::Lt : Op::Le;
}

Op negated(Op op) {
  return op == Op::Lt ? Op::Ge : op == Op::Le ? Op::Gt : op == Op::Gt ? Op::Le : Op::Lt;
}

bool holds(const ExprPtr &root, const Expr *part) {
  return anyNode(root, [&](const Expr &e) { return &e == part; });
}

} // namespace

void ValueRanges::addFacts(const ExprPtr &whole, bool isTrue, const Site &site, Facts &facts) {
  const ExprPtr &test =
      whole->op == Op::Cast && isPredicate(whole->operands[0]->op) ? whole->operands[0] : whole;
  if (test->op == Op::Not)
    addFacts(test->operands[0], !isTrue, site, facts);
  if (test->op == Op::Ne && isLiteral(test->operands[1], 0) &&
      isPredicate(withoutCasts(*test->operands[0]).op))
    addFacts(withoutExactCasts(test->operands[0]), isTrue, site, facts);
  if (test->op == (isTrue ? Op::And : Op::Or))
    for (const ExprPtr &operand : test->operands)
      addFacts(operand, isTrue, site, facts);
  if (test->op < Op::Lt || test->op > Op::Ge || test->operands[0]->type.isReal())
    return;
  Op op = isTrue ? test->op : negated(test->op);
  facts.push_back({op, test->operands[0], test->operands[1], site});
  facts.push_back({mirrored(op), test->operands[1], test->operands[0], site});
}

ValueRanges::Facts ValueRanges::factsAt(const Site &site) const {
  Facts facts;
  for (const Node *inner = site.node; model.reach.contains(inner->parent); inner = inner->parent)
    if (const Node &outer = *inner->parent;
        outer.kind == Node::If || model.dataTests.contains(&outer))
      addFacts(outer.expr, outer.kind == Node::Loop || inner == outer.children[0],
               {&outer, outer.expr, outer.expr.get()}, facts);
  for (const Outcome &outcome : outcomesBefore(site))
    addFacts(outcome.test, outcome.holds, site, facts);
  return facts;
}

bool ValueRanges::isInvariant(const ExprPtr &value) const {
  return !anyNode(value, [&](const Expr &e) {
    const Variable *read = e.variable;
    return e.type.isReal() || hazardOf(e) == HasEffect ||
           (read && (read->isArray() || model.usage.assigned.contains(read) ||
                     model.usage.counters.contains(read) || model.usage.declared.contains(read)));
  });
}

/// Whether what a test has shown of it stays true in all that the test controls.
bool ValueRanges::keepsItsValue(const ExprPtr &value) const {
  return !anyNode(value, [&](const Expr &e) {
    return e.variable && (hazardOf(e) == HasEffect || !model.views.empty() ||
                          std::ranges::any_of(model.references, [&](const Reference &write) {
                            return write.writes && write.variable() == e.variable &&
                                   model.statementOf(write).node->variable != e.variable;
                          }));
  });
}

/// A range of unsigned 64-bit values may be off by 2^64, as an address may. This one is not.
ExprPtr ValueRanges::trueRange(const ExprPtr &value, const Site &site, const Facts &facts) {
  ExprPtr own = range(value, site, facts);
  return withoutExactCasts(value)->type == Address
             ? call("lw_wrapped", {own, between(0, INT64_MAX)})
             : own;
}

ExprPtr ValueRanges::range(const ExprPtr &written, Site site, const Facts &facts) {
  const ExprPtr &value = withoutExactCasts(written);
  if (value->type.isReal() || ++steps > MaxSteps)
    return nullptr;
  if (isInvariant(value))
    return call("lw_point", {convert(alwaysDefined(value), IndexType)});
  if (holds(site.root, value.get()))
    site.part = value.get();

  std::vector<std::pair<Op, ExprPtr>> bounds;
  for (const Fact &fact : facts)
    if (sameExpr(*withoutExactCasts(fact.left), *value) && keepsItsValue(value))
      if (ExprPtr bound = trueRange(fact.right, fact.site, {}))
        bounds.emplace_back(fact.op, bound);
  auto isUpper = [](auto &bound) { return bound.first == Op::Lt || bound.first == Op::Le; };
  bool hasUpper = std::ranges::any_of(bounds, isUpper),
       hasLower = !std::ranges::all_of(bounds, isUpper);
  bool isFramed = hasUpper && (hasLower || value->type.kind == Type::Unsigned);

  ExprPtr own;
  if (model.usage.counters.contains(value->variable)) {
    own = ofCounter(value, site, facts);
    const Node *loop = nearest(site.node, [&](auto &at) { return at.variable == value->variable; });
    if (model.dataTests.contains(loop) && !(loop->step > 0 ? hasUpper : hasLower))
      own = scanned(value, site);
  } else if (value->op != Op::Access) {
    own = byOperands(value, site, facts);
  } else if (!value->variable->isArray()) {
    own = ofScalar(value, site);
  } else if (!isFramed && value->type.bits > 8) {
    own = ofLoad(value, site);
  }
  if (!own && (isFramed || value->type.bits <= 8 || isPredicate(value->op)))
    own = isPredicate(value->op) ? between(0, 1) : allOf(value->type);
  if (value->type == Address && !bounds.empty())
    own = call("lw_wrapped", {own, between(0, INT64_MAX)});
  for (auto &bound : bounds)
    own =
        call(isUpper(bound) ? "lw_below" : "lw_above",
             {own, bound.second, integer(bound.first == Op::Lt || bound.first == Op::Gt, IntType)});
  return nodeCount(own) <= MaxNodes ? own : nullptr;
}

ExprPtr ValueRanges::byOperands(const ExprPtr &value, const Site &site, const Facts &facts) {
  const std::vector<ExprPtr> &operands = value->operands;
  auto ring = [&](size_t at) { return range(operands[at], site, facts); };
  auto exact = [&](size_t at) { return trueRange(operands[at], site, facts); };
  auto wrapped = [&](const ExprPtr &own, bool mayWrap) {
    return mayWrap && value->type.bits < 64 ? call("lw_wrapped", {own, allOf(value->type)}) : own;
  };
  // A scan would cost more than it could narrow what a remainder or a mask leaves.
  auto rough = [&](size_t at) {
    ExprPtr own = exact(at);
    return own && (scansFor(own).empty() ||
                   (value->op == Op::Rem && value->type.kind == Type::Signed))
               ? own
           : value->type == Address ? between(0, INT64_MAX)
                                    : allOf(value->type);
  };
  bool isUnsigned = value->type.kind == Type::Unsigned;
  std::optional<int64_t> power;
  if (const ExprPtr &last = withoutExactCasts(operands.back());
      last->op == Op::Integer && last->integer >= 0 && last->integer < 31)
    power = int64_t(1) << last->integer;
  switch (value->op) {
  case Op::Cast:
    return wrapped(ring(0), true);
  case Op::Negate:
    return wrapped(call("lw_difference", {between(0, 0), ring(0)}), isUnsigned);
  case Op::Add:
    return wrapped(call("lw_sum", {ring(0), ring(1)}), isUnsigned);
  case Op::Sub:
    return wrapped(call("lw_difference", {ring(0), ring(1)}), isUnsigned);
  case Op::Mul:
    return wrapped(call("lw_multiple", {ring(0), ring(1)}), isUnsigned);
  case Op::Shl:
    return power ? wrapped(call("lw_multiple", {ring(0), between(*power, *power)}), true) : nullptr;
  case Op::Div:
    return call("lw_quotient", {exact(0), exact(1)});
  case Op::Shr:
    // Rounding down, a shift lies between the quotients of the value and of one a divisor less.
    return !power       ? nullptr
           : isUnsigned ? call("lw_quotient", {exact(0), between(*power, *power)})
                        : call("lw_quotient", {call("lw_sum", {exact(0), between(1 - *power, 0)}),
                                               between(*power, *power)});
  case Op::Rem:
    return call("lw_remainder", {rough(0), exact(1)});
  case Op::BitAnd:
    return isInvariant(operands[0]) || isInvariant(operands[1])
               ? call("lw_masked", {rough(0), rough(1)})
               : nullptr;
  case Op::Min:
  case Op::Max:
    return either(ring(0), ring(1));
  case Op::Select: {
    Facts yes = facts, no = facts;
    addFacts(operands[0], true, site, yes);
    addFacts(operands[0], false, site, no);
    return either(range(operands[1], site, yes), range(operands[2], site, no));
  }
  default:
    return nullptr;
  }
}

/// That of a loop which data bounds is open at its far end.
ExprPtr ValueRanges::ofCounter(const ExprPtr &counter, const Site &site, const Facts &facts) {
  const Node *loop = nearest(site.node, [&](auto &at) { return at.variable == counter->variable; });
  if (model.dataTests.contains(loop))
    return call(loop->step > 0 ? "lw_above" : "lw_below",
                {allOf(IndexType),
                 trueRange(loop->start, {loop, loop->start, loop->start.get()}, facts),
                 integer(0, IntType)});
  Variables counters;
  for (const Node *outer = site.node; model.reach.contains(outer); outer = outer->parent)
    if (outer->kind == Node::Loop)
      counters.push_back(outer->variable);
  isl::set known = model.assumed(), instances = model.reach.at(site.node).intersect(known);
  if (loop == site.node || !isBounded(without(instances,
                                              [&] {
                                                Variables others = counters;
                                                std::erase(others, loop->variable);
                                                return others;
                                              }())
                                          .unbind_params(tuple("counter", {loop->variable}))))
    return scanned(counter, site);
  auto [lowest, highest] = boundsOf(named(loop->variable), instances, counters);
  return call("lw_between", {arithmetic.narrow(exprOf(lowest, known), known),
                             arithmetic.narrow(exprOf(highest, known), known)});
}

ExprPtr ValueRanges::ofScalar(const ExprPtr &value, const Site &site) {
  const Variable *scalar = value->variable;
  if (!following.insert(scalar).second)
    return nullptr;
  if (!scalars.contains(scalar)) {
    ExprPtr all;
    bool isBounded = model.views.empty();
    for (const Reference &write : model.references) {
      if (!write.writes || write.variable() != scalar)
        continue;
      const Node *node = model.statementOf(write).node;
      Site there{node, node->expr, node->expr->operands[1].get()};
      // `x = test ? y : x` adds only y to the values of x.
      ExprPtr stored = node->expr->operands[1];
      if (stored->op == Op::Select && stored->operands[2]->variable == scalar)
        there.part = (stored = stored->operands[1]).get();
      ExprPtr own = isBounded && node->expr->operands[0] == write.expr
                        ? range(stored, there, factsAt(there))
                        : nullptr;
      isBounded &= own != nullptr;
      all = all ? either(all, own) : own;
    }
    bool mayBeOld = !model.usage.declared.contains(scalar) && !scalar->object()->implicit &&
                    std::ranges::any_of(model.references, [&](const Reference &read) {
                      return !read.writes && read.variable() == scalar &&
                             !isSetBefore(model, scalar, model.statementOf(read).node, nullptr);
                    });
    if (mayBeOld)
      all = either(all, call("lw_point", {convert(access(scalar), IndexType)}));
    scalars[scalar] = isBounded ? all : nullptr;
  }
  following.erase(scalar);
  ExprPtr all = scalars.at(scalar);
  metRecurrence |= !all;
  return all || !following.empty() ? all : scanned(value, site);
}

/// Where the way to a load cannot be followed, the same load a little earlier may do.
ExprPtr ValueRanges::ofLoad(const ExprPtr &load, const Site &site) {
  if (keepsItsValue(load))
    for (const Reference &other : model.references) {
      const Node *node = model.statementOf(other).node;
      if (Site there = sameExpr(*other.expr, *load) ? siteOf(model, other) : Site();
          there.node && node->kind != Node::Loop && outcomesBefore(there).empty() &&
          model.reach.contains(node->parent) && encloses(node->parent, site.node))
        if (ExprPtr found = scanned(other.expr, there))
          return found;
    }
  return scanned(load, site);
}

ExprPtr ValueRanges::scanned(const ExprPtr &value, const Site &site) {
  // In its own type, so that compilers can vectorise the scan.
  Type type = value->type == Address ? IndexType : value->type;
  const Variable *low = pool.scalar("low", type), *high = pool.scalar("high", type);
  std::optional<Slice> slice = sliceAt(model, site, value, pool, [&](const ExprPtr &own) {
    const Variable *each = pool.scalar("each", type);
    return Codes{block({declare(each, convert(own, type)),
                        assign(access(low), binary(Op::Min, access(each), access(low))),
                        assign(access(high), binary(Op::Max, access(each), access(high)))})};
  });
  if (!slice)
    return nullptr;
  Codes codes{declare(low, identityOf(Combiner::Min, type)),
              declare(high, identityOf(Combiner::Max, type))};
  append(codes, slice->codes);
  std::string text = joined(printer.statements({block(codes)}), "");
  if (auto same = std::ranges::find(scans, text, &Scan::text); same != scans.end())
    return access(same->result);
  const Variable *result =
      pool.scalar((value->variable ? value->variable->name : "subscript") + "_range");
  Lines declaration{"struct lw_range " + printer.names.declare(result) + ";"};
  codes.push_back(assign(access(result), call("lw_between", {access(low), access(high)})));
  scans.push_back({result, text, slice->steering, declaration,
                   printer.statements({block(withUnreadMarked(codes))})});
  return access(result);
}

ExprPtr ValueRanges::of(const ExprPtr &value, const Reference &reference) {
  Site site = siteOf(model, reference);
  steps = 0;
  metRecurrence = false;
  ExprPtr found = range(value, site, factsAt(site));
  // Values that a loop carries along move together, as intervals cannot show.
  if (ExprPtr whole = !found || metRecurrence ? scanned(value, site) : nullptr)
    return whole;
  return found;
}

std::vector<const ValueRanges::Scan *> ValueRanges::scansFor(const ExprPtr &range) const {
  std::vector<const Scan *> used;
  for (const Scan &scan : scans)
    if (mentions(range, scan.result))
      used.push_back(&scan);
  return used;
}

} // namespace lw
