#include "transforms/planner/Group.h"
#include "polyhedral/Legality.h"
#include "polyhedral/Solver.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace lw {

Group::Group(const Planning &planning)
    : context(&planning), members(planning.original.units.size()) {
  std::iota(members.begin(), members.end(), 0);
  const Model &model = planning.model;
  const Plan &plan = planning.original;
  std::vector<int> unitOf = unitsOfStatements(model, plan);
  // A statement may lie in loops inside its unit.
  auto toUnit = [&](int index) {
    const Statement &statement = model.statements[index];
    std::vector<isl::pw_aff> counters;
    for (const Node *loop : plan.units[unitOf[index]].loops)
      counters.push_back(named(loop->variable));
    return image(statement.tuple, counters);
  };
  using Key = std::tuple<Identity<isl::map>, size_t, size_t, bool>;
  std::map<Key, std::optional<isl::map>> betweenUnits;
  std::set<std::tuple<Identity<isl::map>, int, int>> seen;
  for (const Dependence &dependence : planning.constraints.dependences) {
    int source = model.references[dependence.source].statement;
    int sink = model.references[dependence.sink].statement;
    int from = unitOf[source], to = unitOf[sink];
    if (!seen.emplace(dependence.pairs, from, to).second)
      continue;
    Key key(dependence.pairs, plan.units[from].loops.size(), plan.units[to].loops.size(),
            from == to);
    const std::optional<isl::map> &pairs = recall(betweenUnits, key, [&] {
      isl::id name = instanceName();
      isl::map own = dependence.pairs.apply_domain(toUnit(source).set_range_tuple(name))
                         .apply_range(toUnit(sink).set_range_tuple(name));
      if (from == to)
        own = own.subtract(own.domain().identity());
      return own.is_empty() ? std::nullopt : std::optional(remembered::shared(own));
    });
    if (pairs)
      if (auto [at, fresh] = edges.emplace(std::pair(from, to), *pairs); !fresh)
        at->second = remembered::unionOf(at->second, *pairs);
  }
}

isl::map Group::imageOf(int unit, const std::vector<isl::pw_aff> &values) const {
  return image(instanceTuple(context->original.units[unit].loops), values);
}

Nodes Group::freeLoops(int unit) const {
  Nodes loops = context->original.units[unit].loops;
  std::erase_if(loops, [&](const Node *source) {
    return std::ranges::any_of(outer, [&](const PlanNode &loop) {
      return loop.header().tileLevel == 0 &&
             involves(loop.header().values.at(unit), source->variable);
    });
  });
  return loops;
}

int Group::heaviest() const {
  return *std::ranges::max_element(members, {}, [&](int unit) {
    Nodes loops = freeLoops(unit);
    return std::tuple(workOf(unit), loops.size(), context->cost.referencesOf(unit).size());
  });
}

int Group::lanes() const {
  int bytes = 1;
  for (int unit : units())
    bytes = std::max(bytes, planning().cost.elementBytes(unit));
  return planning().target.vectorBytes / bytes;
}

double Group::work() const {
  double total = 0;
  for (int unit : members)
    total += workOf(unit);
  return total;
}

double Group::workOf(int unit) const {
  double instances = context->cost.work(unit, {});
  for (const Node *loop : freeLoops(unit))
    instances *= trips(unit, loop);
  return instances;
}

double Group::trips(int unit, const Node *loop) const {
  auto found = shortened.find({unit, loop});
  return std::min(context->cost.trips(loop), found == shortened.end() ? INFINITY : found->second);
}

double Group::footprint() const {
  std::map<const Variable *, double, ByOrder> arrays;
  for (int unit : members)
    for (int index : context->cost.referencesOf(unit)) {
      const Variable *variable = context->model.references[index].variable();
      if (context->cost.privateValueOf(index))
        continue;
      double bytes = variable->type.bytes();
      for (const Node *loop : freeLoops(unit))
        bytes *=
            context->cost.stride(index, loop) == CostModel::Stride::None ? 1 : trips(unit, loop);
      arrays[variable] = std::max(arrays[variable], bytes);
    }
  return std::transform_reduce(arrays.begin(), arrays.end(), 0.0, std::plus(),
                               [](auto &array) { return array.second; });
}

