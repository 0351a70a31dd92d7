#include "codegen/Support.h"
#include "codegen/kernels/LaneWriter.h"
#include "codegen/kernels/MaskedLanes.h"
#include "ir/MathFunctions.h"
#include "ir/Speculation.h"

#include <algorithm>
#include <cmath>

namespace lw {

ExprPtr LaneWriter::broadcast(const ExprPtr &value) const {
  return value->type.lanes > 1 ? value
                               : operation(Op::Lanes, value->type.withLanes(lanes), {value});
}

ExprPtr LaneWriter::named(const std::string &name, const ExprPtr &value, Codes &before) {
  if (value->operands.empty())
    return value;
  before.push_back(declare(pool.scalar(name, value->type), value));
  return access(before.back().variable);
}

ExprPtr LaneWriter::blend(const ExprPtr &mask, const ExprPtr &yes, const ExprPtr &no) const {
  return mask ? operation(Op::Select, no->type,
                          {convert(mask, {Type::Signed, no->type.bits, lanes}), yes, no})
              : yes;
}

ExprPtr LaneWriter::except(const Path &path, const ExprPtr &mask, Codes &before) {
  ExprPtr others = operation(Op::Complement, maskType, {mask});
  return named("on", path.mask ? binary(Op::BitAnd, path.mask, others) : others, before);
}

ExprPtr LaneWriter::any(const Paths &paths) {
  ExprPtr some;
  for (const Path &path : paths) {
    ExprPtr own = helperCall(anyLaneHelper(path.mask->type), {path.mask});
    some = some ? binary(Op::BitOr, some, own) : own;
  }
  return some;
}

bool LaneWriter::isQuiet(const ExprPtr &expr) const {
  if (!expr)
    return true;
  if (expr->variable && expr->variable->isArray())
    return isCertain(*expr) && values.varies(expr);
  if (expr->op == Op::Call || (expr->op == Op::Assign && expr->operands[0]->variable->isArray()))
    return false;
  // A whole assignment or test may be the same in all lanes, and then stays as it is.
  if (!values.varies(expr))
    return expr->op != Op::Assign && canSpeculate(expr) &&
           !anyNode(expr, [](const Expr &e) { return e.variable && e.variable->isArray(); });
  return std::ranges::all_of(expr->operands, [&](auto &operand) { return isQuiet(operand); });
}

ExprPtr LaneWriter::ifAny(const ExprPtr &expr, Type type, const Path &path, Codes &before,
                          const std::function<ExprPtr(Codes &)> &compute) {
  if (!path.mask || isQuiet(expr))
    return compute(before);
  ExprPtr result = named("taken", zeros(type), before);
  Codes inside;
  ExprPtr own = compute(inside);
  inside.push_back(assign(result, own));
  append(before, onlyIf(any({path}), inside));
  return result;
}

ExprPtr LaneWriter::vector(const ExprPtr &expr, const Path &path, Codes &before) {
  return broadcast(value(expr, path, before));
}

/// As vectors. Where the operation could trap or raise a flag, idle lanes get harmless ones.
std::vector<ExprPtr> LaneWriter::operandsOf(const Expr &expr, const Path &path, Codes &before) {
  bool disarms = path.mask && (hazardOf(expr) & ~Overflows) != 0;
  bool divides = expr.op == Op::Div || expr.op == Op::Rem,
       shifts = expr.op == Op::Shl || expr.op == Op::Shr;
  std::vector<ExprPtr> operands;
  for (const ExprPtr &operand : expr.operands) {
    ExprPtr own = vector(shifts ? convert(operand, expr.type) : operand, path, before);
    int harmless =
        expr.op == Op::Call ? functionOf(expr).quietArgument : divides && !operands.empty();
    // Zero times, plus or over an ordinary literal is exact, and so is comparing the two.
    bool isFine =
        (harmless == 0 && zeroOutside.contains(own) && zeroOutside.at(own) == path.mask) ||
        (operand->op == Op::Real && std::isnormal(operand->real) && expr.op != Op::Call &&
         expr.op != Op::Cast);
    operands.push_back(
        disarms && !isFine
            ? blend(path.mask, own, broadcast(convert(integer(harmless), own->type.withLanes(1))))
            : own);
  }
  return operands;
}

ExprPtr LaneWriter::choice(const Expr &expr, const Path &path, Codes &before) {
  const ExprPtr &test = expr.operands[0];
  if (!values.varies(test)) {
    ExprPtr result = named("chosen", zeros(expr.type), before);
    Code branch{.kind = Code::If, .expr = test};
    for (auto [codes, at] : {std::pair(&branch.body, 1), {&branch.otherwise, 2}}) {
      ExprPtr own = vector(expr.operands[at], path, *codes);
      codes->push_back(assign(result, own));
    }
    before.push_back(branch);
    return result;
  }
  auto branch = [&](const ExprPtr &operand, const Path &own) {
    return ifAny(operand, expr.type, own, before,
                 [&](Codes &codes) { return vector(operand, own, codes); });
  };
  Path taken{path.copy, where(test, path, before)};
  ExprPtr yes = branch(expr.operands[1], taken);
  ExprPtr no = branch(expr.operands[2], {path.copy, except(path, taken.mask, before)});
  return blend(taken.mask, yes, no);
}

ExprPtr LaneWriter::value(const ExprPtr &expr, const Path &path, Codes &before) {
  if (!values.varies(expr))
    return expr;
  if (expr->speculative && hazardOf(*expr) != NoHazard)
    return value(alwaysDefined(expr), path, before);
  Type type = expr->type.withLanes(lanes);
  const std::vector<ExprPtr> &operands = expr->operands;
  if (withoutExactCasts(expr)->variable == counter) {
    std::vector<ExprPtr> each(lanes);
    for (int lane = 0; lane < lanes; ++lane)
      each[lane] = inLane(expr, path.copy, integer(lane));
    return operation(Op::Lanes, type, each);
  }
  if (expr->op == Op::Access)
    return expr->variable->isArray() ? load(expr, path, before)
                                     : vectorOf(expr->variable, path.copy);
  if (isPredicate(expr->op))
    return convert(operation(Op::Negate, maskType, {where(expr, path, before)}), type);
  if (expr->op == Op::Select)
    return choice(*expr, path, before);
  if (expr->op == Op::Min || expr->op == Op::Max)
    return choice(
        *operation(Op::Select, expr->type,
                   {binary(expr->op == Op::Min ? Op::Lt : Op::Gt, operands[0], operands[1]),
                    operands[0], operands[1]}),
        path, before);
  if (expr->op == Op::FloorDiv || (hazardOf(*expr) == HasEffect && expr->op != Op::Call))
    throw Unsupported();

  auto result = std::make_shared<Expr>(*expr);
  result->operands = operandsOf(*expr, path, before);
  result->type = type;
  if (expr->op == Op::Cast)
    return convert(result->operands[0], type);
  if (!path.mask)
    return result;
  // Of the disarmed operands, a sum of zeros and any product are zero.
  if (type.isReal() && (expr->op == Op::Mul || ((expr->op == Op::Add || expr->op == Op::Sub) &&
                                                std::ranges::none_of(operands, [](auto &e) {
                                                  return e->op == Op::Real;
                                                }))))
    zeroOutside[result] = path.mask;
  return wrappingAround(result);
}

ExprPtr LaneWriter::where(const ExprPtr &test, const Path &path, Codes &before) {
  const std::vector<ExprPtr> &operands = test->operands;
  auto within = [&](const ExprPtr &mask) {
    return named("on", path.mask ? binary(Op::BitAnd, path.mask, mask) : mask, before);
  };
  if (test->op == Op::Cast && isPredicate(operands[0]->op))
    return where(operands[0], path, before);
  if (!isPredicate(test->op))
    return where(
        binary(Op::Ne, withoutExactCasts(test), convert(integer(0), withoutExactCasts(test)->type)),
        path, before);
  if (!values.varies(test))
    return within(
        broadcast(convert(operation(Op::Negate, IntType, {test}), maskType.withLanes(1))));
  if (test->op == Op::Not)
    return except(path, where(operands[0], path, before), before);
  if (isComparison(test->op))
    return within(convert(operation(test->op, {Type::Signed, operands[0]->type.bits, lanes},
                                    operandsOf(*test, path, before)),
                          maskType));
  ExprPtr first = where(operands[0], path, before);
  Path undecided{path.copy, test->op == Op::And ? first : except(path, first, before)};
  ExprPtr second = ifAny(operands[1], maskType, undecided, before,
                         [&](Codes &codes) { return where(operands[1], undecided, codes); });
  return test->op == Op::And ? second : named("on", binary(Op::BitOr, first, second), before);
}

} // namespace lw
