#include "ir/Combiner.h"
#include "ir/Speculation.h"

#include <algorithm>
#include <cmath>

namespace lw {
namespace {

struct Row {
  Combiner combiner;
  const char *name;
  /// For Min and Max, the comparison under which a new value replaces the old one.
  Op op;
};

constexpr Row Table[] = {{Combiner::Sum, "+", Op::Add},       {Combiner::Product, "*", Op::Mul},
                         {Combiner::BitAnd, "&", Op::BitAnd}, {Combiner::BitOr, "|", Op::BitOr},
                         {Combiner::BitXor, "^", Op::BitXor}, {Combiner::Min, "min", Op::Lt},
                         {Combiner::Max, "max", Op::Gt}};

const Row &rowOf(Combiner combiner) {
  return *std::ranges::find(Table, combiner, &Row::combiner);
}

} // namespace

const char *nameOf(Combiner combiner) {
  return rowOf(combiner).name;
}

std::optional<Combiner> combinerOf(Op op) {
  const Row *row = std::ranges::find(Table, op == Op::Sub ? Op::Add : op, &Row::op);
  return row == std::end(Table) || isComparison(op) ? std::nullopt : std::optional(row->combiner);
}

ExprPtr identityOf(Combiner combiner, Type type) {
  bool isSigned = type.kind == Type::Signed;
  auto most = int64_t(~uint64_t(0) >> (64 - type.bits + isSigned));
  auto either = [&](double ifReal, int64_t ifInteger) {
    return type.isReal() ? real(ifReal, type) : integer(ifInteger, type);
  };
  switch (combiner) {
  case Combiner::Sum:
    // Adding +0 would turn a sum of -0 into +0.
    return either(-0.0, 0);
  case Combiner::Product:
    return either(1, 1);
  case Combiner::Min:
    return either(INFINITY, most);
  case Combiner::Max:
    return either(-INFINITY, isSigned ? -most - 1 : 0);
  case Combiner::BitAnd:
    return integer(isSigned ? -1 : most, type);
  case Combiner::BitOr:
  case Combiner::BitXor:
    break;
  }
  return integer(0, type);
}

ExprPtr combined(Combiner combiner, const ExprPtr &a, const ExprPtr &b) {
  Op op = rowOf(combiner).op;
  if (isComparison(op))
    return operation(Op::Select, a->type, {binary(op, b, a), b, a});
  Type wide = a->type.bits < IntType.bits ? IntType : a->type;
  return convert(withoutOverflow(binary(op, convert(a, wide), convert(b, wide))), a->type);
}

} // namespace lw
