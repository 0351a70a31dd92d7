#include "codegen/kernels/Trees.h"
#include "ir/IndexAlgebra.h"
#include "ir/Speculation.h"
#include "polyhedral/IslExprs.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace lw {
namespace {

PlanPath combiningLoops(const PlanNode &outermost) {
  PlanPath loops;
  walk(outermost, [&](const PlanNode &node) {
    if (node.role() == PlanNode::Combining)
      loops.push_back(&node);
  });
  return loops;
}

} // namespace

TreeLowering::TreeLowering(const Model &model, const Plan &plan, const PlanNode &loop,
                           StatementLowering &statements, std::deque<Buffer> &buffers,
                           VariablePool &pool, ScanPlans &scans)
    : model(model), plan(plan), loop(loop), statements(statements), pool(pool), scans(scans) {
  for (const PlanNode *each : combiningLoops(loop)) {
    lanes *= each->header().lanes;
    groups *= each->header().groups;
  }
  groupNumber = pool.scalar("group");
  for (const Accumulation &accumulation : loop.header().accumulations) {
    const Variable &target = *model.references[accumulation.references.front()].variable();
    results.push_back({&accumulation, pool.scalar(target.name + "_part", target.type),
                       pool.array(target.name + "_local", target.type, lanes),
                       pool.pointer(target.name + "_of_group", target.type)});
    if (groups > 1)
      buffers.push_back(
          {.device = results.back().ofGroups, .first = integer(0), .count = integer(groups)});
  }
}

ExprPtr TreeLowering::countBusyGroups(const PlanNode &shared, const Scope &scope) const {
  isl::pw_aff turn = named(groupNumber);
  isl::set turns = nothing();
  for (auto &[unit, instances] : scope.units)
    turns = turns.unite(without(
        instances.set.intersect(shared.header().values.at(unit).eq_set(turn)), instances.counters));
  turns = turns.intersect(scope.known).coalesce();
  if (turns.is_empty() || !turns.is_subset(turn.ge_set(constant(0))))
    return integer(groups);
  isl::pw_aff last =
      boundsOf(turn, turns, {groupNumber}).highest.scale_down(shared.header().lanes).floor();
  return binary(Op::Max, integer(1),
                binary(Op::Min, integer(groups), exprOf(last.add_constant(1), scope.known)));
}

Codes TreeLowering::begin(WorkGroup &group) const {
  group = {{lanes}, {pool.scalar("lane")}};
  Codes codes;
  for (const Result &result : results) {
    group.localArrays.push_back(result.local);
    codes.push_back(
        declare(result.partial, identityOf(result.accumulation->operation, result.partial->type)));
  }
  return codes;
}

/// Leaves each result in element 0 of its local array.
Codes TreeLowering::tree(const Variable *lane) const {
  const Variable *level = pool.scalar("level"), *width = pool.scalar("width");
  Codes codes, halving;
  for (const Result &result : results) {
    ExprPtr own = access(result.local, {access(lane)});
    codes.push_back(assign(own, access(result.partial)));
    halving.push_back(
        assign(own, combined(result.accumulation->operation, own,
                             access(result.local, {plus(access(lane), access(width))}))));
  }
  codes.push_back({.kind = Code::Barrier});
  Codes step{declare(width, binary(Op::Shr, integer(lanes / 2), access(level)))};
  append(step, onlyIf(binary(Op::Lt, access(lane), access(width)), halving));
  step.push_back({.kind = Code::Barrier});
  codes.push_back(countTo(level, std::countr_zero(unsigned(lanes)), step));
  return codes;
}

/// Combines each result with its element, wherever the statement has any instance.
Codes TreeLowering::deliver(const Scope &scope) const {
  Codes codes;
  for (const Result &result : results) {
    const Reference &write = model.references[result.accumulation->references.front()];
    int unit = std::ranges::find_if(scope.units, [&](auto &entry) {
                 return std::ranges::count(plan.units[entry.first].statements, write.statement) > 0;
               })->first;
    const Scope::Instances &instances = scope.units.at(unit);
    Variables fixed = instances.counters, moving;
    walk(loop, [&](const PlanNode &node) {
      if (node.isLoop() && node.header().values.contains(unit))
        std::ranges::copy_if(instances.counters, std::back_inserter(moving), [&](auto *counter) {
          return involves(node.header().values.at(unit), counter);
        });
    });
    std::erase_if(fixed, [&](auto *counter) { return std::ranges::count(moving, counter); });
    const Statement &statement = model.statementOf(write);
    Variables all = countersOf(statement.loops);
    moving.insert(moving.end(), all.begin() + instances.counters.size(), all.end());
    append(codes,
           generateScan(
               {without(instances.set.intersect(statement.instances), moving), fixed, scope.known},
               scans, [&](const Substitution &values) {
                 ExprPtr element = statements.expr(write.expr, values);
                 return Codes{assign(element, combined(result.accumulation->operation, element,
                                                       access(result.local, {integer(0)})))};
               }));
  }
  return codes;
}

Codes TreeLowering::accumulate(const Scope &scope, WorkGroup &group,
                               const std::function<Codes(const Scope &)> &loops) {
  Codes codes = begin(group), ending;
  const Variable *lane = group.lanes.front();
  Scope own = scope;
  own.known = own.known.intersect(within(named(lane), constant(0), constant(lanes)))
                  .intersect(within(named(groupNumber), constant(0), constant(groups)));
  for (const PlanNode *each : combiningLoops(loop)) {
    isl::pw_aff turn = each->header().lanes > 1 ? named(lane) : constant(0);
    if (each->header().groups > 1) {
      turn = turn.add(named(groupNumber).scale(each->header().lanes));
      busyGroups = countBusyGroups(*each, scope);
    }
    for (auto &[unit, instances] : own.units)
      instances.set = instances.set.intersect(each->header()
                                                  .values.at(unit)
                                                  .sub(turn)
                                                  .mod(each->header().lanes * each->header().groups)
                                                  .eq_set(constant(0)));
  }
  for (const Result &result : results)
    for (int reference : result.accumulation->references)
      statements.partials[reference] = result.partial;
  // A partial sum may overflow where the whole never does.
  append(codes, mapExprs(loops(own), [&](const ExprPtr &e) {
           bool isUpdate = e->op == Op::Assign &&
                           std::ranges::count(results, e->operands[0]->variable, &Result::partial);
           return isUpdate ? withOperands(*e, {e->operands[0], withoutOverflow(e->operands[1])})
                           : e;
         }));
  statements.partials.clear();
  append(codes, tree(lane));
  for (const Result &result : results)
    ending.push_back(
        assign(access(result.ofGroups, {access(groupNumber)}), access(result.local, {integer(0)})));
  append(codes,
         onlyIf(binary(Op::Eq, access(lane), integer(0)), groups > 1 ? ending : deliver(scope)));
  return codes;
}

Codes TreeLowering::gather(const Scope &scope, WorkGroup &group) {
  Codes codes = begin(group);
  const Variable *lane = group.lanes.front(), *at = pool.scalar("group");
  Code overGroups = countTo(at, groups, {});
  overGroups.start = access(lane);
  overGroups.expr = binary(Op::Lt, access(at), busyGroups);
  overGroups.step = lanes;
  for (const Result &result : results)
    overGroups.body.push_back(assign(
        access(result.partial), combined(result.accumulation->operation, access(result.partial),
                                         access(result.ofGroups, {access(at)}))));
  codes.push_back(overGroups);
  append(codes, tree(lane));
  append(codes, onlyIf(binary(Op::Eq, access(lane), integer(0)), deliver(scope)));
  return codes;
}

} // namespace lw
