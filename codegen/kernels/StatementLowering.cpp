#include "codegen/kernels/StatementLowering.h"
#include "codegen/Support.h"
#include "ir/IndexAlgebra.h"
#include "ir/Path.h"
#include "polyhedral/IslExprs.h"

#include <algorithm>

namespace lw {
namespace {

/// A work-item's stack is small.
constexpr int64_t MaxLocalArrayBytes = 64 << 10;

ExprPtr elementsOf(const Variable &local) {
  ExprPtr count = integer(1);
  for (const ExprPtr &extent : local.extents)
    count = simplifyIndex(binary(Op::Mul, count, asIndex(extent)));
  return count->op == Op::Integer ? integer(std::max<int64_t>(count->integer, 1))
                                  : binary(Op::Max, count, integer(1));
}

std::pair<ExprPtr, ExprPtr> sideOf(const Model &model, const PrivateValue &value,
                                   const Placement::Expansion &expansion) {
  if (expansion.tile)
    return {access(expansion.tile->header().variable.get()),
            integer(expansion.tile->header().stride)};
  isl::set values = nothing(), known = model.assumed();
  for (int index : value.references) {
    const Statement &statement = model.statementOf(model.references[index]);
    Variables others = countersOf(statement.loops);
    std::erase(others, expansion.counter);
    values = values.unite(without(statement.instances, others)).coalesce();
  }
  auto [lowest, highest] =
      boundsOf(named(expansion.counter), values.intersect(known), {expansion.counter});
  return {exprOf(lowest, known),
          exprOf(highest.sub(lowest).union_add(constant(0)).add_constant(1), known)};
}

/// Like substitution, but a counter that was widened to an index is not narrowed and widened again.
ExprPtr withCounters(const ExprPtr &index, const Substitution &counters) {
  return simplifyIndex(replaceParts(index, [&](const ExprPtr &e) -> ExprPtr {
    auto found = counters.find(e->op == Op::Cast ? e->operands[0]->variable : e->variable);
    return found == counters.end() ? nullptr : found->second;
  }));
}

} // namespace

StatementLowering::StatementLowering(const Model &model, const Constraints &constraints,
                                     const LegalPlan &legal, std::deque<Buffer> &buffers,
                                     VariablePool &pool)
    : model(model), plan(legal.plan()), pool(pool) {
  for (size_t at = 0; at < model.references.size(); ++at) {
    referenceOf[model.references[at].expr.get()] = int(at);
    if (model.references[at].writes)
      isTarget.insert(model.references[at].expr.get());
  }
  for (const Buffer &buffer : buffers)
    shared[buffer.host] = &buffer;
  std::set<const PlanNode *> onDevice;
  walk(plan.root, [&](const PlanNode &node) {
    if (node.is<PlanNode::Kernel>())
      walk(node, [&](const PlanNode &inner) { onDevice.insert(&inner); });
  });

  for (size_t at = 0; at < constraints.privates.size(); ++at) {
    const PrivateValue &value = constraints.privates[at];
    const Variable &source = *value.variable;
    Private &own = privates.emplace_back(Private{&legal.placements()[at], nullptr, nullptr});
    ExprPtr cells = elementsOf(source);
    if (cells->op == Op::Integer && cells->integer * source.type.bytes() > MaxLocalArrayBytes)
      throw unknown(model.references[value.references[0]].expr->span,
                    "the local array '" + source.name + "' is past the limit of " +
                        std::to_string(MaxLocalArrayBytes >> 10) + " KiB for a work-item");
    for (const Placement::Expansion &expansion : own.placement->expansions) {
      own.sides.push_back(sideOf(model, value, expansion));
      cells = simplifyIndex(binary(Op::Mul, cells, own.sides.back().second));
    }
    if (!onDevice.contains(own.placement->scope)) {
      own.storage = pool.pointer(source.name, source.type);
      own.buffer =
          &buffers.emplace_back(Buffer{.device = own.storage, .first = integer(0), .count = cells});
    } else if (source.isArray() || !own.placement->expansions.empty()) {
      own.storage = pool.array(source.name, source.type, cells);
    } else {
      own.storage = pool.scalar(source.name, source.type);
    }
    for (int reference : value.references)
      privateOf[reference] = &own;
  }
}

const Buffer *StatementLowering::bufferOf(int reference) const {
  if (auto own = privateOf.find(reference); own != privateOf.end())
    return own->second->buffer;
  auto found = shared.find(model.references[reference].variable());
  return found == shared.end() ? nullptr : found->second;
}

Codes StatementLowering::declarations(const PlanNode &node) const {
  Codes result;
  for (const Private &own : privates)
    if (!own.buffer && own.placement->scope == &node)
      result.push_back(declare(own.storage));
  return result;
}

ExprPtr StatementLowering::subscript(const Reference &reference, size_t at,
                                     const Substitution &counters) const {
  if (!reference.subscripts[at])
    return asIndex(expr(reference.expr->operands[at], counters));
  ExprPtr &index = affineSubscripts[{reference.expr, at}];
  if (!index)
    index = exprOf(*reference.subscripts[at], everything());
  return withCounters(index, counters);
}

ExprPtr StatementLowering::flatSubscript(const Reference &reference, size_t count,
                                         const Substitution &counters) const {
  const Variable &array = *reference.variable();
  const Shape &shape = model.shapes.at(&array);
  bool reshaped = shape.flattened || shape.extents.size() != array.extents.size();
  std::vector<ExprPtr> subscripts;
  if (!reshaped || reference.affine()) {
    for (size_t at = 0; at < (reshaped ? shape.extents.size() : count); ++at)
      subscripts.push_back(subscript(reference, at, counters));
    return flatIndex(shape, subscripts);
  }
  ExprPtr index;
  for (size_t at = 0; at < array.extents.size(); ++at) {
    ExprPtr own = asIndex(expr(reference.expr->operands[at], counters));
    index = at == 0 ? own
                    : plus(binary(Op::Mul, index, convert(expr(array.extents[at], {}), IndexType)),
                           own);
  }
  return index;
}

ExprPtr StatementLowering::inMemory(const Reference &reference,
                                    const Substitution &counters) const {
  const Buffer &buffer = *shared.at(reference.variable());
  if (!reference.variable()->isArray())
    return access(buffer.device, {integer(0)});
  ElementLayout layout = layoutOf(*reference.variable());
  ExprPtr index =
      buffer.box.lows.empty() ? flatSubscript(reference, layout.recordRank, counters) : integer(0);
  for (size_t at = 0; at < buffer.box.lows.size(); ++at)
    index = plus(binary(Op::Mul, index, buffer.box.extents[at]),
                 minus(subscript(reference, at, counters), buffer.box.lows[at]));
  std::vector<ExprPtr> subscripts;
  if (buffer.isTable) {
    subscripts.push_back(std::exchange(index, subscript(reference, layout.rowRank, counters)));
    for (size_t at = layout.rowRank + 1; at < layout.recordRank; ++at)
      index = plus(
          binary(Op::Mul, index, exprOf(*model.shapes.at(buffer.host).extents[at], everything())),
          subscript(reference, at, counters));
  }
  if (buffer.offset)
    index = minus(index, access(buffer.offset));
  if (layout.inRecord && !isQuery(*reference.variable())) {
    int bytes = reference.variable()->type.bytes();
    index = plus(times(index, layout.recordBytes / bytes), layout.offset / bytes);
    for (size_t at = 0; at < layout.strides.size(); ++at)
      index = plus(index, times(subscript(reference, layout.recordRank + at, counters),
                                layout.strides[at] / bytes));
  }
  subscripts.push_back(index);
  return access(buffer.device, subscripts);
}

ExprPtr StatementLowering::element(const ExprPtr &source, int number,
                                   const Substitution &counters) const {
  if (auto partial = partials.find(number); partial != partials.end())
    return access(partial->second);
  const Reference &reference = model.references[number];
  auto found = privateOf.find(number);
  if (auto copy = packed.find(reference.variable());
      copy != packed.end() && !isTarget.contains(source.get())) {
    std::vector<ExprPtr> subscripts;
    subscripts.reserve(reference.subscripts.size());
    for (size_t at = 0; at < reference.subscripts.size(); ++at)
      subscripts.push_back(subscript(reference, at, counters));
    return copy->second(subscripts);
  }
  if (found == privateOf.end())
    return bufferOf(number) ? inMemory(reference, counters) : source;
  ExprPtr index = source->operands.empty()
                      ? integer(0)
                      : flatSubscript(reference, source->operands.size(), counters);
  const Private &own = *found->second;
  if (!own.storage->isArray())
    return access(own.storage);
  ExprPtr life = integer(0);
  for (size_t at = 0; at < own.sides.size(); ++at)
    life = plus(binary(Op::Mul, life, own.sides[at].second),
                minus(counters.at(own.placement->expansions[at].counter), own.sides[at].first));
  return access(own.storage, {plus(binary(Op::Mul, life, elementsOf(*source->variable)), index)});
}

ExprPtr StatementLowering::expr(const ExprPtr &source, const Substitution &counters,
                                const std::function<ExprPtr(const ExprPtr &)> &replace) const {
  return replaceParts(source, [&](const ExprPtr &e) -> ExprPtr {
    if (ExprPtr replacement = replace ? replace(e) : nullptr)
      return replacement;
    if (e->op == Op::Assign && e->operands[0]->variable->isHostState)
      return integer(0);
    if (e->op != Op::Access)
      return nullptr;
    if (auto counter = counters.find(e->variable); counter != counters.end())
      return narrowed(withoutExactCasts(counter->second), e->type);
    if (e->variable->kind == Variable::Constant && !e->type.isReal())
      return e->variable->definition;
    auto reference = referenceOf.find(e.get());
    return reference == referenceOf.end() ? e : element(e, reference->second, counters);
  });
}

Codes StatementLowering::nodes(const Nodes &sources, const Substitution &counters) const {
  Codes result;
  for (const Node *node : sources) {
    if (node->kind == Node::Block) {
      append(result, nodes(node->children, counters));
    } else if (node->kind == Node::Statement && node->expr) {
      result.push_back({.kind = Code::Evaluate, .expr = expr(node->expr, counters)});
    } else if (node->kind == Node::If) {
      // An affine test is no statement, so it comes from the model and reads no variable.
      const isl::set &reached = model.reach.at(node);
      ExprPtr test =
          model.dataTests.contains(node)
              ? expr(node->expr, counters)
              : withCounters(conditionOf(model.reach.at(node->children[0]), reached), counters);
      result.push_back({.kind = Code::If,
                        .expr = test,
                        .body = nodes({node->children[0]}, counters),
                        .otherwise = nodes({node->children[1]}, counters)});
    } else if (node->kind == Node::Loop) {
      const LoopDomain &domain = model.loops.at(node);
      bool onData = model.dataTests.contains(node);
      // Compilers count the trips of the user's test only with a counter of the user's type.
      const Variable *counter = pool.scalar(
          node->variable->name, onData && node->variable->type == IntType ? IntType : IndexType);
      Substitution inner = counters;
      inner[node->variable] = indexOf(counter);
      result.push_back(
          {.kind = Code::For,
           .variable = counter,
           .expr = onData ? expr(node->expr, inner)
                          : withCounters(conditionOf(domain.iterations, domain.entries), inner),
           .start = onData ? convert(expr(node->start, counters), counter->type)
                           : withCounters(exprOf(domain.start, domain.entries), counters),
           .step = node->step,
           .body = nodes(node->children, inner)});
    }
  }
  return result;
}

Codes StatementLowering::unit(int index, const Substitution &counters) const {
  Codes result;
  for (const Private &own : privates)
    if (own.placement->insideUnit && own.placement->scope->unit() == index)
      result.push_back(declare(own.storage));
  bool declares = !result.empty();
  append(result, nodes(plan.units[index].nodes, counters));
  if (errors && errorsOf(plan.units[index].nodes)) {
    std::vector<ExprPtr> place = placeInOriginal(model, plan.units[index]);
    for (ExprPtr &number : place)
      number = withCounters(number, counters);
    result.push_back(noteError(errors, false, place));
  }
  return declares ? Codes{block(result)} : result;
}

} // namespace lw
