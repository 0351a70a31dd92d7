#include "codegen/Footprint.h"
#include "codegen/IslExprs.h"
#include "ir/IndexAlgebra.h"

namespace lw {

Footprint footprintOf(const Model &model, const Variable *array, bool onlyWrites,
                      const std::string &purpose) {
  const Shape &shape = model.shapes.at(array);
  std::vector<isl::id> subscripts = coordinates(shape.extents.size());
  isl::multi_id element = tuple(idOf(array), subscripts);
  isl::set all = nothing().unbind_params(element), certain = all;
  for (const Reference &reference : model.references) {
    if (reference.variable() != array || (onlyWrites && !reference.writes))
      continue;
    if (!reference.subscripts[0] && !shape.extents[0])
      throw unknown(reference.expr->span,
                    "nothing bounds the subscript of " + reference.expr->text + ", and " + purpose);
    isl::set touched = reference.elements.range();
    all = all.unite(touched).coalesce();
    if (reference.exact())
      certain = certain.unite(touched).coalesce();
  }
  all = all.intersect_params(model.assumed());
  if (shape.extents[0])
    all = all.intersect(
        within(named(subscripts[0]), constant(0), *shape.extents[0]).unbind_params(element));

  Footprint footprint{all.params().coalesce()};
  isl::pw_multi_aff first = all.lexmin_pw_multi_aff(), last = all.lexmax_pw_multi_aff();
  for (int at = 0; at < int(subscripts.size()); ++at) {
    footprint.first.push_back(first.at(at).coalesce());
    footprint.last.push_back(last.at(at).coalesce());
  }
  if (!shape.extents[0] && !all.is_subset(certain)) {
    // A declared row exists as a whole if any of it does.
    std::vector<isl::pw_aff> place;
    for (size_t at = 0; at < (array->extents.size() > 1 ? 1 : subscripts.size()); ++at)
      place.push_back(named(subscripts[at]));
    isl::map where = image(element, place);
    isl::map notAfter = precedes(where, where).unite(coincides(where, where));
    footprint.proven =
        all.is_subset(certain.apply(notAfter).intersect(certain.apply(notAfter.reverse())));
  }
  return footprint;
}

ExprPtr flatIndex(const Shape &shape, const std::vector<ExprPtr> &subscripts) {
  ExprPtr index = subscripts.empty() ? integer(0) : subscripts[0];
  for (size_t at = 1; at < subscripts.size(); ++at)
    index = plus(binary(Op::Mul, index, exprOf(*shape.extents[at], everything())), subscripts[at]);
  return index;
}

} // namespace lw
