#include "codegen/kernels/Channels.h"
#include "codegen/kernels/MaskedLanes.h"
#include "codegen/kernels/Vectorizer.h"
#include "ir/IndexAlgebra.h"

#include <algorithm>

namespace lw {
namespace {

/// 0 unless it is a loop from 0 to a constant.
int64_t channelsOf(const Code &loop) {
  bool counts = loop.kind == Code::For && loop.start && isLiteral(loop.start, 0) &&
                loop.step == 1 && loop.variable->type == IndexType && testsCounter(loop) &&
                (loop.expr->op == Op::Lt || loop.expr->op == Op::Le) &&
                loop.expr->operands[1]->op == Op::Integer;
  return counts ? loop.expr->operands[1]->integer + (loop.expr->op == Op::Le) : 0;
}

/// Whether the loop's body has the two counters only in subscripts, as `channels * outer + own`.
bool usesOnlyPosition(const Code &loop, const Variable *outer, int64_t channels) {
  std::function<bool(const ExprPtr &)> suits = [&](const ExprPtr &e) {
    if (!e || (!mentions(e, outer) && !mentions(e, loop.variable)))
      return true;
    if (e->op != Op::Access)
      return std::ranges::all_of(e->operands, suits);
    return movesAlong(*e, loop.variable) && slope(e->operands.back(), outer) == channels &&
           std::none_of(e->operands.begin(), e->operands.end() - 1,
                        [&](auto &row) { return mentions(row, outer); });
  };
  bool all = true;
  walk(loop.body, [&](const Code &code) { all &= suits(code.expr) && suits(code.start); });
  return all;
}

/// Whether each iteration touches one element of its own in each array that the loop stores to, and
/// sets only scalars of its own.
bool isIndependent(const Code &loop) {
  VariableSet stored = storedIn(loop.body), free = freeVariables(loop.body);
  std::map<const Variable *, ExprPtr> elements;
  bool independent = true;
  auto note = [&](const ExprPtr &e) {
    if (stored.contains(e->variable) && free.contains(e->variable))
      independent &= movesAlong(*e, loop.variable) &&
                     sameExpr(*elements.try_emplace(e->variable, e).first->second, *e) &&
                     std::ranges::none_of(e->operands, [&](const ExprPtr &subscript) {
                       return anyNode(subscript, [&](const Expr &part) {
                         return part.variable && !free.contains(part.variable);
                       });
                     });
  };
  walk(loop.body, [&](const Code &code) {
    walk(code.expr, note);
    walk(code.start, note);
  });
  return independent;
}

} // namespace

std::optional<Codes> acrossChannels(const Codes &body, const Variable *counter, int lanes,
                                    int copies, VariablePool &pool) {
  if (body.size() != 1)
    return std::nullopt;
  if (body.front().kind == Code::Block)
    return acrossChannels(body.front().body, counter, lanes, copies, pool);
  Code loop = body.front();
  int64_t channels = channelsOf(loop);
  std::optional<Codes> inside =
      channels > 1 && usesOnlyPosition(loop, counter, channels) && isIndependent(loop)
          ? inMaskedLanes(loop.body, loop.variable, lanes, copies, pool)
          : std::nullopt;
  if (!inside)
    return std::nullopt;
  loop.step = int64_t(lanes) * copies;
  loop.expr = binary(Op::Lt, access(loop.variable), integer(channels * loop.step));
  loop.hint = Code::NoHint;
  loop.body = *inside;
  return Codes{loop};
}

} // namespace lw
