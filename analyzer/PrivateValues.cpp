#include "analyzer/Dataflow.h"
#include "analyzer/DependenceAnalysis.h"
#include "ir/MathFunctions.h"
#include "ir/Path.h"

#include <algorithm>

namespace lw {
namespace {

/// Each thread or work-item gets a copy on its stack.
constexpr int64_t MaxPrivateArrayBytes = 4096;

/// Those of one variable.
using Dependences = std::vector<std::reference_wrapper<const Dependence>>;

isl::map sameIterations(const Model &model, const Dependence &dependence, size_t depth) {
  return sameIterations(model.statementOf(model.references[dependence.source]),
                        model.statementOf(model.references[dependence.sink]), depth);
}

/// Whether code can give each iteration a variable of its own in place of this one.
bool canBeCopied(const Model &model, const Variable &variable) {
  if (std::ranges::any_of(model.views, [&](const Overlap &pair) {
        return pair.written == &variable || pair.other == &variable;
      }))
    return false;
  if (model.usage.declared.contains(&variable))
    return true;
  int64_t bytes = variable.type.bytes();
  for (const ExprPtr &extent : variable.extents) {
    if (!extent || extent->op != Op::Integer)
      return false;
    bytes *= extent->integer;
    if (bytes > MaxPrivateArrayBytes)
      return false;
  }
  return isDirect(variable) && variable.path.size() == variable.extents.size();
}

/// The writes that a read may see, if the text alone shows that one of them, in a block around the
/// read, always comes first. That is so for most temporaries, and spares the exact analysis.
std::optional<std::vector<int>> writesSeenBy(const Model &model, int read,
                                             const std::vector<int> &references) {
  const Reference &own = model.references[read];
  const Statement &user = model.statementOf(own);
  auto covers = [&](int at) {
    const Reference &write = model.references[at];
    const Node &node = *model.statementOf(write).node;
    return write.writes && write.statement < own.statement && encloses(node.parent, user.node) &&
           sameExpr(*write.expr, *own.expr) &&
           std::ranges::all_of(own.expr->operands, [](auto &e) { return e->op == Op::Integer; });
  };
  auto cover = std::find_if(references.rbegin(), references.rend(), covers);
  if (cover == references.rend())
    return std::nullopt;
  size_t depth = model.statementOf(model.references[*cover]).loops.size();
  std::vector<int> seen;
  std::copy_if(cover.base() - 1, references.end(), std::back_inserter(seen), [&](int at) {
    const Reference &write = model.references[at];
    return write.writes && (write.statement < own.statement ||
                            sharedDepth(model.statementOf(write).loops, user.loops) > depth);
  });
  return seen;
}

/// Groups a variable's references by the values that pass between them, and keeps the groups that
/// no value enters from outside the region.
std::vector<PrivateValue> privateValuesOf(const Model &model, const Variable *variable,
                                          const Dependences &all, Renaming renaming,
                                          bool mayCopyIn) {
  std::vector<int> references;
  for (int at = 0; at < int(model.references.size()); ++at)
    if (model.references[at].variable() == variable)
      references.push_back(at);
  const Nodes &declaredIn = model.shapes.at(variable).declaredIn;
  bool local = model.usage.declared.contains(variable);
  if (variable->isArray() && local) {
    // Where pointers trade places, the loops around the declaration exist once for each phase.
    std::vector<PrivateValue> copies;
    for (int reference : references) {
      Nodes loops = model.statementOf(model.references[reference]).loops;
      loops.resize(declaredIn.size());
      if (copies.empty() || copies.back().loops != loops)
        copies.push_back({variable, {}, loops});
      copies.back().references.push_back(reference);
    }
    return copies;
  }
  if (variable->isArray())
    renaming = Renaming::No;

  Dataflow dataflow(model);
  std::vector<Dependence> flows;
  std::map<int, int> group;
  for (int reference : references)
    group[reference] = renaming == Renaming::Yes ? reference : references.front();
  auto join = [&](int a, int b) {
    for (int from = group[a], to = group[b]; auto &[reference, leader] : group)
      leader = leader == from ? to : leader;
  };
  // The other reads may see a value from another iteration, or from before the region.
  std::set<int> doubtful;
  for (int read : references) {
    if (model.references[read].writes)
      continue;
    std::optional<std::vector<int>> writes = writesSeenBy(model, read, references);
    if (!writes)
      doubtful.insert(read);
    for (int write : writes.value_or(std::vector<int>()))
      join(write, read);
  }
  auto seesEntry = [&](int reference) {
    return !local && doubtful.contains(reference) && dataflow.seesEntryValue(reference);
  };
  std::optional<isl::set> writtenAt;
  if (mayCopyIn && !variable->isArray() && !variable->root && !model.region.function->lenient &&
      std::ranges::any_of(references, seesEntry)) {
    writtenAt = nothing();
    for (int at : references)
      if (model.references[at].writes)
        writtenAt = writtenAt->unite(model.sizesOf(model.references[at].instances)).coalesce();
    if (writtenAt->is_empty() || std::ranges::any_of(references, [&](int at) {
          return seesEntry(at) && !dataflow.sizesWithEntryValue(at).is_disjoint(*writtenAt);
        }))
      writtenAt.reset();
  }
  for (int reference : writtenAt ? references : std::vector<int>())
    join(reference, references.front());
  if (renaming == Renaming::No && !writtenAt && std::ranges::any_of(references, seesEntry))
    return {};
  for (const Dependence &candidate : all) {
    if (candidate.kind != DependenceKind::Flow || !doubtful.contains(candidate.sink))
      continue;
    Dependence dependence = candidate;
    dependence.pairs = dataflow.direct(dependence);
    if (dependence.pairs.is_empty())
      continue;
    join(dependence.source, dependence.sink);
    flows.push_back(dependence);
  }
  // The read and the write of `x += y` are one piece of text, and so one variable.
  for (int a : references)
    for (int b : references)
      if (model.references[a].expr == model.references[b].expr)
        join(a, b);

  std::map<int, PrivateValue> values;
  for (int reference : references) {
    const Nodes &loops = model.statementOf(model.references[reference]).loops;
    PrivateValue &value =
        values.try_emplace(group[reference], PrivateValue{variable, {}, loops, writtenAt})
            .first->second;
    value.references.push_back(reference);
    value.loops.resize(sharedDepth(value.loops, loops));
  }
  for (const Dependence &dependence : flows) {
    Nodes &loops = values.at(group[dependence.sink]).loops;
    while (!dependence.pairs.is_subset(sameIterations(model, dependence, loops.size())))
      loops.pop_back();
  }
  std::vector<PrivateValue> result;
  for (auto &[leader, value] : values)
    if (writtenAt ? !value.loops.empty() : std::ranges::none_of(value.references, seesEntry))
      result.push_back(value);
  return result;
}

/// Nothing if data decides which write is the last.
std::optional<std::vector<LastWrite>> lastWritesOf(const Model &model, const Variable *scalar,
                                                   const Dependences &all) {
  Dataflow dataflow(model);
  std::vector<int> writes;
  std::optional<isl::set> times;
  for (int at = 0; at < int(model.references.size()); ++at) {
    const Reference &reference = model.references[at];
    if (reference.variable() != scalar || !reference.writes)
      continue;
    if (reference.openEnded)
      return std::nullopt;
    writes.push_back(at);
    isl::set own = reference.elements().domain().apply(dataflow.timeOf(at));
    times = times ? times->unite(own) : own;
  }
  isl::set end = times->intersect_params(model.assumed()).lexmax();
  std::vector<LastWrite> result;
  for (int at : writes) {
    isl::set last = end.apply(dataflow.timeOf(at).reverse()).coalesce();
    if (last.is_empty())
      continue;
    if (!model.references[at].exact())
      return std::nullopt;
    LastWrite &write = result.emplace_back(
        LastWrite{at, last.bind(model.statementOf(model.references[at]).tuple)});
    for (const Dependence &dependence : all)
      if (dependence.kind == DependenceKind::Output && dependence.sink == at)
        write.earlier.push_back(
            {dependence.kind, dependence.source, at, dependence.pairs.intersect_range(last)});
  }
  return result;
}

void addPrivateValues(const Model &model, const Variable *variable, const Dependences &all,
                      Renaming renaming, bool mayCopyIn, Constraints &result) {
  if (!canBeCopied(model, *variable))
    return;
  bool dead = model.region.deadAfter(variable);
  if (!dead && (variable->root || all.empty()))
    return;
  std::vector<PrivateValue> values = privateValuesOf(model, variable, all, renaming, mayCopyIn);
  if (!dead) {
    size_t covered = 0;
    for (const PrivateValue &value : values)
      covered += value.references.size();
    if (covered != size_t(std::ranges::count(model.references, variable, &Reference::variable)) ||
        std::ranges::all_of(values, [](auto &value) { return value.loops.empty(); }))
      return;
    std::optional<std::vector<LastWrite>> last = lastWritesOf(model, variable, all);
    if (!last)
      return;
    result.lastWrites.insert(result.lastWrites.end(), last->begin(), last->end());
  }
  result.privates.insert(result.privates.end(), values.begin(), values.end());
}

} // namespace

Constraints constraintsOf(const Model &model, const std::vector<Dependence> &all, Renaming renaming,
                          bool onlyDead) {
  Constraints result{.ordersErrors = errorsOf(model.region.nodes) == EitherError};
  std::map<const Variable *, Dependences> bySource;
  for (const Dependence &dependence : all)
    bySource[model.references[dependence.source].variable()].emplace_back(dependence);
  for (const auto &[variable, shape] : model.shapes)
    if ((model.usage.assigned.contains(variable) || model.usage.declared.contains(variable)) &&
        (!onlyDead || model.region.deadAfter(variable)))
      addPrivateValues(model, variable, bySource[variable], renaming, !onlyDead, result);
  std::vector<const PrivateValue *> valueOf(model.references.size());
  for (const PrivateValue &value : result.privates)
    for (int reference : value.references)
      valueOf[reference] = &value;
  std::map<std::pair<Identity<isl::map>, Nodes>, std::optional<isl::map>> narrowed;
  for (const Dependence &dependence : all) {
    const PrivateValue *value = valueOf[dependence.source];
    if (value != valueOf[dependence.sink])
      continue;
    if (!value) {
      result.dependences.push_back(dependence);
      continue;
    }
    const std::optional<isl::map> &pairs =
        recall(narrowed, {dependence.pairs, value->loops}, [&]() -> std::optional<isl::map> {
          isl::map own = remembered::intersection(
              dependence.pairs, sameIterations(model, dependence, value->loops.size()));
          return remembered::isEmpty(own) ? std::nullopt : std::optional(own);
        });
    if (pairs)
      result.dependences.emplace_back(dependence).pairs = *pairs;
  }
  return result;
}

} // namespace lw