const std::vector<Group::Tie> &Group::ties() const {
  if (knownTies)
    return *knownTies;
  std::vector<Tie> result;
  for (const PrivateValue &value : context->constraints.privates) {
    Tie tie{unitsUsing(context->model, context->original, value), {}};
    if (!std::ranges::includes(members, tie.units) || hasScratch(&value))
      continue;
    for (const Node *loop : freeLoops(tie.units.front()))
      if (std::ranges::count(value.loops, loop))
        tie.loops.push_back(loop);
    bool withinInstance = tie.units.size() == 1 && tie.loops == freeLoops(tie.units.front());
    auto tiled = [&](const Node *source) {
      return std::ranges::any_of(outer, [&](const PlanNode &loop) {
        return loop.header().tileLevel > 0 &&
               involves(loop.header().values.at(tie.units.front()), source->variable);
      });
    };
    bool expandable = expand && !value.variable->isArray() && std::ranges::all_of(tie.loops, tiled);
    if (!tie.loops.empty() && !withinInstance && !expandable)
      result.push_back(tie);
  }
  return knownTies.emplace(std::move(result));
}

bool Group::keepsTies(const LoopChoice &choice, int unit) const {
  const Node *own = choice.at(unit);
  for (const Tie &tie : ties())
    if (std::ranges::count(tie.units, unit) &&
        (!std::ranges::count(tie.loops, own) || std::ranges::any_of(tie.units, [&](int other) {
          return choice.contains(other) && choice.at(other) != own;
        })))
      return false;
  return true;
}

Group Group::only(std::vector<int> units) const {
  spend(edges.size() / 8);
  Group part = *this;
  part.members = std::move(units);
  part.forget();
  std::ranges::sort(part.members);
  std::erase_if(part.edges, [&](auto &edge) {
    return !std::ranges::binary_search(part.members, edge.first.first) ||
           !std::ranges::binary_search(part.members, edge.first.second);
  });
  return part;
}

std::vector<Group> Group::distribute(const JoinTest &join) const {
  std::map<int, std::set<int>> reaches;
  for (auto &[ends, pairs] : edges)
    reaches[ends.first].insert(ends.second);
  for (const Tie &tie : ties())
    for (int unit : tie.units)
      reaches[unit].insert(tie.units.begin(), tie.units.end());
  for (int via : members)
    for (int unit : members)
      if (unit != via && reaches[unit].contains(via))
        reaches[unit].insert(reaches[via].begin(), reaches[via].end());

  std::vector<Group> parts;
  for (std::vector<int> left = members; !left.empty();) {
    int first = *std::ranges::find_if(left, [&](int unit) {
      return std::ranges::none_of(left, [&](int other) {
        return reaches[other].contains(unit) && !reaches[unit].contains(other);
      });
    });
    std::vector<int> component;
    std::erase_if(left, [&](int unit) {
      bool belongs = unit == first || reaches[unit].contains(first);
      if (belongs)
        component.push_back(unit);
      return belongs;
    });
    Group part = only(component);
    if (!parts.empty()) {
      std::ranges::copy(parts.back().members, std::back_inserter(component));
      if (Group both = only(component); join(parts.back(), part, both)) {
        parts.back() = both;
        continue;
      }
    }
    parts.push_back(part);
  }
  return parts;
}

Group::Order Group::orderOf(std::pair<int, int> edge, const Node *from, const Node *to) const {
  auto found = edges.find(edge);
  if (found == edges.end())
    return Order::Same;
  auto placeOf = [&](int unit, const Node *loop) {
    const Nodes &loops = context->original.units[unit].loops;
    return std::ranges::find(loops, loop) - loops.begin();
  };
  const isl::map &pairs = found->second;
  return recall(*orders,
                {pairs, placeOf(edge.first, from), placeOf(edge.second, to), from->step > 0}, [&] {
                  isl::map source = imageOf(edge.first, {named(from->variable)});
                  isl::map sink = imageOf(edge.second, {named(to->variable)});
                  isl::map up = precedes(source, sink), down = follows(source, sink);
                  return !pairs.is_disjoint(from->step > 0 ? down : up)  ? Order::Mixed
                         : pairs.is_disjoint(from->step > 0 ? up : down) ? Order::Same
                                                                         : Order::Forward;
                });
}

