#include "codegen/Rows.h"
#include "codegen/Footprint.h"
#include "codegen/IslExprs.h"
#include "codegen/LoopGenerator.h"
#include "ir/Path.h"

#include <algorithm>

namespace lw {
namespace {

Variables countersFor(VariablePool &pool, size_t count) {
  Variables counters;
  while (counters.size() < count)
    counters.push_back(pool.scalar("row"));
  return counters;
}

isl::set touched(const Model &model, const Variable *array, const Variables &counters,
                 const std::function<bool(const Reference &)> &test) {
  std::vector<isl::id> names;
  std::ranges::transform(counters, std::back_inserter(names), idOf);
  return touchedRecords(model, array, names, test);
}

isl::set allTouched(const Model &model, const Variable *array, const Variables &counters,
                    const std::string &purpose) {
  isl::set all = touched(model, array, counters, [](auto &) { return true; });
  if (!isBounded(all.unbind_params(tuple("row", counters))))
    throw unbounded(model, array, purpose);
  return all;
}

/// Whether subscript number `at` is into a container that has a `size()`.
bool isSized(const Variable &array, size_t at) {
  auto index = std::ranges::find_if(
      array.path, [&](auto &step) { return step.kind == Selector::Index && at-- == 0; });
  return index != array.path.begin() && index[-1].sized;
}

} // namespace

bool hasRows(const Variable *variable) {
  return variable->isArray() && layoutOf(*variable).rowRank > 0;
}

RowBox boxOf(const Model &model, const Variable *array, size_t rank, const std::string &purpose) {
  VariablePool pool;
  Variables counters = countersFor(pool, rank);
  isl::set all = allTouched(model, array, counters, purpose);
  RowBox box{without(all, counters).coalesce()};
  for (const Variable *counter : counters) {
    auto [lowest, highest] = boundsOf(named(counter), all, counters);
    box.lows.push_back(lowest);
    box.extents.push_back(highest.sub(lowest).add_constant(1));
  }
  return box;
}

Lines scanRows(const Model &model, const Variable *array, bool owned, const std::string &purpose,
               HostArithmetic &arithmetic, Printer &printer,
               const std::function<Lines(const RowText &)> &body) {
  VariablePool pool;
  size_t rank = layoutOf(*array).rowRank;
  Variables counters = countersFor(pool, rank);
  isl::set known = model.assumed(), rows = allTouched(model, array, counters, purpose);
  auto picksRow = [&](const Reference &reference) {
    return !reference.condition &&
           std::all_of(reference.subscripts.begin(), reference.subscripts.begin() + rank,
                       [](auto &each) { return each.has_value(); });
  };
  bool sure = rows.is_subset(touched(model, array, counters, picksRow));
  bool whole = !owned && isSized(*array, rank) &&
               std::ranges::any_of(model.references, [&](const Reference &reference) {
                 return sameRecords(*reference.variable(), *array) &&
                        (!reference.subscripts[rank] || reference.openEnded);
               });
  std::vector<ExprPtr> arguments;
  std::ranges::transform(counters, std::back_inserter(arguments), indexOf);
  arguments.push_back(conditionOf(
      touched(model, array, counters, [](auto &reference) { return reference.writes; }), rows));
  bool proven = true;
  if (!whole) {
    Footprint columns = footprintOf(model, array, false, purpose, counters);
    arguments.push_back(exprOf(columns.first[0], rows));
    arguments.push_back(exprOf(columns.last[0].add_constant(1), rows));
    proven = columns.proven;
  }
  if (owned ? !sure || !proven : !sure && !(rank == 1 && isSized(*array, 0)))
    throw unknown(model.region.span(), "data decides how much of '" + array->name +
                                           "' is used, so not all of it need exist, and " +
                                           purpose);

  auto slotForRow = [&](const Substitution &values) {
    Code slot{.kind = Code::Slot};
    for (const ExprPtr &argument : arguments)
      slot.arguments.push_back(substituteIndices(argument, values));
    return Codes{slot};
  };
  printer.slot = [&](const Code &slot) {
    std::vector<std::string> texts;
    for (const ExprPtr &argument : slot.arguments)
      texts.push_back(printer.expr(argument));
    RowText row{{texts.begin(), texts.begin() + rank}};
    row.pointer = pointerText(*array, row.subscripts);
    row.written = texts[rank];
    row.first = whole ? "0" : texts[rank + 1];
    row.end = whole ? textOf(*array, row.subscripts) + ".size()" : texts[rank + 2];
    if (sure)
      return body(row);
    return braced("if ((__SIZE_TYPE__)(" + texts[0] + ") < " + array->text() + ".size())",
                  body(row));
  };
  Nests nests;
  return printer.statements(
      mapExprs(generateScan({rows, counters, known}, nests, slotForRow),
               [&](const ExprPtr &index) { return arithmetic.narrow(index, known); }));
}

} // namespace lw
