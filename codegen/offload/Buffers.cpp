#include "codegen/offload/Buffers.h"
#include "codegen/IslExprs.h"
#include "ir/IndexAlgebra.h"

namespace lw {
namespace {

struct Range {
  ExprPtr first, count;
  bool proven;
};

Range rangeOf(const Model &model, const Variable *array, bool onlyWrites, const isl::set &known) {
  Footprint touched = footprintOf(model, array, onlyWrites, "the device needs a range to work on");
  isl::set where = known.intersect(touched.nonEmpty);
  auto flat = [&](const std::vector<isl::pw_aff> &element) {
    std::vector<ExprPtr> subscripts;
    subscripts.reserve(element.size());
    for (const isl::pw_aff &subscript : element)
      subscripts.push_back(exprOf(subscript, where));
    return flatIndex(model.shapes.at(array), subscripts);
  };
  ExprPtr any = conditionOf(touched.nonEmpty, known), first = flat(touched.first);
  auto orZero = [&](const ExprPtr &value) {
    if (any->op == Op::Integer || sameExpr(*value, *integer(0)))
      return any->op != Op::Integer || any->integer ? value : integer(0);
    return operation(Op::Select, IndexType, {any, value, integer(0)});
  };
  return {orZero(first), orZero(plus(minus(flat(touched.last), first), 1)), touched.proven};
}

} // namespace

std::deque<Buffer> sharedBuffers(const Model &model, const Constraints &constraints,
                                 VariablePool &pool) {
  std::set<int> isPrivate;
  for (const PrivateValue &value : constraints.privates)
    isPrivate.insert(value.references.begin(), value.references.end());
  std::map<const Variable *, Span, ByOrder> shared;
  VariableSet written;
  for (int at = 0; at < int(model.references.size()); ++at) {
    const Reference &reference = model.references[at];
    if (isPrivate.contains(at))
      continue;
    if (reference.writes)
      written.insert(reference.variable());
    if (reference.writes || reference.variable()->isArray())
      shared.emplace(reference.variable(), reference.expr->span);
  }

  std::deque<Buffer> buffers;
  isl::set known = model.assumed();
  for (auto &[variable, use] : shared) {
    if (variable->inRegister && variable->kind != Variable::Pointer)
      throw unknown(use, "'" + variable->name + "' is declared 'register', so it cannot be copied");
    Buffer &buffer = buffers.emplace_back(
        Buffer{.host = variable, .device = pool.pointer(variable->name, variable->type)});
    Range whole{integer(0), integer(1), true}, changed = whole;
    if (variable->isArray()) {
      whole = rangeOf(model, variable, false, known);
      changed = written.contains(variable) ? rangeOf(model, variable, true, known) : whole;
    }
    buffer.first = whole.first;
    buffer.count = whole.count;
    buffer.proven = whole.proven;
    if (written.contains(variable)) {
      buffer.writtenFirst = changed.first;
      buffer.writtenCount = changed.count;
    }
    if (!sameExpr(*buffer.first, *integer(0)))
      buffer.offset = pool.scalar(variable->name + "_first");
  }
  return buffers;
}

} // namespace lw
