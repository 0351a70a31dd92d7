#include "analyzer/ModelBuilder.h"
#include "analyzer/LoopDomain.h"
#include "analyzer/Subscripts.h"

#include <algorithm>

namespace lw {
namespace {

/// Refuses what no arithmetic could help with, before any is done.
void checkForm(const Model &model) {
  size_t statements = 0;
  walk(model.region.nodes, [&](const Node &node) {
    if (node.kind == Node::Opaque)
      throw unknown(node.obstacle.where, node.obstacle.message);
    if (node.kind == Node::Statement && ++statements > MaxStatements)
      throw unknown(node.span, "this is past the limit of " + std::to_string(MaxStatements) +
                                   " statements in a region");
    walk(node.expr, [&](const ExprPtr &e) {
      if (e->op == Op::Assign && model.usage.counters.contains(e->operands[0]->variable))
        throw unknown(e->operands[0]->span, "the counter '" + e->operands[0]->variable->name +
                                                "' is changed outside its loop's header");
    });
  });
  for (auto &[counter, where] : model.usage.strayReads)
    throw unknown(where, "the counter '" + counter->name + "' is read outside its loop");
}

/// What the header of `outer`, a Loop or an If, says of the sizes of the code in `inner`.
isl::set factsFrom(const Function &function, const Node &outer, const Node *inner) {
  Usage inside = usageOf(outer.children);
  bool steady = true;
  walk({&outer}, [&](const Node &node) { steady &= node.kind != Node::Opaque; });
  auto staysTrue = [&](const ExprPtr &e) {
    if (const Variable *v = e->variable)
      steady &= !v->reachable && v->kind != Variable::Constant && !inside.assigned.contains(v) &&
                !inside.counters.contains(v) &&
                std::ranges::none_of(inside.declared, [&](auto *d) { return d->name == v->name; });
  };
  walk(outer.start, staysTrue);
  walk(outer.stride, staysTrue);
  walk(outer.expr, staysTrue);
  if (!steady)
    return everything();
  Model scratch{.region = {&function, {}}};
  AffineReader reader(scratch, true);
  isl::set facts = everything();
  if (outer.kind == Node::If) {
    Truth test = reader.truth(outer.expr, everything());
    facts = inner == outer.children[0] ? test.mayHold : test.mayFail;
  } else {
    scratch.usage.counters.insert(outer.variable);
    reader.counters = {outer.variable};
    try {
      facts = readLoopDomain(outer, everything(), reader).iterations;
    } catch (const Refusal &) {
      return everything();
    }
  }
  return scratch.assumptions.empty() && scratch.derivedSizes.empty() ? facts : everything();
}

/// Whether C lets an access through `pointer` reach `other`.
bool mayReach(const Variable *pointer, const Variable *other) {
  if (pointer->kind != Variable::Pointer || other->kind == Variable::Constant)
    return false;
  bool promised = pointer->restricted && pointer->fixedParameter;
  if (other->kind == Variable::Pointer)
    return !(promised && other->fixedParameter) &&
           !(other->restricted && other->fixedParameter && pointer->fixedParameter);
  return other->reachable && !promised && !(other->automatic && pointer->fixedParameter);
}

class ModelBuilder {
public:
  ModelBuilder(Model &model, Constants constants)
      : model(model), reader(model, constants == Constants::Symbolic) {}

  void build() {
    readSurroundings();
    addNodes(model.region.nodes, model.context, std::nullopt);
    std::map<const Variable *, std::vector<Reference *>, ByOrder> byVariable;
    for (Reference &reference : model.references)
      byVariable[reference.variable()].push_back(&reference);
    for (auto &[variable, references] : byVariable)
      readSubscripts(model, reader, references);
    findOverlaps();
    isl::set assumed = model.assumed();
    if (!model.assumptions.empty() && std::ranges::all_of(model.statements, [&](auto &statement) {
          return reader.impossible(statement.instances.intersect(assumed));
        }))
      throw unknown(model.assumptions.back().where,
                    "the analysis needs that " + model.assumptions.back().what +
                        ", and no sizes allow that together with its other assumptions");
  }

private:
  void readSurroundings() {
    for (const Node *inner = model.region.nodes.front(); inner->parent; inner = inner->parent) {
      const Node &outer = *inner->parent;
      if (outer.kind == Node::Loop)
        reader.outerCounters.push_back(outer.variable);
      if (outer.kind == Node::Loop || outer.kind == Node::If)
        model.context = model.context.intersect(factsFrom(*model.region.function, outer, inner));
    }
    for (const Variable *size : variablesOf(model.context))
      reader.value(access(size), everything());
  }

