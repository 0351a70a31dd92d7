#include "codegen/rewrite/Guard.h"
#include "codegen/Footprint.h"
#include "codegen/IslExprs.h"

#include <algorithm>

namespace lw {
namespace {

/// Addresses are compared as integers, in which no arithmetic is undefined. This name needs no
/// header in GCC and Clang.
const std::string Address = "__UINTPTR_TYPE__";

class GuardBuilder {
public:
  GuardBuilder(const Model &model, HostArithmetic &arithmetic, Printer &printer)
      : model(model), arithmetic(arithmetic), printer(printer) {}

  Guard build() {
    std::vector<std::string> apart;
    for (auto [written, other] : model.overlaps) {
      const Range &a = rangeOf(written), &b = rangeOf(other);
      apart.push_back("(" + a.end + " <= " + b.begin + " || " + b.end + " <= " + a.begin + ")");
    }
    isl::set known = model.context.intersect(sizeLimits(model));
    ExprPtr assumed = arithmetic.narrow(conditionOf(model.assumed(), known), model.context);
    ExprPtr sizes = both(arithmetic.limitsUsed(), assumed);
    std::vector<std::string> onSizes;
    if (sizes)
      onSizes.push_back(printer.expr(sizes));
    if (apart.empty() || onSizes.empty())
      return {declarations, apart.empty() ? onSizes : apart};

    // The ranges mean something, and are safe to compute, only at the right sizes.
    std::string flag = printer.names.fresh("can_reorder");
    Lines lines{"int " + flag + " = " + onSizes[0] + ";", "if (" + flag + ") {"};
    append(declarations, wrappedList(flag + " = ", apart, ";", " &&"));
    append(lines, indented(declarations));
    lines.emplace_back("}");
    return {lines, {flag}};
  }

private:
  struct Range {
    std::string begin, end;
  };

  std::string unsignedText(const isl::pw_aff &value) {
    ExprPtr expr = arithmetic.narrow(exprOf(value, model.assumed()), model.assumed());
    std::string text = printer.expr(expr);
    return expr->op == Op::Integer && expr->integer >= 0 ? text : "(" + Address + ")(" + text + ")";
  }

  /// Where nothing is touched any range will do, as nothing can then conflict with it.
  std::string addressOf(const Variable *array, const std::vector<isl::pw_aff> &subscripts,
                        int beyond) {
    const Shape &shape = model.shapes.at(array);
    std::string text = "(" + Address + ")" + array->text(), part = array->text();
    for (size_t at = 0; at < subscripts.size(); ++at) {
      size_t levels = shape.flattened ? array->extents.size() : at < array->extents.size();
      while (levels-- > 0)
        part += "[0]";
      std::string term =
          unsignedText(subscripts[at].add_constant(at + 1 == subscripts.size() ? beyond : 0));
      if (term == "0")
        continue;
      text.append(" + sizeof ").append(part).append(" * ").append(term);
      for (size_t inner = at + 1; array->extents.size() == 1 && inner < subscripts.size(); ++inner)
        text += " * " + unsignedText(*shape.extents[inner]);
    }
    return text;
  }

  const Range &rangeOf(const Variable *variable) {
    if (auto found = ranges.find(variable); found != ranges.end())
      return found->second;
    Range range{printer.names.fresh(variable->name + "_begin"),
                printer.names.fresh(variable->name + "_end")};
    std::string begin = "(" + Address + ")&" + variable->text();
    std::string end = range.begin + " + sizeof " + variable->text();
    if (variable->isArray() && (variable->kind == Variable::Pointer || !variable->extents[0])) {
      Footprint touched = footprintOf(model, variable, false,
                                      "it may overlap other memory of the nest; 'restrict' on the "
                                      "pointer parameters would rule that out");
      begin = addressOf(variable, touched.first, 0);
      end = addressOf(variable, touched.last, 1);
    }
    declarations.push_back("const " + Address + " " + range.begin + " = " + begin + ";");
    declarations.push_back("const " + Address + " " + range.end + " = " + end + ";");
    return ranges[variable] = range;
  }

  const Model &model;
  HostArithmetic &arithmetic;
  Printer &printer;
  std::map<const Variable *, Range> ranges;
  Lines declarations;
};

} // namespace

Guard buildGuard(const Model &model, HostArithmetic &arithmetic, Printer &printer) {
  return GuardBuilder(model, arithmetic, printer).build();
}

} // namespace lw
