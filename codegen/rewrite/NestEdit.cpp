#include "codegen/rewrite/NestEdit.h"
#include "codegen/Definitions.h"
#include "codegen/FinalValues.h"
#include "codegen/FoldedCalls.h"
#include "codegen/LoopGenerator.h"
#include "codegen/Support.h"
#include "codegen/rewrite/NestText.h"

#include <algorithm>
#include <cstring>
#include <regex>

namespace lw {
namespace {

/// Makes generated bounds say `N` where the user's headers did.
void useMacroSpellings(const Model &model, Printer &printer) {
  for (const Function::MacroUse &use : model.region.function->macroUses)
    if (model.sizes.contains(use.variable) && model.region.span().contains(use.where))
      printer.names.bind(use.variable, use.name);
}

Lines pins(const Model &model) {
  std::vector<std::string> conditions = pinnedValues(model.folded);
  append(conditions, pinnedClasses(model));
  for (auto &[array, shape] : model.shapes) {
    std::string row = array->text() + "[0]";
    for (size_t at = 1; shape.flattened && at < array->extents.size(); ++at, row += "[0]")
      if (array->extents[at]->op == Op::Integer)
        conditions.push_back(joined({"sizeof", row, "/ sizeof",
                                     row + "[0] ==", std::to_string(array->extents[at]->integer)},
                                    " "));
  }
  return compileTimeCheck(*model.region.function, conditions);
}

/// A label may stand only once in a function. With `isCopy`, the old text keeps its own.
void dropLabels(const Function &function, bool isCopy, Lines &lines) {
  for (const std::string &name : function.unusedLabels) {
    std::regex label(R"(\b)" + std::regex_replace(name, std::regex(R"(\$)"), R"(\$$)") +
                     R"(\s*:[ \t]*)");
    bool isTaken = isCopy;
    for (std::string &line : lines)
      if (std::regex_search(line, label) && std::exchange(isTaken, true))
        line = std::regex_replace(line, label, "");
  }
}

/// Without `if constexpr`, a template's other instantiations compile the new text too.
void checkOtherInstances(const SourceFile &file, const Model &model, bool usesThreads) {
  const Function &function = *model.region.function;
  if (file.hasIfConstexpr || !function.instanceHasTypes)
    return;
  auto isPointer = [](const Variable *own) {
    return own->isReference || own->kind != Variable::Scalar;
  };
  auto isNarrow = [](const Variable *counter) { return counter->type.bits < IntType.bits; };
  if ((model.region.resolution &&
       std::ranges::any_of(model.region.resolution->variables, isPointer)) ||
      (usesThreads && std::ranges::any_of(model.usage.counters, isNarrow)))
    throw unknown(
        model.region.span(),
        "a rewrite for " + function.instance +
            " might not compile for other arguments; from C++17 on it can be kept from them");
}

} // namespace

Edit printNest(const SourceFile &file, const Model &model, const Constraints &constraints,
               const LegalPlan &legal, const Codes &loops, HostArithmetic &arithmetic) {
  Span span = model.region.span();
  Layout layout = layoutAt(file, span);
  Printer printer(Dialect::C, namesBeside(file), file.c89);
  useMacroSpellings(model, printer);
  UnitVariables variables(file, model, constraints, legal, arithmetic, printer);
  checkOtherInstances(file, model, variables.usesThreads());
  NestText nest = writeNest(file, model, constraints, legal, variables, loops, printer);
  Lines lines = variables.around(nest.lines, layout);
  append(lines, relevelled(finalValues(model, arithmetic, printer), layout));
  bool oneStatement = nest.oneStatement && lines.size() == nest.lines.size();

  Guard guard =
      buildGuard(model, variables.allocation(), arithmetic, printer, false, variables.fitsStack());
  if (model.region.function->isConstexpr && (variables.usesThreads() || !model.overlaps.empty() ||
                                             !variables.allocation().pointers.empty()))
    throw unknown(span, "a constexpr function can neither start threads, allocate, nor test "
                        "whether arrays overlap");
  dropLabels(*model.region.function, !guard.conditions.empty(), lines);
  std::vector<Lines> support;
  FoldedCalls folded = findFoldedCalls(model, file.c89);
  if (variables.usesThreads()) {
    require(support, Support::Team);
    // The compiler moves the loop into a function of its own, which knows less.
    append(guard.conditions, folded.conditions);
  }
  if (constraints.ordersErrors)
    require(support, Support::ErrorOrder);
  for (Support piece : guard.support)
    require(support, piece);
  if (!support.empty())
    checkPreamble(file, model.region);
  Lines all = relevelled(pins(model), layout);
  if (guard.conditions.empty()) {
    oneStatement &= all.empty();
    append(all, lines);
  } else {
    oneStatement = false;
    Lines pinned = std::exchange(all, {});
    if (!model.overlaps.empty())
      all.emplace_back("/* The new order was proved for memory that does not overlap. */");
    else if (!guard.hasComment)
      all.emplace_back("/* The new order was proved for these sizes only. */");
    append(all, relevelled(guard.preparation, layout));
    append(all, pinned);
    append(all, relevelled(wrappedList("if (", guard.conditions, ") {", " &&"), layout));
    append(all, indented(lines, layout.level));
    append(all, braced("} else", linesOf(file, span), layout));
    for (const std::string &pointer : variables.allocation().pointers)
      all.push_back("__builtin_free(" + pointer + ");");
  }
  bool amongStatements = model.region.nodes.front()->parent->braced;
  bool declares = !guard.preparation.empty() || std::ranges::count(loops, Code::Slot, &Code::kind);
  // What follows the nest on its last line must not end up in a comment, or seem to be governed.
  size_t next = file.text.find_first_not_of(" \t", span.end);
  bool lineGoesOn = next != std::string::npos && !std::strchr("\r\n", file.text[next]);
  bool codeGoesOn = lineGoesOn && !std::strchr("/}", file.text[next]);
  if (declares || (!oneStatement && (!amongStatements || lineGoesOn)) ||
      (codeGoesOn && amongStatements && all.size() > linesOf(file, span).size()))
    all = braced("", all, layout);
  // A directive needs a line of its own.
  std::string lead = all[0].starts_with('#') && span.column > layout.indent.size() + 1
                         ? layout.newline + layout.indent
                         : "";
  return {span.begin,
          span.end,
          lead + placed(all, layout),
          model.region.function->instanceTest,
          !guard.conditions.empty(),
          support,
          model.region.function->preambleOffset};
}

} // namespace lw
