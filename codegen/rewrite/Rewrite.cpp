#include "codegen/rewrite/Rewrite.h"
#include "analyzer/DependenceAnalysis.h"
#include "codegen/Definitions.h"
#include "codegen/FinalValues.h"
#include "codegen/FoldedCalls.h"
#include "codegen/LoopGenerator.h"
#include "codegen/Support.h"
#include "codegen/rewrite/LoopHeaders.h"
#include "codegen/rewrite/NestText.h"
#include "codegen/threads/Replace.h"
#include "transforms/Explain.h"

#include <algorithm>
#include <cstring>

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

/// Without `if constexpr`, a template's other instantiations compile the new text too.
void checkOtherInstances(const SourceFile &file, const Model &model, bool usesThreads) {
  const Function &function = *model.region.function;
  if (file.hasIfConstexpr || function.instanceTest.find("__is_same") == std::string::npos)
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

Edit emit(const SourceFile &file, const Model &model, Constants constants,
          const Constraints &constraints, const VerifiedPlan &verified) {
  const Plan &plan = verified.plan();
  Span span = model.region.span();
  checkSettings(model, false);

  LoopHooks hooks{.compact = true};
  hooks.leaf = [&](int unit, const Substitution &counters) {
    Code slot{.kind = Code::Slot, .slot = unit};
    for (const Node *loop : plan.units[unit].loops)
      slot.arguments.push_back(counters.at(loop->variable));
    return Codes{slot};
  };
  HostArithmetic arithmetic(model);
  Codes loops = useSourceCounters(file, model, constants, plan,
                                  generateLoops(plan.root.children, wholeScope(model, plan), hooks),
                                  arithmetic);
  if (loops.empty())
    throw unknown(span, "nothing in this nest ever runs");

  Layout layout = layoutAt(file, span);
  Printer printer(Dialect::C, namesBeside(file), file.c89);
  useMacroSpellings(model, printer);
  UnitVariables variables(file, model, constraints, verified, arithmetic, printer);
  checkOtherInstances(file, model, variables.usesThreads());
  NestText nest = writeNest(file, model, constraints, verified, variables, loops, printer);
  Lines lines = variables.around(nest.lines, layout);
  append(lines, relevelled(finalValues(model, arithmetic, printer), layout));
  bool oneStatement = nest.oneStatement && lines.size() == nest.lines.size();

  Guard guard = buildGuard(model, variables.allocation(), arithmetic, printer);
  if (model.region.function->isConstexpr && (variables.usesThreads() || !model.overlaps.empty() ||
                                             !variables.allocation().pointers.empty()))
    throw unknown(span, "a constexpr function can neither start threads, allocate, nor test "
                        "whether arrays overlap");
  std::vector<Lines> support;
  FoldedCalls folded = findFoldedCalls(model, file.c89);
  if (variables.usesThreads()) {
    require(support, Support::Team);
    // The compiler moves the loop into a function of its own, which knows less.
    append(guard.conditions, folded.conditions);
  }
  if (constraints.ordersErrors)
    require(support, Support::ErrorOrder);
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
    else if (guard.preparation.empty() || !guard.preparation.front().starts_with("/*"))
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

/// A rewrite that is right for every value of the nest's named constants, if there is one that
/// needs no more guarding than `folded` does.
std::optional<Edit> rewriteSymbolically(const SourceFile &file, const std::vector<Step> &steps,
                                        const Model &folded, bool reassociate) {
  try {
    Model model = buildModel(folded.region, Constants::Symbolic);
    isl::set present = folded.assumed().intersect(model.typeLimits);
    for (const Variable *size : model.sizes)
      if (size->kind == Variable::Constant)
        present = present.intersect(named(size).eq_set(constant(size->definition->integer)));
    if (!model.derivedSizes.empty() || !present.is_subset(model.assumed()))
      return std::nullopt;
    Constraints constraints = constraintsOnText(model, reassociate);
    auto verdict = applySteps(model, constraints, steps);
    if (auto *legal = std::get_if<VerifiedPlan>(&verdict))
      return emit(file, model, Constants::Symbolic, constraints, *legal);
    return std::nullopt;
  } catch (const Refusal &) {
    return std::nullopt;
  }
}

} // namespace

Finding inTermsOfSteps(const NestSteps &nest, Finding why) {
  if (!why.message.starts_with(toString(nest.steps)))
    why = {nest.region.span(),
           toString(nest.steps) + " cannot be applied safely",
           {{why.where.line ? why.where : nest.region.span(), why.message}},
           why.tag};
  if (const Function &function = *nest.region.function; !function.instance.empty())
    why.notes.push_back({function.span, "in '" + function.name + function.instance + "'"});
  return why;
}

void rewriteOutlined(const SourceFile &file, const NestSteps &nest, const Target &target,
                     OutlinedFile &output) {
  Outline outline(file, nest.region);
  auto verdict = applyOutlinedSteps({outline.model, outline.constraints, target}, nest.steps);
  if (auto *violation = std::get_if<Violation>(&verdict))
    throw Refusal(explain(outline.model, outline.constraints, nest.steps, *violation));
  replaceByCall(file, outline, std::get<VerifiedPlan>(verdict), {}, output);
}

Edit rewriteNest(const SourceFile &file, const NestSteps &nest, bool reassociate) {
  Model model = buildModel(nest.region);
  std::vector<Step> steps = stepsOnCopies(model, nest.steps);
  Constraints constraints = constraintsOnText(model, reassociate);
  auto verdict = applySteps(model, constraints, steps);
  if (auto *violation = std::get_if<Violation>(&verdict))
    throw Refusal(explain(model, constraints, steps, *violation));
  return rewriteVerified(file, nest, model, constraints, std::get<VerifiedPlan>(verdict),
                         reassociate);
}

Edit rewriteVerified(const SourceFile &file, const NestSteps &nest, const Model &model,
                     const Constraints &constraints, const VerifiedPlan &verified,
                     bool reassociate) {
  checkReplaceable(file, nest.region);
  if (!model.folded.empty())
    if (std::optional<Edit> edit =
            rewriteSymbolically(file, stepsOnCopies(model, nest.steps), model, reassociate))
      return *edit;
  return emit(file, model, Constants::Folded, constraints, verified);
}

} // namespace lw
