#include "codegen/SameArray.h"
#include "ir/Path.h"

#include <algorithm>

namespace lw {
namespace {

bool isPlainPointer(const Variable &array) {
  return array.kind == Variable::Pointer && array.extents.size() == 1 && !layoutOf(array).inRecord;
}

/// Whether one statement makes all accesses to both, at one subscript that no two instances share.
bool goElementByElement(const Model &model, const Variable *written, const Variable *read) {
  auto write = std::ranges::find_if(
      model.references, [&](auto &each) { return each.writes && each.variable() == written; });
  if (write == model.references.end() || !write->affine() || write->openEnded ||
      model.statementOf(*write).node->expr->operands[0] != write->expr)
    return false;
  return std::ranges::all_of(
             model.references,
             [&](const Reference &each) {
               return (each.variable() != written && each.variable() != read) ||
                      (each.statement == write->statement && (!each.writes || &each == &*write) &&
                       sameExpr(*each.expr->operands[0], *write->expr->operands[0]));
             }) &&
         write->elements().is_injective();
}

} // namespace

ArrayPairs pairsThatMayBeSame(const Model &model) {
  ArrayPairs pairs;
  for (auto [written, read] : model.overlaps)
    if (written != read && isPlainPointer(*written) && isPlainPointer(*read) &&
        written->type == read->type && goElementByElement(model, written, read))
      pairs.emplace(written, read);
  return pairs;
}

} // namespace lw
