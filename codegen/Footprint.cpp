#include "codegen/Footprint.h"
#include "ir/IndexAlgebra.h"
#include "ir/Path.h"
#include "polyhedral/IslExprs.h"

#include <algorithm>

namespace lw {

size_t recordDimensions(const Model &model, const Variable *array) {
  return model.shapes.at(array).extents.size() - array->extents.size() +
         layoutOf(*array).recordRank;
}

namespace {

bool sameRows(const Shape &a, const Shape &b, size_t dimensions) {
  for (size_t at = 1; at < dimensions; ++at)
    if (a.extents[at] && asConstant(a.extents[at]->sub(*b.extents[at])) != 0)
      return false;
  return asConstant(a.offset.sub(b.offset)) == 0;
}

} // namespace

const Variable *leaderOf(const Model &model, const Variable *array) {
  if (!array->isArray())
    return array;
  const Variable *leader = std::ranges::find_if(model.shapes, [&](auto &entry) {
                             return sameRecords(*entry.first, *array);
                           })->first;
  size_t dimensions = recordDimensions(model, array);
  if (dimensions != recordDimensions(model, leader) ||
      !sameRows(model.shapes.at(array), model.shapes.at(leader), dimensions))
    throw unknown(model.region.span(), "'" + array->name + "' and '" + leader->name +
                                           "' are subscripted with different row lengths");
  return leader;
}

std::vector<ReferenceTest> partsOfAccesses(const Model &model, const Variable *array) {
  // Up to this many groups, or among this many sizes, one formula is still short.
  constexpr size_t MaxGroupsTogether = 3, MaxSizesTogether = 3;
  VariableSet allSizes;
  bool anyStrides = false;
  // Accesses with the same sizes form a group, but each way of striding through rows has its own.
  std::vector<std::pair<VariableSet, const isl_map *>> sizes;
  auto groups = std::make_shared<std::map<const Reference *, size_t>>();
  for (const Reference &reference : model.references) {
    if (!sameRecords(*reference.variable(), *array))
      continue;
    bool hasStrides = layoutOf(*array).rowRank > 0 && reference.pattern.range().involves_locals();
    std::pair<VariableSet, const isl_map *> own(variablesOf(reference.pattern.wrap()),
                                                hasStrides ? reference.pattern.get() : nullptr);
    allSizes.insert(own.first.begin(), own.first.end());
    anyStrides |= hasStrides;
    size_t group = (*groups)[&reference] = std::ranges::find(sizes, own) - sizes.begin();
    if (group == sizes.size())
      sizes.push_back(own);
  }
  if (sizes.size() <= MaxGroupsTogether || (allSizes.size() <= MaxSizesTogether && !anyStrides))
    return {[](const Reference &) { return true; }};
  std::vector<ReferenceTest> parts;
  for (size_t group = 0; group < sizes.size(); ++group)
    parts.emplace_back([=](const Reference &reference) { return groups->at(&reference) == group; });
  return parts;
}

isl::set touchedRecords(const Model &model, const Variable *array,
                        const std::vector<isl::id> &subscripts, const ReferenceTest &test) {
  isl::set all = nothing();
  std::set<Identity<isl::set>> seen;
  for (const Reference &reference : model.references) {
    if (!sameRecords(*reference.variable(), *array) || !test(reference))
      continue;
    leaderOf(model, reference.variable());
    std::vector<isl::id> names = coordinates(reference.subscripts.size());
    std::ranges::copy(subscripts, names.begin());
    isl::set own = reference.elements().range().bind(tuple(idOf(reference.variable()), names));
    for (size_t at = subscripts.size(); at < names.size(); ++at)
      own = own.project_out_param(names[at]);
    if (seen.insert(remembered::shared(own)).second)
      all = all.unite(own).coalesce();
  }
  if (auto &extent = model.shapes.at(array).extents[0])
    all = all.intersect(within(named(subscripts[0]), constant(0), *extent));
  return all.intersect(model.assumed());
}

Refusal unbounded(const Model &model, const Variable *array, const std::string &purpose) {
  auto culprit = std::ranges::find_if(model.references, [&](const Reference &reference) {
    return sameRecords(*reference.variable(), *array) &&
           (!reference.affine() || reference.openEnded);
  });
  if (culprit == model.references.end())
    return unknown(model.region.span(), "nothing bounds '" + array->name + "', and " + purpose);
  return unknown(culprit->expr->span,
                 "nothing bounds the subscript of " + culprit->expr->text + ", and " + purpose);
}

namespace {

Footprint footprintOf(const Model &model, const Variable *array, const ReferenceTest &belongs,
                      const std::string &purpose, const Variables &rows) {
  const Shape &shape = model.shapes.at(array);
  std::vector<isl::id> names = coordinates(recordDimensions(model, array));
  std::ranges::transform(rows, names.begin(), idOf);
  std::vector<isl::id> subscripts(names.begin() + rows.size(), names.end());
  isl::multi_id element = tuple(idOf(array), subscripts);
  auto touched = [&](bool surely) {
    return touchedRecords(model, array, names,
                          [&](const Reference &reference) {
                            return belongs(reference) && (reference.exact() || !surely);
                          })
        .unbind_params(element);
  };
  isl::set all = touched(false);
  if (!isBounded(all))
    throw unbounded(model, array, purpose);

  Footprint footprint{all.params().coalesce()};
  isl::pw_multi_aff first = all.lexmin_pw_multi_aff(), last = all.lexmax_pw_multi_aff();
  for (int at = 0; at < int(subscripts.size()); ++at) {
    footprint.first.push_back(first.at(at).coalesce());
    footprint.last.push_back(last.at(at).coalesce());
  }
  bool allAreExact = std::ranges::all_of(model.references, [&](const Reference &reference) {
    return !sameRecords(*reference.variable(), *array) || !belongs(reference) || reference.exact();
  });
  if (isl::set certain = shape.extents[rows.size()] || allAreExact ? all : touched(true);
      certain.get() != all.get() && !all.is_subset(certain)) {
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

} // namespace

bool hasFootprint(const Model &model, const Variable *array) {
  auto isIrregular = [&](const Reference &each) { return !each.affine() || each.openEnded; };
  if (std::ranges::none_of(model.references, [&](const Reference &each) {
        return sameRecords(*each.variable(), *array) && isIrregular(each);
      }))
    return true;
  std::vector<isl::id> names = coordinates(recordDimensions(model, array));
  return isBounded(
      touchedRecords(model, array, names, isIrregular).unbind_params(tuple(idOf(array), names)));
}

std::vector<Footprint> footprintsOf(const Model &model, const Variable *array, bool onlyWrites,
                                    const std::string &purpose, const Variables &rows) {
  std::vector<Footprint> footprints;
  for (const ReferenceTest &isInPart : partsOfAccesses(model, array))
    footprints.push_back(footprintOf(
        model, array,
        [&](const Reference &each) { return isInPart(each) && (each.writes || !onlyWrites); },
        purpose, rows));
  return footprints;
}

Bounds pointersUsed(const Model &model, const Variable &table, const std::string &purpose) {
  static const Variable row{.name = "row", .type = IndexType};
  isl::set used = nothing();
  for (auto &[array, shape] : model.shapes)
    if (array->root == table.root && array->path.size() > table.path.size() &&
        samePath(std::span(array->path).first(table.path.size()), table.path)) {
      used = used.unite(touchedRecords(model, array, {idOf(&row)}, [](auto &) { return true; }));
      if (!isBounded(used.unbind_params(tuple("row", {&row}))))
        throw unbounded(model, array, purpose);
    }
  return boundsOf(named(&row), used.coalesce(), {&row});
}

ExprPtr flatIndex(const Shape &shape, const std::vector<ExprPtr> &subscripts) {
  ExprPtr index = subscripts[0];
  for (size_t at = 1; at < subscripts.size(); ++at)
    index = plus(binary(Op::Mul, index, exprOf(*shape.extents[at], everything())), subscripts[at]);
  return plus(index, exprOf(shape.offset, everything()));
}

} // namespace lw
