#include "codegen/Support.h"
#include "codegen/kernels/LaneWriter.h"
#include "codegen/kernels/MaskedLanes.h"
#include "codegen/kernels/Vectorizer.h"
#include "ir/IndexAlgebra.h"
#include "ir/Speculation.h"
#include "polyhedral/IslExprs.h"

#include <algorithm>

namespace lw {
namespace {

/// A longer access is not written out for each lane.
constexpr size_t MaxRepeatedNodes = 30;

/// Whether processors can load and store just some lanes of such a vector.
bool takesMask(const ExprPtr &contiguous) {
  return contiguous && contiguous->type.bits >= 32;
}

ExprPtr addressOf(const ExprPtr &contiguous) {
  return operation(Op::Address, IndexType, {vectorAccess(contiguous, 1)});
}

} // namespace

ExprPtr LaneWriter::vectorOf(const Variable *scalar, int copy) {
  const Variable *&own = vectors[{scalar, copy}];
  if (!own)
    own = pool.scalar(scalar->name + (copies > 1 ? std::to_string(copy) : ""),
                      scalar->type.withLanes(lanes));
  return access(own);
}

ExprPtr LaneWriter::standIn(const ExprPtr &first, const Path &path, Codes &before) {
  const Variable *scalar = pool.scalar("element", first->type.withLanes(1));
  before.push_back(declare(vectorOf(scalar, path.copy)->variable, first));
  return access(scalar);
}

ExprPtr LaneWriter::inLane(const ExprPtr &expr, int copy, const ExprPtr &lane, const Cells &cells) {
  const Variable *variable = expr->variable;
  if (variable == counter)
    return plus(plus(expr, lane), int64_t(copy) * lanes);
  if (cells.contains(variable))
    return access(cells.at(variable), {lane});
  if (auto found = vectors.find({variable, copy}); found != vectors.end())
    return laneOf(access(found->second), int(lane->integer), expr->type);
  std::vector<ExprPtr> operands;
  for (const ExprPtr &operand : expr->operands) {
    ExprPtr own = inLane(operand, copy, lane, cells);
    operands.push_back(expr->op == Op::Access ? simplifyIndex(own) : own);
  }
  if (arrays.contains(variable))
    return access(arrays.at(variable),
                  {plus(times(plus(times(operands[0], copies), copy), lanes), lane)});
  return operands == expr->operands ? expr : withOperands(*expr, operands);
}

ExprPtr LaneWriter::whole(const ExprPtr &element, int copy) {
  auto readsLanes = [&](const ExprPtr &subscript) {
    return anyNode(subscript, [&](const Expr &e) { return values.isPerLane(e.variable); });
  };
  bool isWhole =
      arrays.contains(element->variable)
          ? !values.varies(element->operands[0])
          : movesAlong(*element, counter) && std::ranges::none_of(element->operands, readsLanes);
  return isWhole ? vectorAccess(inLane(element, copy, integer(0)), lanes) : nullptr;
}

ExprPtr LaneWriter::areSteady(const LaneValues::Witnesses &witnesses, int copy) {
  ExprPtr all;
  // The original may never compute a witness, but then its value does not matter.
  for (const ExprPtr &witness : witnesses)
    all = both(all, binary(Op::Eq, alwaysDefined(inLane(witness, copy, integer(0))),
                           alwaysDefined(inLane(witness, copy, integer(lanes - 1)))));
  return all ? all : integer(1, IntType);
}

ExprPtr LaneWriter::maskFor(Type vector, const Path &path, Codes &before) {
  return named("on", convert(path.mask, {Type::Signed, vector.bits, lanes}), before);
}

Codes LaneWriter::allOrSome(const Path &path, Codes full, const Code &some) {
  if (!path.mask)
    return full;
  Codes result;
  ExprPtr idle = except({path.copy, nullptr}, path.mask, result);
  result.push_back({.kind = Code::If,
                    .expr = any({{path.copy, idle}}),
                    .body = {some},
                    .otherwise = std::move(full)});
  return result;
}

/// Into the stand-in `target`, with all lanes on.
Codes LaneWriter::loadAll(const ExprPtr &target, const ExprPtr &element, int copy) {
  ExprPtr all = vectorOf(target->variable, copy);
  auto gathered = [&](const std::function<ExprPtr(int)> &elementOf) {
    std::vector<ExprPtr> each(lanes);
    for (int lane = 0; lane < lanes; ++lane)
      each[lane] = elementOf(lane);
    return assign(all, operation(Op::Lanes, all->type, each));
  };
  if (ExprPtr contiguous = whole(element, copy))
    return {assign(all, contiguous)};
  const std::vector<ExprPtr> &subscripts = element->operands;
  LaneValues::Witnesses witnesses;
  std::optional<int64_t> stride = slope(subscripts.back(), counter);
  bool isLong = nodeCount(element) > MaxRepeatedNodes;
  if (arrays.contains(element->variable) || (stride && !isLong) ||
      std::any_of(subscripts.begin(), subscripts.end() - 1,
                  [&](auto &row) { return values.varies(row); }) ||
      !values.isLinear(subscripts.back(), witnesses)) {
    if (isLong)
      return {laneByLane(assign(target, element), {copy, nullptr})};
    return {gathered([&](int lane) { return inLane(element, copy, integer(lane)); })};
  }
  Codes steady;
  ExprPtr first = named("first", inLane(subscripts.back(), copy, integer(0)), steady);
  ExprPtr step =
      stride && witnesses.empty()
          ? integer(*stride)
          : named("step", minus(inLane(subscripts.back(), copy, integer(1)), first), steady);
  auto at = [&](int lane) {
    std::vector<ExprPtr> own = subscripts;
    own.back() = plus(first, times(step, lane));
    return withOperands(*element, own);
  };
  steady.push_back(step->op == Op::Integer ? gathered(at)
                                           : Code{.kind = Code::If,
                                                  .expr = binary(Op::Eq, step, integer(1)),
                                                  .body = {assign(all, vectorAccess(at(0), lanes))},
                                                  .otherwise = {gathered(at)}});
  if (witnesses.empty())
    return {block(steady)};
  return {{.kind = Code::If,
           .expr = areSteady(witnesses, copy),
           .body = steady,
           .otherwise = {laneByLane(assign(target, element), {copy, nullptr})}}};
}

void LaneWriter::findCertain(const Codes &codes, const VariableSet &changing) {
  auto isFixed = [&](const ExprPtr &subscript) {
    return !anyNode(subscript, [&](const Expr &e) { return changing.contains(e.variable); });
  };
  for (const Code &code : codes) {
    if (code.kind == Code::Block)
      findCertain(code.body, changing);
    // A conditional store's own test reads its target.
    ExprPtr evaluated =
        code.expr && code.expr->conditional ? code.expr->operands[1]->operands[0] : code.expr;
    walk(evaluated, [&](const ExprPtr &e) {
      if (e->op == Op::Access && e->variable->isArray() &&
          std::ranges::all_of(e->operands, isFixed) && alwaysEvaluates(evaluated, *e))
        certain.push_back(e);
    });
  }
}

bool LaneWriter::isCertain(const Expr &element) const {
  return std::ranges::any_of(certain,
                             [&](const ExprPtr &each) { return sameExpr(*each, element); });
}

ExprPtr LaneWriter::load(const ExprPtr &element, const Path &path, Codes &before) {
  if (path.mask && isCertain(*element))
    return load(element, {path.copy, nullptr}, before);
  // An idle lane's part of the body's own array exists, whatever it holds.
  if (ExprPtr contiguous =
          !path.mask || arrays.contains(element->variable) ? whole(element, path.copy) : nullptr)
    return contiguous;
  if (ExprPtr contiguous = whole(element, path.copy); takesMask(contiguous)) {
    ExprPtr mask = maskFor(contiguous->type, path, before);
    return named("element",
                 helperCall(maskedLoadHelper(contiguous->type), {addressOf(contiguous), mask},
                            contiguous->type),
                 before);
  }
  ExprPtr target = standIn(zeros(element->type), path, before);
  append(before, allOrSome(path, loadAll(target, element, path.copy),
                           laneByLane(assign(target, element), path)));
  return vectorOf(target->variable, path.copy);
}

Codes LaneWriter::store(const ExprPtr &element, const ExprPtr &stored, const Path &path) {
  ExprPtr contiguous = whole(element, path.copy);
  if (contiguous && (!path.mask || arrays.contains(element->variable)))
    return {assign(contiguous, blend(path.mask, stored, contiguous))};
  Codes result, full;
  ExprPtr source = standIn(stored, path, result);
  Code each = assign(element, source);
  if (contiguous)
    full = {assign(contiguous, vectorOf(source->variable, path.copy))};
  else if (nodeCount(element) > MaxRepeatedNodes)
    full = {laneByLane(each, {path.copy, nullptr})};
  else
    for (int lane = 0; lane < lanes; ++lane)
      full.push_back({.kind = Code::Evaluate, .expr = inLane(each.expr, path.copy, integer(lane))});
  Code some = laneByLane(each, path);
  if (path.mask && takesMask(contiguous))
    some = {.kind = Code::Evaluate,
            .expr = helperCall(maskedStoreHelper(contiguous->type),
                               {addressOf(contiguous), maskFor(contiguous->type, path, result),
                                vectorOf(source->variable, path.copy)})};
  append(result, allOrSome(path, full, some));
  return result;
}

} // namespace lw