/// Whether the unit's counter in `choice` agrees with those of the other units there.
bool Group::fits(const LoopChoice &choice, int unit, bool parallel) const {
  const Node *own = choice.at(unit);
  if (!keepsTies(choice, unit))
    return false;
  auto liesIn = [&](int member, const Node *loop) {
    return std::ranges::count(context->original.units[member].loops, loop) > 0;
  };
  Order worst = parallel ? Order::Same : Order::Forward;
  return std::ranges::all_of(choice, [&](auto &entry) {
    auto [other, theirs] = entry;
    if (parallel ? own != theirs && (liesIn(other, own) || liesIn(unit, theirs))
                 : (own->step > 0) != (theirs->step > 0))
      return false;
    return orderOf({unit, other}, own, theirs) <= worst &&
           orderOf({other, unit}, theirs, own) <= worst;
  });
}

std::optional<LoopChoice> Group::complete(int lead, const Node *loop, bool parallel,
                                          const std::vector<LoopChoice> &taken) const {
  std::vector<int> order = members;
  std::ranges::stable_partition(order, [&](int unit) { return unit == lead; });
  LoopChoice choice;
  int steps = 0;
  std::function<bool(size_t)> extend = [&](size_t at) {
    if (at == order.size())
      return true;
    int unit = order[at];
    // A counter that is fixed already can still say where in a sequential loop the unit runs.
    Nodes options = unit == lead ? Nodes{loop}
                    : parallel   ? freeLoops(unit)
                                 : context->original.units[unit].loops;
    std::erase_if(options, [&](const Node *option) {
      return std::ranges::any_of(taken, [&](auto &other) { return other.at(unit) == option; });
    });
    std::ranges::stable_sort(options, std::greater(), [&](const Node *option) {
      return std::pair(option == loop, option->variable->name == loop->variable->name);
    });
    for (const Node *option : options) {
      choice[unit] = option;
      if (++steps < MaxSearchSteps && fits(choice, unit, parallel) && extend(at + 1))
        return true;
    }
    choice.erase(unit);
    return false;
  };
  return extend(0) ? std::optional(choice) : std::nullopt;
}

std::vector<LoopChoice> Group::parallelLoops() const {
  if (knownParallel)
    return *knownParallel;
  std::vector<LoopChoice> found;
  int lead = heaviest();
  for (const Node *loop : freeLoops(lead))
    if (std::optional<LoopChoice> choice = complete(lead, loop, true, found))
      found.push_back(*choice);
  return knownParallel.emplace(found);
}

std::vector<LoopChoice> Group::sequentialLoops() const {
  std::vector<LoopChoice> found;
  std::vector<int> leads = members;
  std::ranges::stable_partition(leads, [lead = heaviest()](int unit) { return unit == lead; });
  for (size_t at = 0; at < leads.size() && found.empty(); ++at)
    for (const Node *loop : freeLoops(leads[at]))
      if (std::optional<LoopChoice> choice = complete(leads[at], loop, false, {}))
        found.push_back(*choice);
  return found;
}

bool Group::parallelWhenInnermost(int unit, const Node *loop) const {
  const Nodes &loops = context->original.units[unit].loops;
  std::vector<isl::pw_aff> others;
  for (const Node *other : loops)
    if (other != loop)
      others.push_back(named(other->variable));
  // A recurrence may pass through the other statements of the body before it comes back.
  std::vector<int> reached{unit};
  for (size_t at = 0; at < reached.size(); ++at)
    for (int next : members) {
      auto found = edges.find({reached[at], next});
      if (found == edges.end() || context->original.units[next].loops != loops ||
          (next != unit && std::ranges::count(reached, next)) ||
          remembered::isDisjoint(found->second,
                                 coincides(imageOf(reached[at], others), imageOf(next, others))))
        continue;
      if (next == unit)
        return false;
      reached.push_back(next);
    }
  return true;
}

