#include "codegen/kernels/Packing.h"
#include "ir/IndexAlgebra.h"
#include "polyhedral/IslExprs.h"

#include <algorithm>
#include <numeric>

namespace lw {
namespace {

const PlanNode *innermostLoop(const PlanNode &node, int unit) {
  const PlanNode *found = nullptr;
  walk(node, [&](const PlanNode &loop) {
    // Unrolled copies stand side by side; what streams is the loop around them.
    if (loop.isLoop() && !loop.header().strip && std::ranges::count(unitsOf(loop), unit) &&
        (!found || found->role() != PlanNode::Vector))
      found = &loop;
  });
  return found;
}

/// The order of the copy's dimensions: as declared, but with the one last that the innermost loop
/// walks along.
std::vector<size_t> layoutFor(const Reference &read, const Unit &unit, int index,
                              const PlanNode &node) {
  std::vector<size_t> order(read.subscripts.size());
  std::iota(order.begin(), order.end(), 0);
  if (const PlanNode *loop = innermostLoop(node, index))
    std::ranges::stable_partition(order, [&](size_t at) {
      return std::ranges::none_of(unit.loops, [&](const Node *source) {
        return involves(loop->header().values.at(index), source->variable) &&
               involves(*read.subscripts[at], source->variable);
      });
    });
  return order;
}

} // namespace

Codes packArray(const Model &model, const Plan &plan, const PlanNode &node, const Scope &scope,
                StatementLowering &statements, VariablePool &pool, ScanPlans &scans,
                const std::function<Codes()> &contents) {
  Variables element;
  while (element.size() < model.shapes.at(node.packed()).extents.size())
    element.push_back(pool.scalar("at"));
  isl::set needed = nothing();
  std::optional<Reference> sample;
  std::vector<size_t> order;
  for (auto &[unit, instances] : scope.units)
    for (int statement : plan.units[unit].statements)
      for (int index : model.statements[statement].references) {
        const Reference &read = model.references[index];
        if (read.writes || read.variable() != node.packed())
          continue;
        isl::set own = instances.set.intersect(read.instances);
        for (size_t at = 0; at < element.size(); ++at)
          own = own.intersect(named(element[at]).eq_set(*read.subscripts[at]));
        needed =
            needed.unite(without(own, countersOf(model.statements[statement].loops))).coalesce();
        sample = read;
        order = layoutFor(read, plan.units[unit], unit, node);
      }
  needed = needed.intersect(scope.known);
  if (needed.is_empty())
    return contents();

  // The box starts where this iteration's elements do, and is as large as any iteration's.
  std::vector<ExprPtr> lows, extents;
  ExprPtr count = integer(1);
  sample->expr = clone(sample->expr);
  for (size_t at = 0; at < element.size(); ++at) {
    auto [lowest, highest] = boundsOf(named(element[at]), needed, element);
    isl::pw_aff length = highest.sub(lowest).add_constant(1);
    std::optional<int64_t> fixed = constantBounds(length, length.domain()).highest;
    lows.push_back(exprOf(lowest, scope.known));
    extents.push_back(fixed ? integer(*fixed)
                            : exprOf(boundsOf(length, length.domain(), scope.loopVariables)
                                         .highest.union_add(constant(0)),
                                     model.assumed()));
    count = simplifyIndex(binary(Op::Mul, count, extents.back()));
    sample->subscripts[at] = named(element[at]);
  }
  const Variable *copy = pool.array(node.packed()->name + "_packed", node.packed()->type, count);
  auto inCopy = [&](const std::vector<ExprPtr> &subscripts) {
    ExprPtr index = integer(0);
    for (size_t at : order)
      index = plus(binary(Op::Mul, index, extents[at]), minus(subscripts[at], lows[at]));
    return access(copy, {index});
  };
  Codes result{declare(copy)};
  append(result,
         generateScan({needed, element, scope.known}, scans, [&](const Substitution &values) {
           std::vector<ExprPtr> subscripts;
           for (const Variable *each : element)
             subscripts.push_back(values.at(each));
           return Codes{assign(inCopy(subscripts), statements.inMemory(*sample, values))};
         }));
  statements.packed[node.packed()] = inCopy;
  append(result, contents());
  statements.packed.erase(node.packed());
  return {block(result)};
}

} // namespace lw
