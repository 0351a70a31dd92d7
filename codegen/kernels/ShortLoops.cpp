#include "codegen/kernels/ShortLoops.h"

#include <algorithm>

namespace lw {
namespace {

/// Of the loop that is written out for each length.
constexpr size_t MaxNodes = 400;

bool shifts(const Expr &expr) {
  return (expr.op == Op::Shl || expr.op == Op::Shr) && !expr.type.isReal();
}

/// The integers that the kernel doubles, halves or gets by shifts, and those that it derives from
/// them in that way.
VariableSet geometricIn(const Codes &kernel) {
  VariableSet found;
  for (size_t known = SIZE_MAX; std::exchange(known, found.size()) != found.size();)
    walk(kernel, [&](const Code &code) {
      if (code.kind != Code::Evaluate || code.expr->op != Op::Assign)
        return;
      const Expr &target = *code.expr->operands[0], &value = withoutCasts(*code.expr->operands[1]);
      bool scales = (value.op == Op::Mul || value.op == Op::Div) &&
                    std::ranges::any_of(value.operands, [&](const ExprPtr &operand) {
                      const Variable *read = withoutCasts(*operand).variable;
                      return read == target.variable || found.contains(read);
                    });
      if ((scales || shifts(value)) && !target.variable->isArray() && !target.type.isReal() &&
          target.type.lanes == 1)
        found.insert(target.variable);
    });
  return found;
}

/// What decides the length of the innermost loop right inside `outer`, or null. Sets `isHalved` if
/// the length is only a part of it.
ExprPtr lengthIn(const Code &outer, const VariableSet &geometric, bool &isHalved) {
  std::vector<const Code *> loops;
  size_t size = 0;
  bool isPlain = outer.kind == Code::For && outer.hint == Code::NoHint;
  walk(outer.body, [&](const Code &code) {
    if (code.kind == Code::For)
      loops.push_back(&code);
    size += nodeCount(code.expr);
    // With constant subscripts into a short array, compilers would warn of code that never runs.
    isPlain &= !anyNode(code.expr, [](const Expr &e) {
      return e.type.lanes > 1 || (e.variable && e.variable->kind == Variable::Array);
    });
  });
  if (!isPlain || loops.size() != 1 || size > MaxNodes)
    return nullptr;
  VariableSet free = freeVariables({outer}), stored = storedIn({outer});
  auto isFixed = [&](const ExprPtr &part) {
    return !anyNode(part, [&](const Expr &e) {
      return e.variable &&
             (e.variable->isArray() || stored.contains(e.variable) || !free.contains(e.variable));
    });
  };
  ExprPtr length;
  walk(loops.front()->expr, [&](const ExprPtr &e) {
    isHalved |= e->op == Op::Div || (e->op == Op::Shr && e->operands[1]->op == Op::Integer);
    if (!length && geometric.contains(e->variable) && isFixed(e))
      length = e;
  });
  return length;
}

Codes setApart(Codes codes, const VariableSet &geometric) {
  for (Code &code : codes) {
    bool isHalved = false;
    ExprPtr length = lengthIn(code, geometric, isHalved);
    if (!length) {
      code.body = setApart(std::move(code.body), geometric);
      code.otherwise = setApart(std::move(code.otherwise), geometric);
      continue;
    }
    const Code general = code;
    for (int64_t trips : {4, 2, 1}) {
      ExprPtr value = integer(isHalved ? 2 * trips : trips, length->type);
      code = {.kind = Code::If,
              .expr = binary(Op::Eq, length, value),
              .body = mapExprs(
                  {general},
                  [&](const ExprPtr &e) { return substitute(e, {{length->variable, value}}); }),
              .otherwise = {code}};
    }
  }
  return codes;
}

} // namespace

Codes withShortLoopsApart(const Codes &kernel) {
  VariableSet geometric = geometricIn(kernel);
  return geometric.empty() ? kernel : setApart(kernel, geometric);
}

} // namespace lw
