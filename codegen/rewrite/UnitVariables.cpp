#include "codegen/rewrite/UnitVariables.h"
#include "codegen/Support.h"
#include "ir/Speculation.h"
#include "polyhedral/IslExprs.h"

#include <algorithm>

namespace lw {
namespace {

void appendOriginals(const Nodes &copies, Nodes &originals) {
  for (const Node *copy : copies)
    if (copy->original)
      originals.push_back(copy->original);
    else
      appendOriginals(copy->children, originals);
}

/// OpenMP's threads may have as little as 2 MiB of stack, whatever the caller has. Gives the test
/// for variable-length arrays, or null.
ExprPtr checkStackUse(const Model &model) {
  constexpr int64_t MaxBytes = 1 << 20;
  constexpr Type Real{Type::Real, 64};
  int64_t total = 0;
  ExprPtr atRunTime;
  for (const Variable *local : model.usage.declared) {
    int64_t bytes = local->isArray() ? local->type.bytes() : 0;
    ExprPtr count;
    for (const ExprPtr &extent : local->extents)
      if (extent && extent->op == Op::Integer)
        bytes *= extent->integer;
      else if (ExprPtr side = extent ? convert(alwaysDefined(extent), Real) : nullptr)
        count = count ? binary(Op::Mul, count, side) : side;
    if (ExprPtr own = count ? binary(Op::Mul, real(double(bytes), Real), count) : nullptr)
      atRunTime = atRunTime ? binary(Op::Add, atRunTime, own) : own;
    total += bytes;
    if (total > MaxBytes)
      throw unknown(model.region.span(), "with '" + local->name + "', the loop's own arrays are " +
                                             "past the limit of 1 MiB for a thread's stack");
  }
  return atRunTime ? binary(Op::Le, atRunTime, real(double(MaxBytes - total), Real)) : nullptr;
}

std::string declaratorWithName(const Variable &variable, const std::string &name) {
  std::string text = variable.declarator;
  // The name comes after the type's own words, and before any sizes.
  size_t at =
      text.rfind(variable.name, std::min(text.find(")["), text.size()) - variable.name.size());
  return text.replace(at, variable.name.size(), name);
}

} // namespace

Nodes bodyNodesOf(const Unit &unit) {
  Nodes nodes;
  std::ranges::remove_copy_if(unit.nodes, std::back_inserter(nodes), &Node::inHeader);
  return nodes;
}

Span textSpanOf(const Unit &unit) {
  Nodes nodes = bodyNodesOf(unit);
  return nodes.empty() ? Span{} : Region{nullptr, nodes}.span();
}

Usage textUsageOf(const Unit &unit) {
  Nodes originals;
  appendOriginals(bodyNodesOf(unit), originals);
  return usageOf(originals);
}

UnitVariables::UnitVariables(const SourceFile &file, const Model &model,
                             const Constraints &constraints, const LegalPlan &legal,
                             HostArithmetic &arithmetic, Printer &printer)
    : file(file), model(model), constraints(constraints), legal(legal), plan(legal.plan()),
      arithmetic(arithmetic), printer(printer) {
  walk(plan.root, [&](const PlanNode &node) { threaded |= node.role() == PlanNode::Parallel; });
  for (const Variable *counter : model.usage.counters)
    checkHidden(counter);
  for (size_t index = 0; index < constraints.privates.size(); ++index)
    planCells(index);
  if (threaded)
    stackTest = checkStackUse(model);
  planSurvivors();
  for (int unit = 0; unit < int(plan.units.size()); ++unit) {
    planBindings(unit);
    planDeclarations(unit);
  }
  checkNames();
  if (constraints.ordersErrors)
    errors = printer.names.fresh("errors");
  for (int unit = 0; unit < int(plan.units.size()); ++unit)
    while (placeNames.size() < errorPlaceOf(unit).size())
      placeNames.push_back(printer.names.fresh("place" + std::to_string(placeNames.size())));
}

std::vector<ExprPtr> UnitVariables::errorPlaceOf(int unit) const {
  return constraints.ordersErrors && errorsOf(plan.units[unit].nodes)
             ? placeInOriginal(model, plan.units[unit])
             : std::vector<ExprPtr>();
}

void UnitVariables::checkHidden(const Variable *variable) const {
  bool calls = false;
  walk(model.region.nodes, [&](const Node &node) { calls |= node.inlines; });
  if (calls && variable->seenByCallee && !model.usage.declared.contains(variable))
    throw unknown(model.region.span(),
                  "the new loops need a copy of '" + variable->name +
                      "', which a callee would not see; pass it as an argument");
}

void UnitVariables::planCells(size_t index) {
  const PrivateValue &value = constraints.privates[index];
  const Placement &placement = legal.placements()[index];
  const Variable *variable = value.variable;
  if (threaded && !value.loops.empty())
    checkHidden(variable->object());
  Cells own{variable};
  for (const Placement::Expansion &expansion : placement.expansions)
    own.counters.push_back(expansion.counter);
  // Each unit is a block of its own, so a declaration does not reach from one to the next.
  if (own.counters.empty() && !placement.insideUnit && !variable->root &&
      model.usage.declared.contains(variable))
    own.counters = countersOf(value.loops);
  if (own.counters.empty())
    return;
  checkHidden(variable);
  if (value.writtenAt)
    throw unknown(model.region.span(), "the steps would need a copy of '" + variable->name +
                                           "' for each iteration, with its earlier value");
  std::vector<int> unitOf = unitsOfStatements(model, plan);
  isl::set lives = nothing();
  for (int at : value.references) {
    const Reference &reference = model.references[at];
    const Unit &unit = plan.units[unitOf[reference.statement]];
    own.units[unitOf[reference.statement]] |= reference.writes;
    Variables others = countersOf(unit.loops);
    std::erase_if(others, [&](auto *counter) { return std::ranges::count(own.counters, counter); });
    lives = lives.unite(without(unit.instances, others));
    if (std::ranges::any_of(unit.nodes, &Node::inHeader) || !variable->spelling.empty())
      throw unknown(reference.expr->span,
                    "the steps would need a copy of '" + variable->name + "' for each iteration");
  }
  own.array = printer.names.fresh(variable->name + "_cells");
  own.own = printer.names.fresh(variable->name + "_cell");
  isl::set known = model.assumed();
  std::vector<std::string> counts, names;
  for (const Variable *counter : own.counters) {
    auto [lowest, highest] = boundsOf(named(counter), lives.intersect(known), own.counters);
    auto define = [&](const char *suffix, const isl::pw_aff &amount) {
      names.push_back(printer.names.fresh(variable->name + "_" + counter->name + suffix));
      memory.statements.push_back(names.back() + " = " +
                                  printer.expr(arithmetic.narrow(exprOf(amount, known), known)) +
                                  ";");
      return names.back();
    };
    std::string low = define("_first", lowest);
    counts.push_back(define("_count", highest.sub(lowest).union_add(constant(0)).add_constant(1)));
    own.sides.emplace_back(low, counts.back());
  }
  std::string type = "__typeof__(" + variable->text() + ")", count = joined(counts, " * ");
  if (model.usage.declared.contains(variable))
    type = variable->declarator.substr(0, variable->declarator.size() - variable->name.size() - 1);
  memory.declarations.push_back(printer.type(IndexType) + " " + joined(names, " = 0, ") + " = 0;");
  memory.declarations.push_back(type + " *" + own.array + " = 0;");
  append(memory.statements, allocate(own.array, type, "(double)" + count, printer.names));
  memory.pointers.push_back(own.array);
  cells.push_back(own);
}

void UnitVariables::planSurvivors() {
  VariableSet moved;
  for (const LastWrite &write : constraints.lastWrites) {
    const Variable *variable = model.references[write.reference].variable();
    if (threaded || std::ranges::count(cells, variable, &Cells::variable) ||
        findViolation(model, write.earlier, plan, plan.root))
      moved.insert(variable);
  }
  std::vector<int> unitOf = unitsOfStatements(model, plan);
  isl::set known = model.assumed();
  for (const Variable *variable : moved) {
    Survivor &survivor = survivors[variable] = {printer.names.fresh(variable->name + "_last"),
                                                printer.names.fresh(variable->name + "_is_last")};
    std::map<int, isl::set> instances;
    isl::set ever = nothing();
    for (const LastWrite &write : constraints.lastWrites) {
      const Reference &reference = model.references[write.reference];
      if (reference.variable() != variable)
        continue;
      int unit = unitOf[reference.statement];
      Variables counters = countersOf(model.statementOf(reference).loops);
      ever = ever.unite(without(write.instances, counters));
      counters.erase(counters.begin(), counters.begin() + plan.units[unit].loops.size());
      isl::set &all = instances.try_emplace(unit, nothing()).first->second;
      all = all.unite(without(write.instances, counters));
    }
    for (auto &[unit, last] : instances) {
      isl::set there = plan.units[unit].instances.intersect(known);
      survivor.isLast[unit] = arithmetic.narrow(conditionOf(last, there), there);
    }
    survivor.everWritten = arithmetic.narrow(conditionOf(ever, known), known);
  }
}

/// Whether the unit's text names the declared variable, as `sizeof` can without reading it.
bool UnitVariables::spells(const Unit &unit, const Variable *variable, Span declaration) const {
  Span span = textSpanOf(unit);
  if (span.begin < declaration.end)
    return false;
  // The headers of the loops in between may be kept too.
  for (const Node *loop : unit.loops)
    if (loop->span.begin >= declaration.end && loop->header.line)
      span.begin = std::min(span.begin, loop->span.begin);
  auto inName = [&](size_t at) {
    return std::isalnum(uint8_t(file.text[at])) || file.text[at] == '_';
  };
  const std::string &name = variable->name;
  for (size_t at = file.text.find(name, span.begin); at < span.end;
       at = file.text.find(name, at + 1))
    if (!inName(at - 1) && file.text[at - 1] != '.' && !inName(at + name.size()))
      return true;
  return false;
}

void UnitVariables::planBindings(int index) {
  const Unit &unit = plan.units[index];
  const Resolution &resolution = *model.region.resolution;
  Span text = textSpanOf(unit);
  Usage usage = textUsageOf(unit);
  for (const Variable *variable : text.end ? resolution.variables : VariableSet()) {
    const Variable *object = variable->object();
    auto declaration = resolution.declarations.find(object);
    bool declared = declaration != resolution.declarations.end();
    if (object->implicit || usage.declared.contains(object))
      continue;
    auto values = resolution.valuesAt.find(bodyNodesOf(unit).front());
    bool changed = values != resolution.valuesAt.end() && values->second.contains(variable);
    ExprPtr value = changed ? values->second.at(variable) : access(variable);
    bool used = std::ranges::count(usage.mentioned, object, &Variable::object) > 0;
    bool meansAnother = std::ranges::count(usage.mentioned, object->name,
                                           [](auto *other) { return other->object()->name; }) > 0;
    if (!used && (meansAnother ||
                  !(declared && changed && value && spells(unit, variable, declaration->second))))
      continue;
    checkHidden(variable);
    auto varies = [&](const Expr &e) {
      return e.variable && e.variable->kind == Variable::Scalar && !e.variable->root &&
             model.usage.assigned.contains(e.variable);
    };
    if (variable->root || !variable->spelling.empty() || anyNode(value, varies) ||
        (variable->isReference ? !declared || !value || value->op != Op::Address
                               : variable->reachable))
      throw unknown(text, "the new loops cannot give '" + variable->name +
                              "' its value here; a subscript on the original array would help");
    if (value && variable->isReference)
      value = value->operands[0];
    else if (value && variable->kind == Variable::Scalar)
      value = convert(value, variable->type);
    bindings[index].push_back({variable, value});
    // A loop that runs once leaves its bounds in the value, in place of its counter.
    bool mayBeHidden = readsHidden(value) || std::ranges::any_of(model.sizes, [&](auto *size) {
                         return readsHidden(access(size));
                       });
    if (mayBeHidden && !standIns.contains(variable))
      standIns[variable] = printer.names.fresh(variable->name + "_now");
  }
}

/// Whether a declaration in front of a unit's text may hide a name in `value`.
bool UnitVariables::readsHidden(const ExprPtr &value) const {
  return anyNode(value, [&](const Expr &e) {
    return e.variable && e.variable->kind != Variable::Constant &&
           (model.region.resolution->variables.contains(e.variable->object()) ||
            (!e.variable->root && !e.variable->spelling.empty()) ||
            std::ranges::count(e.variable->path, Selector::Fixed, &Selector::kind) ||
            readsHidden(e.variable->definition));
  });
}

void UnitVariables::planDeclarations(int index) {
  const Unit &unit = plan.units[index];
  Usage usage = usageOf(unit.nodes);
  usage.mentioned.merge(usage.counters);
  Variables counters = countersOf(unit.loops);
  walk(model.region.nodes, [&](const Node &node) {
    const Variable *object = node.kind == Node::Statement ? node.variable : nullptr;
    if (!object || object->implicit || std::ranges::count(counters, object) ||
        std::ranges::count(cells, object, &Cells::variable) || usage.declared.contains(object))
      return;
    bool used = std::ranges::count(usage.mentioned, object, &Variable::object) > 0;
    if (!used && !(encloses(node.parent, unit.nodes.front()) && spells(unit, object, node.span)))
      return;
    bool staysInside = used && !node.expr && std::ranges::none_of(model.views, [&](auto &pair) {
                         return pair.written->object() == object;
                       });
    for (size_t at = 0; at < constraints.privates.size(); ++at)
      staysInside &= constraints.privates[at].variable->object() != object ||
                     legal.placements()[at].insideUnit;
    if (!staysInside)
      throw unknown(node.span, "the steps would separate '" + object->name +
                                   "' from its uses; declare it inside the innermost loop "
                                   "that they name, or outside the outermost");
    redeclared[index].insert(object);
  });
}

void UnitVariables::checkNames() const {
  for (const Unit &unit : plan.units)
    for (const Node *loop : unit.loops)
      for (const Variable *used : model.usage.mentioned)
        if (const Variable *other = used->object();
            other != loop->variable && other->name == loop->variable->name && !other->implicit &&
            !loop->variable->implicit && other->spelling.empty() &&
            (!model.usage.counters.contains(other) ||
             std::ranges::count(countersOf(unit.loops), other)))
          throw unknown(loop->span, "the nest uses two variables called '" + other->name +
                                        "', and moving this loop would confuse them; rename one");
  // A declaration in front of a unit's text must not catch a use of something further out.
  for (auto &[unit, list] : bindings)
    for (const Binding &binding : list)
      for (const Variable *used : model.usage.mentioned)
        if (const Variable *other = used->object(); other != binding.variable && !other->implicit &&
                                                    other->name == binding.variable->name &&
                                                    !model.usage.declared.contains(other))
          throw unknown(model.region.span(),
                        "the nest uses two variables called '" + other->name + "'; rename one");
}

ExprPtr UnitVariables::atSlot(const ExprPtr &expr, const Code &slot) const {
  Substitution values;
  const Nodes &loops = plan.units[slot.slot].loops;
  for (size_t at = 0; at < loops.size(); ++at)
    if (slot.arguments[at])
      values[loops[at]->variable] = slot.arguments[at];
  return substitute(expr, values);
}

std::string UnitVariables::print(const ExprPtr &expr, const Code &slot) const {
  return printer.expr(atSlot(expr, slot));
}

Lines UnitVariables::before(const Code &slot) const {
  // What is computed from variables outside comes first, and what hides those last.
  Lines lines, hiding;
  std::vector<std::string> place;
  for (const ExprPtr &number : errorPlaceOf(slot.slot))
    place.push_back(placeNames[place.size()] + " = " +
                    print(convert(number, ErrorRecordType), slot));
  if (!place.empty())
    lines.push_back("const double " + joined(place, ", ") + ";");
  for (auto &[variable, survivor] : survivors)
    if (survivor.isLast.contains(slot.slot))
      lines.push_back("const int " + survivor.flag + " = " +
                      print(survivor.isLast.at(slot.slot), slot) + ";");
  for (const Cells &own : cells) {
    if (!own.units.contains(slot.slot))
      continue;
    std::string index;
    for (size_t at = 0; at < own.counters.size(); ++at) {
      auto &[low, count] = own.sides[at];
      std::string offset = print(convert(access(own.counters[at]), IndexType), slot);
      index = joined({at ? "(" + index + ") * " + count + " + (" : "(", offset, ") - ", low}, "");
    }
    lines.push_back("__typeof__(" + own.array + ") " + own.own + " = &" + own.array + "[" + index +
                    "];");
    bool inText = false;
    walk(model.region.source(), [&](const Node &node) {
      inText |= node.kind == Node::Statement && node.variable == own.variable &&
                textSpanOf(plan.units[slot.slot]).contains(node.span);
    });
    if (!inText)
      hiding.push_back(own.variable->declarator + " = *" + own.own + ";");
  }
  if (auto found = bindings.find(slot.slot); found != bindings.end())
    for (auto &[variable, value] : found->second) {
      std::string text = value ? print(value, slot) : "";
      if (value && value->op == Op::Address && variable->isIterator && !variable->isReference)
        text = joined({variable->typeName, "(", text, ")"}, "");
      if (auto standIn = standIns.find(variable);
          value && standIn != standIns.end() &&
          (readsHidden(value) || readsHidden(atSlot(value, slot)))) {
        lines.push_back(declaratorWithName(*variable, standIn->second) + " = " + text + ";");
        text = standIn->second;
      }
      hiding.push_back(variable->declarator + (value ? " = " + text : "") + ";");
    }
  if (auto found = redeclared.find(slot.slot); found != redeclared.end())
    for (const Variable *variable : found->second)
      hiding.push_back(variable->declarator + ";");
  append(lines, hiding);
  return lines;
}

Lines UnitVariables::after(const Code &slot) const {
  Lines lines;
  for (const Cells &own : cells)
    if (own.units.contains(slot.slot) && own.units.at(slot.slot))
      lines.push_back("*" + own.own + " = " + own.variable->name + ";");
  for (auto &[variable, survivor] : survivors)
    if (survivor.isLast.contains(slot.slot))
      append(lines, {"if (" + survivor.flag + ")",
                     "  " + survivor.holder + " = " + variable->text() + ";"});
  if (size_t length = errorPlaceOf(slot.slot).size())
    append(lines,
           {"if (lw_has_error())",
            joined({"  lw_note_error(" + errors, threaded ? "1" : "0", std::to_string(length),
                    joined({placeNames.begin(), placeNames.begin() + length}, ", ") + ");"},
                   ", ")});
  // The text may only step a variable, which compilers would call unused.
  if (auto found = bindings.find(slot.slot); found != bindings.end())
    for (const Binding &binding : found->second)
      if (!textUsageOf(plan.units[slot.slot]).indexing.contains(binding.variable) &&
          (binding.variable->kind == Variable::Scalar || !binding.value) &&
          !binding.variable->isReference)
        lines.push_back("(void)" + binding.variable->name + ";");
  return lines;
}

bool UnitVariables::keepsValues(int unit) const {
  return std::ranges::any_of(survivors,
                             [&](auto &each) { return each.second.isLast.contains(unit); });
}

std::string UnitVariables::reductionClauses(const PlanNode &loop) const {
  VariableSet written;
  for (int unit : unitsOf(loop))
    written.merge(usageOf(plan.units[unit].nodes).assigned);
  std::string clauses;
  for (int index : legal.reordered())
    if (const Reduction &reduction = constraints.reductions[index];
        reduction.combinable && written.contains(reduction.variable))
      clauses += joined(
          {" reduction(", nameOf(reduction.operation), ":", reduction.variable->name, ")"}, "");
  return clauses;
}

Lines UnitVariables::around(Lines nest, const Layout &layout) const {
  Lines outside, inside, keep, restore;
  for (auto &[variable, survivor] : survivors) {
    outside.push_back("__typeof__(" + variable->text() + ") " + survivor.holder + " = " +
                      "(__typeof__(" + variable->text() + "))0;");
    if (!isLiteral(survivor.everWritten, 1))
      restore.push_back("if (" + printer.expr(survivor.everWritten) + ")");
    restore.push_back((isLiteral(survivor.everWritten, 1) ? "" : layout.level) + variable->text() +
                      " = " + survivor.holder + ";");
  }
  for (int index : legal.reordered()) {
    const Reduction &reduction = constraints.reductions[index];
    // Threads store their sum even if they have added nothing, which another thread could notice.
    bool isShared = reduction.variable->reachable;
    if (!reduction.wrapsIn && !(isShared && threaded && reduction.combinable))
      continue;
    const std::string &name = reduction.variable->name, own = "__typeof__(" + name + ")",
                      type = reduction.wrapsIn ? printer.type(*reduction.wrapsIn) : own;
    std::string holder = printer.names.fresh(name + (reduction.wrapsIn ? "_wrapped" : "_result"));
    if (reduction.wrapsIn)
      outside.push_back("/* Partial results in the new order may wrap, but the whole cannot. */");
    outside.push_back(joined({type, " ", holder, " = (", type, ")", name, ";"}, ""));
    inside.push_back(joined({type, " ", name, " = ", holder, ";"}, ""));
    keep.push_back(joined({holder, " = ", name, ";"}, ""));
    if (isShared)
      restore.push_back(joined({"if (", name, " != (", own, ")", holder, ")"}, ""));
    restore.push_back(
        joined({isShared ? layout.level : "", name, " = (", own, ")", holder, ";"}, ""));
  }
  if (!errors.empty()) {
    append(outside, {"double " + errors + "[LW_ERRORS];", "lw_begin_errors(" + errors + ");"});
    restore.push_back("lw_end_errors(" + errors + ");");
  }
  if (outside.empty())
    return nest;
  if (!inside.empty()) {
    append(inside, nest);
    append(inside, keep);
    nest = braced("", inside, layout);
  }
  append(outside, nest);
  append(outside, restore);
  return braced("", outside, layout);
}

} // namespace lw
