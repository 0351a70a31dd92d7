#include "codegen/offload/ErrorChecks.h"

#include <algorithm>

namespace lw {
namespace {

Lines checkingFunction(const std::string &name, const Expr &call, const MathFunction &error) {
  std::string type = ExprPrinter(Dialect::OpenCl).type(call.type);
  std::string test(error.failsIf);
  bool takesTwo = call.operands.size() > 1;
  return {"static " + type + " " + name + "(" + type + " x, " + (takesTwo ? type + " y, " : "") +
              FlagParameter + ") {",
          "  " + type + " result = " + call.text + (takesTwo ? "(x, y);" : "(x);"),
          "  if (" + (call.type.lanes > 1 ? "any(" + test + ")" : test) + ")",
          "    atomic_or(lw_error, 1);",
          "  return result;",
          "}"};
}

} // namespace

CheckedCode withErrorChecks(const Codes &body) {
  static const Variable flag{.name = "lw_error", .type = IntType};
  CheckedCode result;
  std::function<ExprPtr(const ExprPtr &)> checked = [&](const ExprPtr &expr) {
    return replaceParts(expr, [&](const ExprPtr &e) -> ExprPtr {
      const MathFunction *error = errorOf(*e);
      if (!error)
        return nullptr;
      auto call = std::make_shared<Expr>(*e);
      call->op = Op::Helper;
      call->text = "lw_" + e->text + "_" + ExprPrinter(Dialect::OpenCl).type(e->type);
      std::ranges::transform(e->operands, call->operands.begin(), checked);
      call->operands.push_back(access(&flag));
      result.error = error;
      result.functions.insert(checkingFunction(call->text, *e, *error));
      return call;
    });
  };
  result.body = mapExprs(body, checked);
  return result;
}

} // namespace lw
