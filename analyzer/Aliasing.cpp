#include "analyzer/Aliasing.h"
#include "ir/Path.h"

namespace lw {
namespace {

/// The pointers and containers through which the variables are reached.
VariableSet cellsOf(const Function &function, const VariableSet &variables) {
  VariableSet cells;
  for (const Variable *variable : variables)
    for (size_t at = 0; at < variable->path.size(); ++at) {
      Selector::Kind kind = variable->path[at].kind;
      if ((kind == Selector::Follow || kind == Selector::View || kind == Selector::Query) &&
          (at == 0 || variable->path[at - 1].kind != Selector::View))
        cells.insert(variableAt(function, variable->root, std::span(variable->path).first(at)));
    }
  return cells;
}

void addPair(Model &model, const Variable *written, const Variable *other) {
  std::string both = "'" + written->name + "' and '" + other->name + "'";
  if (other->kind == Variable::Object && !other->extents.empty())
    throw unknown(model.region.span(), both + " may be one pointer, and the region changes it");
  const Variable *start = written->kind == Variable::Object ? nullptr : startOf(*written);
  if (!start || start != startOf(*other))
    return model.overlaps.push_back({written, other});
  if (!written->isArray() || !other->isArray())
    throw unknown(model.region.span(), both + " are the same memory; use only one of them");
  model.views.push_back({written, other});
}

std::optional<isl::map> bytesOf(const Model &model, const Reference &reference) {
  const Shape &shape = model.shapes.at(reference.variable());
  if (!reference.affine() || !shape.declaredIn.empty())
    return std::nullopt;
  isl::pw_aff index = *reference.subscripts[0];
  for (size_t at = 1; at < shape.extents.size(); ++at) {
    std::optional<int64_t> extent = asConstant(*shape.extents[at]);
    if (!extent)
      return std::nullopt;
    index = index.scale(*extent).add(*reference.subscripts[at]);
  }
  int bytes = reference.variable()->type.bytes();
  isl::pw_aff first = index.add(shape.offset).scale(bytes);
  std::vector<isl::id> byte = coordinates(1);
  return reference.instances.intersect(within(named(byte[0]), first, first.add_constant(bytes)))
      .unbind_params(tuple(plainId("byte"), byte))
      .unbind_params_insert_domain(model.statementOf(reference).tuple);
}

} // namespace

void findOverlaps(Model &model) {
  VariableSet all = model.usage.mentioned, written = model.usage.assigned;
  for (const VariableSet *more : {&model.usage.counters, &model.region.resolution->variables}) {
    all.insert(more->begin(), more->end());
    written.insert(more->begin(), more->end());
  }
  all.merge(cellsOf(*model.region.function, all));
  std::erase_if(all, [&](const Variable *v) {
    return model.usage.declared.contains(v->object()) || v->object()->implicit ||
           (!v->root && model.region.resolution->declarations.contains(v));
  });
  for (const Variable *first : all) {
    if (!written.contains(first))
      continue;
    if (first->isArray() && !layoutOf(*first).rowsAreOwned)
      model.overlaps.push_back({first, first});
    for (const Variable *second : all)
      if (first != second && (!written.contains(second) || ByOrder()(first, second)) &&
          mayOverlap(*first, *second))
        addPair(model, first, second);
  }
}

std::optional<isl::map> sharedBytes(const Model &model, const Reference &a, const Reference &b) {
  std::optional<isl::map> first = bytesOf(model, a), second = bytesOf(model, b);
  return first && second ? std::optional(coincides(*first, *second)) : std::nullopt;
}

} // namespace lw
