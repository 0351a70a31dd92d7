#include "codegen/kernels/Transfers.h"
#include "codegen/Extremes.h"
#include "ir/IndexAlgebra.h"
#include "ir/Path.h"
#include "polyhedral/IslExprs.h"

#include <algorithm>

namespace lw {
namespace {

/// A longer formula for a range would cost the reader more than it saves the device.
constexpr size_t MaxRangeNodes = 60;

/// Whether its elements are numbers that lie in one block, in the order of their subscripts, and
/// one formula can tell which of them are used.
bool isPlainArray(const Model &model, const Buffer &buffer) {
  return buffer.host && buffer.host->isArray() && buffer.box.lows.empty() &&
         !layoutOf(*buffer.host).inRecord && model.shapes.at(buffer.host).declaredIn.empty() &&
         partsOfAccesses(model, buffer.host).size() == 1 &&
         std::ranges::none_of(model.shapes, [&](auto &entry) {
           return entry.first != buffer.host && sameRecords(*entry.first, *buffer.host);
         });
}

/// From the first of the elements to the last, or else the whole buffer.
ElementRange spanOf(const Model &model, const Buffer &buffer, const isl::set &elements,
                    const isl::set &known) {
  ElementRange whole{buffer.first, buffer.count};
  if (!isBounded(elements))
    return whole;
  isl::set nonEmpty = elements.params().coalesce(), where = known.intersect(nonEmpty);
  auto flat = [&](const isl::pw_multi_aff &element) {
    std::vector<ExprPtr> subscripts(element.size());
    for (size_t at = 0; at < subscripts.size(); ++at)
      subscripts[at] = exprOf(element.at(int(at)).coalesce(), where);
    return flatIndex(model.shapes.at(buffer.host), subscripts);
  };
  ExprPtr first = flat(elements.lexmin_pw_multi_aff()), any = conditionOf(nonEmpty, known);
  ExprPtr count = plus(minus(flat(elements.lexmax_pw_multi_aff()), first), 1);
  return nodeCount(count) + nodeCount(any) > MaxRangeNodes
             ? whole
             : ElementRange{orZero(any, first), orZero(any, count)};
}

/// The elements whose first `rank` subscripts lie within their rows.
isl::set withinRows(const Model &model, const Variable *array, size_t rank) {
  const Shape &shape = model.shapes.at(array);
  std::vector<isl::id> names = coordinates(rank);
  isl::set box = everything();
  for (size_t at = 1; at < names.size(); ++at)
    box = box.intersect(within(named(names[at]), constant(0), *shape.extents[at]));
  return box.unbind_params(tuple(idOf(array), names));
}

/// All of `rows` from the first of the elements to the last.
isl::set stretchOf(const isl::set &elements, const isl::set &rows) {
  isl::map self = rows.identity(), notAfter = precedes(self, self).unite(self);
  return rows.intersect(elements.lexmin().apply(notAfter))
      .intersect(elements.lexmax().apply(notAfter.reverse()));
}

/// The records of which every byte is surely written, in named form.
isl::set filledRecords(const Model &model, const Variable *array,
                       const std::vector<isl::id> &names) {
  isl::set filled = everything();
  int64_t bytes = 0;
  for (auto &[part, shape] : model.shapes)
    if (sameRecords(*part, *array)) {
      bytes += part->type.bytes();
      filled = filled.intersect(touchedRecords(model, array, names, [&](const Reference &each) {
        return each.variable() == part && each.writes && each.exact();
      }));
    }
  ElementLayout layout = layoutOf(*array);
  return !layout.inRecord || bytes == layout.recordBytes ? filled : nothing();
}

isl::set readBeforeWritten(const Model &model, const Constraints &constraints, int read) {
  isl::map exposed = model.references[read].elements();
  for (const Dependence &flow : constraints.dependences)
    if (flow.kind == DependenceKind::Flow && flow.sink == read && flow.exact &&
        model.references[flow.source].exact() && model.references[read].affine())
      exposed = exposed.intersect_domain(exposed.domain().subtract(flow.pairs.range()));
  return exposed.range();
}

} // namespace

std::optional<ElementRange> rangeToSend(const Model &model, const Constraints &constraints,
                                        const Buffer &buffer) {
  ElementRange whole{buffer.first, buffer.count};
  if (!buffer.isWritten || !isPlainArray(model, buffer))
    return whole;
  isl::set known = model.assumed().intersect(model.declaredRowsHold());
  isl::set rows = withinRows(model, buffer.host, model.shapes.at(buffer.host).extents.size());
  isl::set needed = rows.subtract(rows), written = needed, surelyWritten = needed;
  auto add = [&](isl::set &to, const isl::set &more) {
    to = to.unite(more.intersect_params(known)).coalesce();
  };
  for (int at = 0; at < int(model.references.size()); ++at) {
    const Reference &reference = model.references[at];
    if (reference.variable() != buffer.host)
      continue;
    if (!reference.affine() || reference.openEnded || reference.instances.involves_locals())
      return whole;
    add(reference.writes ? written : needed, reference.writes
                                                 ? reference.elements().range()
                                                 : readBeforeWritten(model, constraints, at));
    if (reference.writes && reference.exact())
      add(surelyWritten, reference.elements().range());
  }
  if (!written.unite(needed).is_subset(rows))
    return whole;
  if (buffer.returned)
    add(needed, stretchOf(written, rows).subtract(surelyWritten));
  return needed.is_empty() ? std::nullopt : std::optional(spanOf(model, buffer, needed, known));
}

ExprPtr gapCondition(const Model &model, const Buffer &buffer) {
  const Variable *array = buffer.host;
  ExprPtr always = integer(1, IntType);
  if (!array->isArray() || !model.shapes.at(array).declaredIn.empty() ||
      partsOfAccesses(model, array).size() > 1 ||
      std::ranges::any_of(model.references, [&](const Reference &each) {
        return each.writes && sameRecords(*each.variable(), *array) &&
               (!each.affine() || each.openEnded || each.instances.involves_locals());
      }))
    return always;
  ElementLayout layout = layoutOf(*array);
  std::vector<isl::id> names = coordinates(recordDimensions(model, array));
  isl::set known = model.assumed().intersect(model.declaredRowsHold());
  isl::set filled = filledRecords(model, array, names);
  // A written row comes back from the first record that is touched to the last.
  if (!buffer.box.lows.empty()) {
    isl::set touched = touchedRecords(model, array, names, [](auto &) { return true; });
    bool isDense = layout.recordRank == layout.rowRank + 1 &&
                   simpleHull(touched).intersect(known).is_subset(filled);
    return isDense ? nullptr : always;
  }

  isl::multi_id record = tuple(idOf(array), names);
  isl::set rows = withinRows(model, array, names.size());
  isl::set written = touchedRecords(model, array, names, [](auto &each) { return each.writes; })
                         .intersect(known)
                         .unbind_params(record);
  if (!written.is_subset(rows))
    return always;
  isl::set sizes =
      stretchOf(written, rows).subtract(filled.unbind_params(record)).params().coalesce();
  if (sizes.is_empty())
    return nullptr;
  ExprPtr condition = conditionOf(sizes, known.intersect(written.params()));
  return nodeCount(condition) > MaxRangeNodes ? always : condition;
}

ElementRange rangeTouched(const Model &model, const Plan &plan, const Scope &scope,
                          const Buffer &buffer) {
  std::optional<isl::set> touched;
  for (auto &[unit, instances] : scope.units)
    for (int index : isPlainArray(model, buffer) ? plan.units[unit].statements : std::vector<int>())
      for (const Statement &statement = model.statements[index]; int at : statement.references)
        if (const Reference &reference = model.references[at];
            reference.variable() == buffer.host) {
          isl::set own =
              without(
                  reference.elements().bind_domain(statement.tuple).intersect_params(instances.set),
                  countersOf(statement.loops))
                  .intersect_params(scope.known);
          touched = touched ? touched->unite(own).coalesce() : own;
        }
  return touched && !touched->is_empty() ? spanOf(model, buffer, *touched, scope.known)
                                         : ElementRange{buffer.first, buffer.count};
}

} // namespace lw