PlanNode Group::header(const LoopChoice &choice, PlanNode::Role role) const {
  const Node *lead = choice.at(heaviest());
  PlanNode loop = loopNode(lead->variable->name, {});
  for (auto &[unit, source] : choice)
    loop.header().values.emplace(unit, named(source->variable));
  loop.header().origin = lead;
  loop.header().role = role;
  loop.header().stride = std::abs(lead->step);
  loop.header().falling = role == PlanNode::Sequential && lead->step < 0;
  return loop;
}

Group Group::withinAll(const PlanNode &loop) const {
  Group inner = *this;
  inner.outer.push_back(loop);
  inner.forget();
  return inner;
}

Group Group::inside(const PlanNode &loop) const {
  Group inner = withinAll(loop);
  if (loop.role() != PlanNode::Sequential)
    return inner;
  for (auto &[unit, value] : loop.header().points)
    for (const Node *source : context->original.units[unit].loops)
      if (isCounter(value, source->variable))
        inner.shortened[{unit, source}] = double(loop.header().stride);
  std::map<int, isl::map> times;
  for (int unit : members)
    times.emplace(unit, imageOf(unit, {loop.header().values.at(unit)}));
  for (auto &[ends, pairs] : inner.edges)
    pairs = remembered::intersection(pairs, coincides(times.at(ends.first), times.at(ends.second)));
  std::erase_if(inner.edges, [](auto &edge) { return remembered::isEmpty(edge.second); });
  return inner;
}

void Group::split(int unit, const Node *loop) {
  Plan &plan = context->original;
  const PlanNode by = outer.back();
  std::vector<int> parts = splitUnit(plan, unit, loop->variable, by, context->model.assumed());
  if (parts.size() < 2) {
    if (!parts.empty() && plan.units.back().part->side == Unit::Part::Within)
      shortened[{unit, loop}] = by.header().points.empty() ? 1 : double(by.header().stride);
    return;
  }
  for (int part : parts) {
    for (PlanNode &header : outer)
      adoptPart(plan.units, header, part);
    for (const Node *own : plan.units[unit].loops)
      shortened[{part, own}] = trips(unit, own);
    if (plan.units[part].part->side == Unit::Part::Within)
      shortened[{part, loop}] = by.header().points.empty() ? 1 : double(by.header().stride);
  }
  auto renamed = [&](int end) { return end == unit ? parts : std::vector{end}; };
  auto instancesOf = [&](int part) {
    return plan.units[part].instances.unbind_params(instanceTuple(plan.units[part].loops));
  };
  for (auto &[ends, whole] : std::exchange(edges, {}))
    for (int from : renamed(ends.first))
      for (int to : renamed(ends.second)) {
        isl::map pairs = whole;
        if (ends.first == unit)
          pairs = pairs.intersect_domain(instancesOf(from));
        if (ends.second == unit)
          pairs = pairs.intersect_range(instancesOf(to));
        if (pairs.get() == whole.get() || !pairs.is_empty())
          edges.emplace(std::pair(from, to), pairs);
      }
  std::erase(members, unit);
  members.insert(members.end(), parts.begin(), parts.end());
  forget();
}

bool Group::allows(const PlanNode &nest) const {
  const Model &model = context->model;
  Plan piece{context->original.units, {.children = {around(outer, {nest})}}};
  adoptParts(piece.units, piece.root);
  if (findViolation(model, context->constraints.dependences, piece, piece.root))
    return false;
  std::vector<PlanPath> paths = pathsOf(piece);
  return std::ranges::all_of(context->constraints.privates, [&](const PrivateValue &value) {
    return !std::ranges::includes(members, unitsUsing(model, piece, value)) ||
           place(model, piece, paths, value, false);
  });
}

PlanNode because(PlanNode node, std::string reason) {
  node.reason = std::move(reason);
  return node;
}

} // namespace lw