  void addNodes(const Nodes &nodes, const isl::set &where, std::optional<Span> condition) {
    for (const Node *node : nodes) {
      model.reach.emplace(node, where);
      if (node->kind == Node::Loop)
        addLoop(*node, where, condition);
      else if (node->kind == Node::If)
        addIf(*node, where, condition);
      else if (node->kind == Node::Block)
        addNodes(node->children, where, condition);
      else if (node->expr)
        addStatement(*node, where, condition);
      if (node->kind == Node::Statement && node->variable)
        model.shapes[node->variable].declaredIn = loops;
    }
  }

  void addLoop(const Node &loop, const isl::set &where, std::optional<Span> condition) {
    if (loops.size() == MaxLoopDepth)
      throw unknown(loop.span,
                    "this is past the limit of " + std::to_string(MaxLoopDepth) + " nested loops");
    if (std::ranges::count(reader.counters, loop.variable))
      throw unknown(loop.span, "'" + loop.variable->name + "' is already an outer loop's counter");
    walk(loop.stride, [&](const ExprPtr &e) {
      if (e->variable)
        model.folded.insert(e->variable);
    });
    loops.push_back(&loop);
    reader.counters = countersOf(loops);
    LoopDomain domain = readLoopDomain(loop, where, reader);
    model.loops.emplace(&loop, domain);
    addNodes(loop.children, domain.iterations, condition);
    loops.pop_back();
    reader.counters = countersOf(loops);
  }

  void addIf(const Node &node, const isl::set &where, std::optional<Span> condition) {
    Truth test = reader.truth(node.expr, where);
    if (!test.exact) {
      model.dataTests.insert(&node);
      addStatement(node, where, condition);
      condition = node.header.line ? node.header : node.span;
    }
    addNodes({node.children[0]}, test.mayHold, condition);
    addNodes({node.children[1]}, test.mayFail, condition);
  }

  void addStatement(const Node &node, const isl::set &where, std::optional<Span> condition) {
    std::string name = "S" + std::to_string(model.statements.size() + 1);
    model.statements.push_back({&node, name, loops, where, tuple(name, countersOf(loops))});
    addReads(node.expr, where, condition, false);
  }

  void addReference(const ExprPtr &expr, bool writes, const isl::set &where,
                    std::optional<Span> condition) {
    Statement &statement = model.statements.back();
    // The subscripts of `a[b[i]] += 1` are met twice and evaluated once.
    for (int known : statement.references)
      if (model.references[known].expr == expr && model.references[known].writes == writes)
        return;
    statement.references.push_back(int(model.references.size()));
    model.references.push_back({.expr = expr,
                                .writes = writes,
                                .statement = int(model.statements.size()) - 1,
                                .instances = where,
                                .condition = condition,
                                .elements = image(statement.tuple, {})});
  }

  void addReads(const ExprPtr &expr, const isl::set &where, std::optional<Span> condition,
                bool inSubscript) {
    auto &operands = expr->operands;
    if (expr->op == Op::Assign) {
      addReads(operands[1], where, condition, inSubscript);
      for (const ExprPtr &subscript : operands[0]->operands)
        addReads(subscript, where, condition, true);
      return addReference(operands[0], true, where, condition);
    }
    if (expr->op == Op::Select || expr->op == Op::And || expr->op == Op::Or) {
      addReads(operands[0], where, condition, inSubscript);
      Truth test = reader.truth(operands[0], where);
      if (!test.exact)
        condition = expr->span;
      addReads(operands[1], expr->op == Op::Or ? test.mayFail : test.mayHold, condition,
               inSubscript);
      if (expr->op == Op::Select)
        addReads(operands[2], test.mayFail, condition, inSubscript);
      return;
    }
    // Sizes in subscripts, counters and constants are not part of IN sets.
    if (const Variable *v = expr->variable;
        v && v->kind != Variable::Constant && !model.usage.counters.contains(v) &&
        !std::ranges::count(reader.outerCounters, v) &&
        (v->isArray() || !inSubscript || model.usage.assigned.contains(v)))
      addReference(expr, false, where, condition);
    for (const ExprPtr &operand : operands)
      addReads(operand, where, condition, inSubscript || expr->op == Op::Access);
  }

  void findOverlaps() {
    VariableSet all = model.usage.mentioned, written = model.usage.assigned;
    all.insert(model.usage.counters.begin(), model.usage.counters.end());
    written.insert(model.usage.counters.begin(), model.usage.counters.end());
    std::erase_if(all, [&](auto *v) { return model.usage.declared.contains(v); });
    for (const Variable *first : all)
      for (const Variable *second : all)
        if (first != second && written.contains(first) &&
            (!written.contains(second) || ByOrder()(first, second)) &&
            (mayReach(first, second) || mayReach(second, first)))
          model.overlaps.push_back({first, second});
  }

  Model &model;
  AffineReader reader;
  Nodes loops;
};

} // namespace

Model buildModel(const Region &region, Constants constants) {
  Model model{.region = region, .usage = usageOf(region.nodes)};
  checkForm(model);
  ModelBuilder(model, constants).build();
  return model;
}

} // namespace lw
