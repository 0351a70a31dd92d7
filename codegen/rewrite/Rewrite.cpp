#include "codegen/rewrite/Rewrite.h"
#include "analyzer/DependenceAnalysis.h"
#include "codegen/FinalValues.h"
#include "codegen/LoopGenerator.h"
#include "codegen/rewrite/Guard.h"
#include "codegen/rewrite/LoopHeaders.h"
#include "codegen/rewrite/NestText.h"
#include "transforms/Explain.h"

#include <algorithm>
#include <cstring>

namespace lw {
namespace {

/// Whether the unit's text names the declared variable, as `sizeof` can without reading it.
bool spells(const SourceFile &file, const Unit &unit, const Node &declaration) {
  Span span = Region{nullptr, unit.nodes}.span();
  if (span.begin < declaration.span.end || !encloses(declaration.parent, unit.nodes.front()))
    return false;
  // The headers of the loops in between may be kept too.
  for (const Node *loop : unit.loops)
    if (loop->span.begin >= declaration.span.end)
      span.begin = std::min(span.begin, loop->span.begin);
  auto inName = [&](size_t at) {
    return std::isalnum(uint8_t(file.text[at])) || file.text[at] == '_';
  };
  const std::string &name = declaration.variable->name;
  for (size_t at = file.text.find(name, span.begin); at < span.end;
       at = file.text.find(name, at + 1))
    if (!inName(at - 1) && !inName(at + name.size()))
      return true;
  return false;
}

/// Pasted text must find each name meaning what it meant before.
void checkScopes(const SourceFile &file, const Model &model, const Plan &plan) {
  std::vector<Usage> usages;
  usages.reserve(plan.units.size());
  for (const Unit &unit : plan.units)
    usages.push_back(usageOf(unit.nodes));
  for (size_t at = 0; at < plan.units.size(); ++at) {
    for (const Node *node : plan.units[at].nodes) {
      if (node->kind != Node::Statement || !node->variable)
        continue;
      for (size_t other = 0; other < usages.size(); ++other)
        if (other != at && (usages[other].mentioned.contains(node->variable) ||
                            spells(file, plan.units[other], *node)))
          throw unknown(node->span, "the steps would separate '" + node->variable->name +
                                        "' from its uses; declare it inside the innermost loop "
                                        "that they name, or outside the outermost");
    }
    for (const Node *loop : plan.units[at].loops)
      for (const Variable *other : model.usage.mentioned)
        if (other != loop->variable && other->name == loop->variable->name &&
            (!model.usage.counters.contains(other) ||
             std::ranges::count(countersOf(plan.units[at].loops), other)))
          throw unknown(loop->span, "the nest uses two variables called '" + other->name +
                                        "', and moving this loop would confuse them; rename one");
  }
}

/// Makes generated bounds say `N` where the user's headers did.
void useMacroSpellings(const Model &model, Printer &printer) {
  for (const Function::MacroUse &use : model.region.function->macroUses)
    if (model.sizes.contains(use.variable) && model.region.span().contains(use.where))
      printer.names.bind(use.variable, use.name);
}

Lines pins(const Model &model) {
  std::vector<std::string> conditions = pinnedValues(model.folded);
  for (auto &[array, shape] : model.shapes) {
    std::string row = array->text() + "[0]";
    for (size_t at = 1; shape.flattened && at < array->extents.size(); ++at, row += "[0]")
      if (array->extents[at]->op == Op::Integer)
        conditions.push_back(joined({"sizeof", row, "/ sizeof",
                                     row + "[0] ==", std::to_string(array->extents[at]->integer)},
                                    " "));
  }
  return compileTimeCheck(conditions);
}

Edit emit(const SourceFile &file, const Model &model, Constants constants,
          const Constraints &constraints, const VerifiedPlan &verified) {
  const Plan &plan = verified.plan();
  Span span = model.region.span();
  checkScopes(file, model, plan);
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
  Printer printer(Dialect::C, namesBeside(file));
  useMacroSpellings(model, printer);
  NestText nest = writeNest(file, model, constraints, verified, loops, printer);
  Lines lines = nest.lines;
  append(lines, relevelled(printer.statements(finalCounterValues(model, arithmetic)), layout));
  bool oneStatement = nest.oneStatement && lines.size() == nest.lines.size();

  Guard guard = buildGuard(model, arithmetic, printer);
  Lines all = relevelled(pins(model), layout);
  if (guard.conditions.empty()) {
    oneStatement &= all.empty();
    append(all, lines);
  } else {
    oneStatement = false;
    all.emplace_back(model.overlaps.empty()
                         ? "/* The new order was proved for these sizes only. */"
                         : "/* The new order was proved for memory that does not overlap. */");
    append(all, relevelled(guard.preparation, layout));
    append(all, relevelled(wrappedList("if (", guard.conditions, ") {", " &&"), layout));
    append(all, indented(lines, layout.level));
    append(all, braced("} else", linesOf(file, span), layout));
  }
  bool amongStatements = model.region.nodes.front()->parent->braced;
  bool declares = !guard.preparation.empty() || loops.front().kind == Code::Slot;
  // What follows the nest on its last line must not end up in a comment, or seem to be governed.
  size_t next = file.text.find_first_not_of(" \t", span.end);
  bool lineGoesOn = next != std::string::npos && !std::strchr("\r\n", file.text[next]);
  if (declares || (!oneStatement && (!amongStatements || lineGoesOn)))
    all = braced("", all, layout);
  // A directive needs a line of its own.
  std::string lead = all[0].starts_with('#') && span.column > layout.indent.size() + 1
                         ? layout.newline + layout.indent
                         : "";
  return {span.begin, span.end, lead + placed(all, layout)};
}

/// A rewrite that is right for every value of the nest's named constants, if there is one that
/// needs no more guarding than `folded` does.
std::optional<Edit> rewriteSymbolically(const SourceFile &file, const NestSteps &nest,
                                        const Model &folded) {
  try {
    Model model = buildModel(nest.region, Constants::Symbolic);
    isl::set present = folded.assumed().intersect(model.typeLimits);
    for (const Variable *size : model.sizes)
      if (size->kind == Variable::Constant)
        present = present.intersect(named(size).eq_set(constant(size->definition->integer)));
    if (!model.derivedSizes.empty() || !present.is_subset(model.assumed()))
      return std::nullopt;
    Constraints constraints = constraintsOf(model, allDependences(model), Renaming::No);
    auto verdict = applySteps(model, constraints, nest.steps);
    if (auto *legal = std::get_if<VerifiedPlan>(&verdict))
      return emit(file, model, Constants::Symbolic, constraints, *legal);
    return std::nullopt;
  } catch (const Refusal &) {
    return std::nullopt;
  }
}

} // namespace

Edit rewriteNest(const SourceFile &file, const NestSteps &nest) {
  Model model = buildModel(nest.region);
  Constraints constraints = constraintsOf(model, allDependences(model), Renaming::No);
  auto verdict = applySteps(model, constraints, nest.steps);
  if (auto *violation = std::get_if<Violation>(&verdict))
    throw Refusal(explain(model, constraints, nest.steps, *violation));
  checkReplaceable(file, nest.region);
  if (!model.folded.empty())
    if (std::optional<Edit> edit = rewriteSymbolically(file, nest, model))
      return *edit;
  return emit(file, model, Constants::Folded, constraints, std::get<VerifiedPlan>(verdict));
}

} // namespace lw
