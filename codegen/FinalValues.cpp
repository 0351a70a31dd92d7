#include "codegen/FinalValues.h"
#include "polyhedral/IslExprs.h"

#include <algorithm>

namespace lw {
namespace {

/// For each time that the loop is entered: that time, and then the value at which it stops.
isl::set exitsOf(const Model &model, const Node &loop) {
  const LoopDomain &domain = model.loops.at(&loop);
  Bounds range = boundsOf(named(loop.variable), domain.iterations, {loop.variable});
  isl::pw_aff stop = (loop.step > 0 ? range.highest : range.lowest).add_constant(loop.step);
  std::vector<isl::pw_aff> point = originalTime(model, &loop);
  point.push_back(stop.union_add(domain.start.subtract_domain(stop.domain())));
  Variables outer;
  for (const Node *around = loop.parent; around; around = around->parent)
    if (model.loops.contains(around))
      outer.push_back(around->variable);
  isl::multi_id entry = tuple("entry", outer);
  return domain.entries.unbind_params(entry).apply(image(entry, point));
}

Codes finalCounterValues(const Model &model, HostArithmetic &arithmetic) {
  Codes result;
  isl::set known = model.assumed();
  for (const Variable *counter : model.usage.counters) {
    if (model.region.deadAfter(counter))
      continue;
    std::optional<isl::set> exits;
    walk(model.region.nodes, [&](const Node &loop) {
      if (loop.kind != Node::Loop || loop.variable != counter)
        return;
      if (std::ranges::any_of(model.dataTests, [&](auto *test) { return encloses(test, &loop); }))
        throw unknown(loop.span, "'" + counter->name +
                                     "' may be read after the nest, and its last " +
                                     "value depends on data; declare it in its loop's header");
      exits = exits ? exits->unite(exitsOf(model, loop)) : exitsOf(model, loop);
    });
    isl::pw_aff last =
        exits->intersect_params(known).lexmax_pw_multi_aff().at(int(exits->tuple_dim()) - 1);
    isl::set reached = last.domain().intersect(known);
    append(result,
           onlyIf(arithmetic.narrow(conditionOf(reached, known), known),
                  {assign(access(counter),
                          arithmetic.narrowTo(counter->type, exprOf(last, known), reached))}));
  }
  return result;
}

} // namespace

Lines finalValues(const Model &model, HostArithmetic &arithmetic, Printer &printer) {
  const Resolution &resolution = *model.region.resolution;
  Lines counters = printer.statements(finalCounterValues(model, arithmetic)), kept, stores;
  // Every value is in terms of what the variables held on entry.
  bool together = resolution.finals.size() + resolution.swaps.size() > 1;
  for (auto &[variable, value] : resolution.finals) {
    if (!value)
      throw unknown(model.region.span(), "'" + variable->name +
                                             "' may be read after the nest, and " +
                                             "where it ends up does not follow from the sizes");
    std::string text = printer.expr(value);
    if (variable->isIterator || variable->root)
      text = joined({"(__typeof__(", variable->text(), "))(", text, ")"}, "");
    if (together) {
      std::string name = printer.names.fresh(variable->name + "_last");
      kept.push_back(joined({"__typeof__(", variable->text(), ") ", name, " = ", text, ";"}, ""));
      text = name;
    }
    stores.push_back(variable->text() + " = " + text + ";");
  }
  Lines lines = kept;
  append(lines, counters);
  for (auto &[first, second, test] : resolution.swaps)
    append(lines, {"if (" + printer.expr(test) + ")",
                   "  " + first->text() + ".swap(" + second->text() + ");"});
  append(lines, stores);
  return kept.empty() ? lines : braced("", lines);
}

} // namespace lw
