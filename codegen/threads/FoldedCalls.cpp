#include "codegen/threads/FoldedCalls.h"
#include "ir/ExprPrinter.h"
#include "ir/MathFunctions.h"

#include <algorithm>
#include <cmath>

namespace lw {
namespace {

bool isInvariant(const Model &model, const ExprPtr &expr) {
  return !anyNode(expr, [&](const Expr &e) {
    const Usage &usage = model.usage;
    return e.variable &&
           (e.variable->isArray() || usage.assigned.contains(e.variable) ||
            usage.counters.contains(e.variable) || usage.declared.contains(e.variable));
  });
}

/// True where the compiler could fold the call from what it knows of variables; empty if never.
std::string whereFolded(const Model &model, const Expr &call, const ExprPrinter &printer) {
  std::vector<ExprPtr> fixed;
  std::ranges::copy_if(call.operands, std::back_inserter(fixed),
                       [&](const ExprPtr &argument) { return isInvariant(model, argument); });
  if (fixed.size() < call.operands.size() && call.text != "pow")
    return "";
  std::vector<std::string> tests;
  for (const ExprPtr &argument : fixed)
    walk(argument, [&](const ExprPtr &e) {
      if (e->variable && e->variable->kind != Variable::Constant)
        tests.push_back("__builtin_constant_p(" + printer.expr(e) + ")");
    });
  bool isExponent = call.text == "pow" && fixed == std::vector{call.operands[1]};
  if (!tests.empty() && isExponent &&
      !anyNode(fixed[0], [](const Expr &e) { return e.op == Op::Call; })) {
    std::vector<std::string> special;
    for (double exponent : {2.0, -1.0, 0.5})
      special.push_back(printer.expr(binary(Op::Eq, fixed[0], real(exponent, fixed[0]->type))));
    tests.push_back("(" + joined(special, " || ") + ")");
  }
  return joined(tests, " && ");
}

} // namespace

FoldedCalls findFoldedCalls(const Model &model, bool c89) {
  ExprPrinter printer(Dialect::C, c89);
  FoldedCalls result;
  auto add = [&](const std::string &condition) {
    if (!std::ranges::count(result.conditions, condition))
      result.conditions.push_back(condition);
  };
  bool hasInexactCall = false;
  walkExprs(model.region.nodes, [&](const ExprPtr &e) {
    if (e->op != Op::Call || findMathFunction(e->text)->isExact)
      return;
    hasInexactCall = true;
    if (std::string folded = whereFolded(model, *e, printer); !folded.empty())
      add("!(" + folded + ")");
  });
  // Any of them may reach a call through the region's own variables.
  for (const Variable *constant : hasInexactCall ? model.usage.mentioned : VariableSet())
    if (constant->kind == Variable::Constant && constant->type.isReal() &&
        std::isnormal(constant->definition->real)) {
      result.constants.insert(constant);
      add(printer.expr(binary(Op::Eq, access(constant), constant->definition)));
    }
  return result;
}

} // namespace lw
