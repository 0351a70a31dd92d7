#include "codegen/offload/CallSite.h"
#include "codegen/FinalValues.h"
#include "codegen/Guard.h"
#include "codegen/IslExprs.h"
#include "codegen/Rows.h"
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

CallSite::CallSite(const SourceFile &file, const Model &model, const std::deque<Buffer> &buffers)
    : file(file), model(model), buffers(buffers), printer(Dialect::C, namesBeside(file), file.c89),
      arithmetic(model) {
  for (const Buffer &buffer : buffers)
    if (!buffer.lows.empty() && !buffer.partOf)
      lists[buffer.host] = printer.names.fresh(buffer.host->name + "_rows");
}

/// Kernels are compiled from text that has the types, layouts and integer constants in it.
Lines CallSite::pins(const HostFunction &function) const {
  VariableSet constants = model.folded;
  std::vector<std::string> conditions = pinnedClasses(model);
  for (const Variable *variable : model.usage.mentioned) {
    if (variable->kind == Variable::Constant && !variable->type.isReal())
      constants.insert(variable);
    if (model.usage.declared.contains(variable) || variable->object()->implicit ||
        !(variable->isArray() || (variable->type.isReal() && function.scalars.contains(variable))))
      continue;
    const std::vector<ExprPtr> &extents = variable->extents;
    for (size_t at = 0; at < extents.size(); ++at)
      if (std::string part = firstText(*variable, at);
          isBounded(*variable, at) && std::all_of(extents.begin() + at, extents.end(), [](auto &e) {
            return !e || e->op == Op::Integer;
          }))
        conditions.push_back(joined(
            {"sizeof", part, "==", std::to_string(extents[at]->integer), "* sizeof", part + "[0]"},
            " "));
    conditions.push_back("sizeof " + firstText(*variable, extents.size()) +
                         " == " + std::to_string(variable->type.bytes()));
    if (variable->isArray() && layoutOf(*variable).inRecord)
      pinRecord(*model.region.function, *variable, conditions);
  }
  append(conditions, pinnedValues(constants));
  std::set<std::string> seen;
  std::erase_if(conditions, [&](auto &condition) { return !seen.insert(condition).second; });
  return compileTimeCheck(*model.region.function, conditions);
}

Lines CallSite::listRows(const Variable *array) {
  const Buffer &buffer = *std::ranges::find(buffers, array, &Buffer::host);
  auto text = [&](const ExprPtr &index) {
    return "(" + printer.expr(arithmetic.narrow(index, model.assumed())) + ")";
  };
  return scanRows(model, array, true, DevicePurpose, arithmetic, printer, [&](const RowText &row) {
    std::string position;
    for (size_t at = 0; at < buffer.lows.size(); ++at) {
      std::string own = at < row.subscripts.size() ? row.subscripts[at] : row.first;
      if (at > 0)
        position = joined({"(", position, ") * ", text(buffer.extents[at]), " + "}, "");
      position += "(lw_index)(" + own + ")";
      if (!isLiteral(buffer.lows[at], 0))
        position += " - " + text(buffer.lows[at]);
    }
    return wrappedList(
        "lw_add_row(",
        {"&" + lists.at(array), row.pointer, row.first, row.end, position, row.written}, ");");
  });
}

Edit CallSite::write(const std::string &name, const HostFunction &function) {
  Span span = model.region.span();
  Layout layout = layoutAt(file, span);
  Lines finals = finalValues(model, arithmetic, printer), lines, scans;
  std::string test = finals.empty() ? "if (!" : "if (";
  for (const Buffer &buffer : buffers)
    if (lists.contains(buffer.host))
      append(scans, listRows(buffer.host));
  VariableSet needed = model.usage.mentioned;
  needed.insert(model.region.resolution->variables.begin(),
                model.region.resolution->variables.end());
  ExprPtr safe = (lists.empty() ? loadTest : sizeTest)(model, needed, arithmetic);
  if (lists.empty()) {
    lines = pins(function);
    append(lines, wrappedList(test + (safe ? "((" + printer.expr(safe) + ") && " : "") + name + "(",
                              function.arguments, safe ? "))) {" : ")) {"));
  } else {
    std::string done = printer.names.fresh("offloaded");
    Lines frees;
    for (const Buffer &buffer : buffers)
      if (lists.contains(buffer.host)) {
        lines.push_back("lw_rows " + lists.at(buffer.host) + " = {0};");
        frees.push_back("lw_free_rows(&" + lists.at(buffer.host) + ");");
      }
    lines.push_back("int " + done + " = " + (safe ? printer.expr(safe) : "1") + ";");
    append(lines, pins(function));
    append(scans, wrappedList(done + " = " + name + "(", function.arguments, ");"));
    append(scans, frees);
    append(lines, braced("if (" + done + ")", scans, {.level = "  "}));
    lines.push_back(test + done + ") {");
  }
  if (!finals.empty()) {
    append(lines, indented(finals));
    lines.emplace_back("} else {");
  }
  lines = relevelled(lines, layout);
  append(lines, indented(linesOf(file, span), layout.level));
  lines.emplace_back("}");
  if (!model.region.source().front()->parent->braced || !lists.empty())
    lines = braced("", lines, layout);
  return {span.begin, span.end, placed(lines, layout), model.region.function->instanceTest};
}

} // namespace lw
