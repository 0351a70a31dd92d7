#include "polyhedral/Model.h"
#include "ir/Path.h"

#include <algorithm>

namespace lw {

bool Reference::affine() const {
  return std::ranges::all_of(subscripts, [](auto &subscript) { return subscript.has_value(); });
}

const isl::map &Reference::elements() const {
  if (knownElements)
    return *knownElements;
  isl::map own = pattern.set_range_tuple(idOf(variable()));
  size_t first = own.range_tuple_dim() - constants.size();
  for (size_t at = 0; at < constants.size(); ++at)
    if (constants[at])
      own = withValue(own, int(first + at), *constants[at]);
  return knownElements.emplace(own);
}

isl::set Model::declaredRowsHold() const {
  isl::set sizes = everything();
  for (const isl::set &overrun : rowOverruns)
    sizes = remembered::difference(sizes, overrun);
  return sizes;
}

bool differInConstant(const Reference &a, const Reference &b) {
  for (size_t at = 0; at < a.constants.size(); ++at)
    if (a.constants[at] && b.constants[at] && *a.constants[at] != *b.constants[at])
      return true;
  return false;
}

isl::set Model::assumed() const {
  std::vector<isl::set> parts{context};
  std::ranges::transform(assumptions, std::back_inserter(parts), &Assumption::holds);
  for (size_t at = 0; at < parts.size(); ++at) {
    if (at < conjunctions.size() && conjunctions[at].last.get() == parts[at].get())
      continue;
    conjunctions.erase(conjunctions.begin() + at, conjunctions.end());
    isl::set all = at ? conjunctions.back().all.intersect(parts[at]) : parts[at];
    conjunctions.push_back({parts[at], all.coalesce()});
  }
  return conjunctions[assumptions.size()].all;
}

isl::set Model::sizesOf(const isl::set &instances) const {
  return without(instances, {usage.counters.begin(), usage.counters.end()});
}

Variables countersOf(const Nodes &loops) {
  Variables counters;
  for (const Node *loop : loops)
    counters.push_back(loop->variable);
  return counters;
}

isl::multi_id instanceTuple(const Nodes &loops) {
  std::vector<isl::id> counters;
  for (const Node *loop : loops)
    counters.push_back(idOf(loop->variable));
  return tuple(instanceName(), counters);
}

isl::id instanceName() {
  return plainId("S");
}

size_t sharedDepth(const Nodes &a, const Nodes &b) {
  return std::ranges::mismatch(a, b).in1 - a.begin();
}

isl::pw_aff progressOf(const Node *loop) {
  return loop->step > 0 ? named(loop->variable) : named(loop->variable).neg();
}

isl::map progressOf(const Statement &statement, size_t depth) {
  std::vector<isl::pw_aff> progress;
  progress.reserve(depth);
  for (size_t level = 0; level < depth; ++level)
    progress.push_back(progressOf(statement.loops[level]));
  return image(statement.tuple, progress);
}

isl::map sameIterations(const Statement &source, const Statement &sink, size_t depth) {
  return coincides(progressOf(source, depth), progressOf(sink, depth));
}

std::vector<isl::pw_aff> originalTime(const Model &model, const Node *node) {
  std::vector<isl::pw_aff> time{constant(model.positions.at(node))};
  for (const Node *at = node->parent; model.positions.contains(at); at = at->parent)
    if (at->kind == Node::Loop)
      time.insert(time.begin(), {constant(model.positions.at(at)), progressOf(at)});
  time.resize(2 * model.depth + 1, constant(0));
  return time;
}

std::vector<isl::pw_aff> originalTime(const Model &model, const Node *node, const Nodes &loops) {
  std::vector<isl::pw_aff> time = originalTime(model, node);
  // A loop's test comes first in each of its iterations.
  if (!loops.empty() && loops.back() == node)
    time[2 * loops.size() - 1] = progressOf(node);
  return time;
}

std::vector<isl::pw_aff> originalTime(const Model &model, const Statement &statement) {
  return originalTime(model, statement.node, statement.loops);
}

const Variable *anchorOf(const Function &function, const Variable &variable) {
  size_t length = 0;
  bool indirect = false;
  for (size_t at = 0; at < variable.path.size() && variable.path[at].kind != Selector::Index;
       ++at) {
    const Selector &step = variable.path[at];
    indirect |= step.kind == Selector::Follow;
    if (step.kind == Selector::Fixed && (indirect || step.value->op != Op::Integer))
      length = at + 1;
  }
  return length ? variableAt(function, variable.root, std::span(variable.path).first(length))
                : nullptr;
}

DependenceKind kindOf(bool sourceWrites, bool sinkWrites) {
  return !sourceWrites ? DependenceKind::Anti
         : sinkWrites  ? DependenceKind::Output
                       : DependenceKind::Flow;
}

const char *nameOf(DependenceKind kind) {
  return kind == DependenceKind::Flow ? "flow" : kind == DependenceKind::Anti ? "anti" : "output";
}

} // namespace lw
