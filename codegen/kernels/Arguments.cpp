#include "codegen/kernels/Arguments.h"
#include "codegen/Definitions.h"
#include "codegen/Guard.h"
#include "codegen/Rows.h"
#include "codegen/SourceText.h"
#include "ir/Path.h"

#include <algorithm>

namespace lw {
namespace {

void pinRecord(const Function &function, const Variable &array,
               std::vector<std::string> &conditions) {
  ElementLayout layout = layoutOf(array);
  std::string record = firstText(*recordsOf(function, array), layout.recordRank), member;
  conditions.push_back("sizeof " + record + " == " + std::to_string(layout.recordBytes));
  for (const Selector &step : std::span(array.path).subspan(layout.recordSteps)) {
    if (!step.before.empty() || (step.kind == Selector::Index && !step.after.empty()))
      return;
    member += step.kind == Selector::Index ? "[0]" : step.after;
  }
  if (member.starts_with('.'))
    conditions.push_back("__builtin_offsetof(__typeof__(" + record + "), " + member.substr(1) +
                         ") == " + std::to_string(layout.offset));
}

} // namespace

bool passedAsIndex(const Model &model, const Variable *scalar) {
  return !scalar->isArray() && (scalar->type == IndexType || model.sizes.contains(scalar));
}

std::string argumentFor(const Variable *scalar, const ExprPrinter &caller,
                        const std::string &indexType) {
  bool derived = scalar->definition && scalar->kind != Variable::Constant;
  std::string value = derived ? caller.expr(scalar->definition) : scalar->text();
  bool changesSign = !indexType.empty() && scalar->type == Type{Type::Unsigned, 64};
  return changesSign ? "(" + indexType + ")(" + value + ")" : value;
}

std::string positionOfRow(const Model &model, const Buffer &buffer, const RowText &row,
                          const std::string &indexType, HostArithmetic &arithmetic,
                          const ExprPrinter &caller) {
  auto text = [&](const ExprPtr &index) {
    return "(" + caller.expr(arithmetic.narrow(index, model.assumed())) + ")";
  };
  std::string position;
  for (size_t at = 0; at < buffer.box.lows.size(); ++at) {
    const std::string &own = at < row.subscripts.size() ? row.subscripts[at] : row.first;
    if (at > 0)
      position = joined({"(", position, ") * ", text(buffer.box.extents[at]), " + "}, "");
    position += joined({"(", indexType, ")(", own, ")"}, "");
    if (!isLiteral(buffer.box.lows[at], 0))
      position += " - " + text(buffer.box.lows[at]);
  }
  return position;
}

Lines pins(const Model &model, const VariableSet &scalars) {
  VariableSet constants = model.folded;
  std::vector<std::string> conditions = pinnedClasses(model);
  for (const Variable *variable : model.usage.mentioned) {
    if (variable->kind == Variable::Constant && !variable->type.isReal())
      constants.insert(variable);
    if (model.usage.declared.contains(variable) || variable->object()->implicit ||
        isQuery(*variable) ||
        !(variable->isArray() || (variable->type.isReal() && scalars.contains(variable))))
      continue;
    const std::vector<ExprPtr> &extents = variable->extents;
    // In bytes, for as long as all that lies within is known to be plain rows of numbers.
    int64_t bytes = variable->isArray() && !hasRows(variable) && !layoutOf(*variable).inRecord
                        ? variable->type.bytes()
                        : 0;
    for (size_t at = extents.size(); at-- > 0;) {
      if (extents[at] && extents[at]->op != Op::Integer)
        break;
      std::string part = firstText(*variable, at);
      bytes = isBounded(*variable, at) && variable->path.back().after.empty()
                  ? bytes * extents[at]->integer
                  : 0;
      if (isBounded(*variable, at))
        conditions.push_back(
            joined({"sizeof", part, "==",
                    bytes ? std::to_string(bytes)
                          : std::to_string(extents[at]->integer) + " * sizeof " + part + "[0]"},
                   " "));
    }
    conditions.push_back(
        isOfType(*model.region.function, firstText(*variable, extents.size()), variable->type));
    if (variable->isArray() && layoutOf(*variable).inRecord)
      pinRecord(*model.region.function, *variable, conditions);
  }
  append(conditions, pinnedValues(constants));
  append(conditions, pinnedTypes(model));
  std::set<std::string> seen;
  std::erase_if(conditions, [&](auto &condition) { return !seen.insert(condition).second; });
  return compileTimeCheck(*model.region.function, conditions);
}

} // namespace lw
