#include "polyhedral/Plan.h"

#include <algorithm>
#include <cstring>
#include <numeric>

namespace lw {
namespace {

/// One that a step can spell, and that no loop around it has.
std::string counterName(const Node *loop, const Nodes &outer) {
  std::string name = loop->variable->name;
  auto namesakes =
      std::ranges::count(outer, name, [](auto *other) { return other->variable->name; });
  std::ranges::replace_if(name, [](char c) { return std::strchr(" @.:,();->[]*", c); }, '_');
  return name + (namesakes ? "_" + std::to_string(namesakes + 1) : "");
}

struct OriginalOrder {
  const Model &model;
  const NodeTest &open, &alone;
  bool takesAllApart;
  size_t longestRun = SIZE_MAX;
  Plan plan;

  /// A test on data stays whole with all that it controls.
  bool isSplit(const Node *node) const {
    if (node->kind == Node::Statement || model.dataTests.contains(node))
      return false;
    if (node->kind == Node::Loop)
      return open(node);
    return (alone(node) && !node->indivisible) || takesAllApart ||
           std::ranges::any_of(node->children, [&](auto *n) { return isSplit(n); });
  }

  /// Statements are numbered in the order of the text, so those of siblings follow each other.
  std::vector<int> statementsIn(const Nodes &siblings) const {
    const Node *last = siblings.back();
    while (!last->children.empty())
      last = last->children.back();
    auto positionOf = [&](const Statement &statement) {
      return model.positions.at(statement.node);
    };
    auto begin = std::ranges::lower_bound(model.statements, model.positions.at(siblings.front()),
                                          {}, positionOf);
    auto end = std::ranges::upper_bound(model.statements, model.positions.at(last), {}, positionOf);
    std::vector<int> indices(end - begin);
    std::iota(indices.begin(), indices.end(), int(begin - model.statements.begin()));
    return indices;
  }

  static bool hasLoop(const Node *node) {
    return node->kind == Node::Loop || std::ranges::any_of(node->children, hasLoop);
  }

  void addUnit(const Nodes &nodes, const Nodes &loops, PlanNode &parent) {
    Unit unit{nodes, loops, model.reach.at(nodes.front())};
    unit.statements = statementsIn(nodes);
    if (unit.statements.empty())
      return;
    unit.name = model.statements[unit.statements.front()].name;
    parent.children.push_back(leafNode(int(plan.units.size())));
    plan.units.push_back(unit);
  }

  void add(Nodes siblings, Nodes loops, PlanNode &parent) {
    // An `if` without `else` has an empty block there.
    std::erase_if(siblings, [](auto *n) { return n->kind == Node::Block && n->children.empty(); });
    for (auto at = siblings.begin(), runEnd = at; at != siblings.end();) {
      if (at >= runEnd && !loops.empty()) {
        runEnd = std::find_if(at, siblings.end(), hasLoop);
        if (runEnd != at && statementsIn({at, runEnd}).size() > longestRun) {
          addUnit({at, runEnd}, loops, parent);
          at = runEnd;
          continue;
        }
      }
      const Node *node = *at;
      if (!isSplit(node)) {
        auto end = alone(node) ? at + 1 : std::find_if(at, siblings.end(), [&](auto *n) {
          return isSplit(n) || alone(n);
        });
        addUnit({at, end}, loops, parent);
        at = end;
        continue;
      }
      ++at;
      if (node->kind != Node::Loop) {
        add(node->children, loops, parent);
        continue;
      }
      PlanNode loop = loopNode(node->variable->name, {});
      loop.header().origin = node;
      loop.header().falling = node->step < 0;
      loop.header().stride = std::abs(node->step);
      loops.push_back(node);
      add(node->children, loops, loop);
      loops.pop_back();
      for (int unit : unitsOf(loop)) {
        loop.header().values.emplace(unit, named(node->variable));
        loop.header().names.emplace(unit, LoopName{node, counterName(node, loops)});
      }
      if (!loop.children.empty())
        parent.children.push_back(std::move(loop));
    }
  }
};

} // namespace

isl::pw_aff PlanNode::progress(int ofUnit) const {
  const isl::pw_aff &value = header().values.at(ofUnit);
  return header().falling ? value.neg() : value;
}

const RegisterTiling *PlanNode::tiling() const {
  return std::visit(
      []<class Payload>(const Payload &own) -> const RegisterTiling * {
        if constexpr (std::is_base_of_v<Tiled, Payload>)
          return own.tiling.get();
        return nullptr;
      },
      payload);
}

const LoopName *PlanNode::nameFor(int ofUnit) const {
  return isLoop() && header().names.contains(ofUnit) ? &header().names.at(ofUnit) : nullptr;
}

Plan originalPlan(const Model &model, const NodeTest &open, const NodeTest &alone) {
  OriginalOrder builder{model, open, alone, false};
  builder.add(model.region.nodes, {}, builder.plan.root);
  return builder.plan;
}

Plan finestPlan(const Model &model) {
  return bundledPlan(model, SIZE_MAX);
}

Plan bundledPlan(const Model &model, size_t longest) {
  NodeTest always = [](const Node *) { return true; };
  OriginalOrder builder{model, always, always, true, longest};
  builder.add(model.region.nodes, {}, builder.plan.root);
  return builder.plan;
}

PlanNode leafNode(int unit) {
  return {PlanNode::Leaf{unit}};
}

PlanNode kernelNode(std::vector<PlanNode> contents, bool onHost) {
  return {PlanNode::Kernel{onHost}, std::move(contents)};
}

PlanNode loopNode(const std::string &name, std::map<int, isl::pw_aff> values) {
  // Generated variables sort after the user's, in the order of their making.
  thread_local int made = 1 << 24;
  return {PlanNode::Loop{.variable = std::make_shared<Variable>(
                             Variable{.name = name, .type = IndexType, .order = made++}),
                         .values = std::move(values)}};
}

PlanNode tileLoopOf(const PlanNode &loop, int64_t size) {
  PlanNode tiles = loopNode(loop.header().variable->name + "_tile", {});
  tiles.header().origin = loop.header().origin;
  tiles.header().tileLevel = loop.header().tileLevel + 1;
  tiles.header().falling = loop.header().falling;
  tiles.header().stride = size * loop.header().stride;
  tiles.header().points = loop.header().values;
  tiles.header().names = loop.header().names;
  for (auto &[unit, value] : loop.header().values)
    tiles.header().values.emplace(unit, roundDown(value, tiles.header().stride));
  return tiles;
}

PlanNode around(PlanNode loop, std::vector<PlanNode> contents) {
  loop.children = std::move(contents);
  return loop;
}

PlanNode around(const std::vector<PlanNode> &loops, std::vector<PlanNode> contents) {
  for (auto loop = loops.rbegin(); loop != loops.rend(); ++loop)
    contents = {around(*loop, std::move(contents))};
  return std::move(contents.front());
}

std::vector<int> splitUnit(Plan &plan, int unit, const Variable *counter, const PlanNode &loop,
                           const isl::set &known) {
  isl::pw_aff value = named(counter), low = loop.header().values.at(unit);
  isl::pw_aff high = low.add_constant(loop.header().points.empty() ? 1 : loop.header().stride);
  std::vector<int> parts;
  int side = 0;
  for (const isl::set &where : {value.lt_set(low), within(value, low, high), value.ge_set(high)}) {
    Unit part = plan.units[unit];
    part.name += "." + std::to_string(++side);
    part.part = {unit, counter, loop.header().variable.get(), Unit::Part::Side(side - 1)};
    part.instances = part.instances.intersect(where);
    if (part.instances.is_disjoint(known))
      continue;
    parts.push_back(int(plan.units.size()));
    plan.units.push_back(part);
  }
  return parts;
}

void adoptPart(const std::vector<Unit> &units, PlanNode &loop, int part) {
  int known = part;
  while (!loop.header().values.contains(known))
    known = units[known].part->whole;
  auto inherit = [&](auto &byUnit) {
    if (byUnit.contains(known))
      byUnit.emplace(part, byUnit.at(known));
  };
  inherit(loop.header().values);
  inherit(loop.header().points);
  inherit(loop.header().names);
}

void adoptParts(const std::vector<Unit> &units, PlanNode &root) {
  if (root.isLoop())
    for (int unit : unitsOf(root))
      adoptPart(units, root, unit);
  for (PlanNode &child : root.children)
    adoptParts(units, child);
}

void walk(const PlanNode &root, const std::function<void(const PlanNode &)> &visit) {
  visit(root);
  for (const PlanNode &child : root.children)
    walk(child, visit);
}

std::vector<int> unitsOf(const PlanNode &root) {
  std::vector<int> units;
  walk(root, [&](const PlanNode &node) {
    if (node.is<PlanNode::Leaf>())
      units.push_back(node.unit());
  });
  return units;
}

std::vector<PlanPath> pathsOf(const Plan &plan) {
  std::vector<PlanPath> paths(plan.units.size());
  PlanPath path;
  std::function<void(const PlanNode &)> descend = [&](const PlanNode &node) {
    path.push_back(&node);
    if (node.is<PlanNode::Leaf>()) {
      invariant(paths[node.unit()].empty(), "a plan runs a unit twice");
      paths[node.unit()] = path;
    }
    std::ranges::for_each(node.children, descend);
    path.pop_back();
  };
  descend(plan.root);
  return paths;
}

std::vector<int> unitsOfStatements(const Model &model, const Plan &plan) {
  std::vector<int> units(model.statements.size(), -1);
  for (size_t unit = 0; unit < plan.units.size(); ++unit)
    for (int statement : plan.units[unit].statements)
      if (!plan.units[unit].part)
        units[statement] = int(unit);
  invariant(!std::ranges::count(units, -1), "a plan leaves a statement out");
  return units;
}

bool isCounter(const isl::pw_aff &value, const Variable *counter) {
  return asConstant(value.sub(named(counter))) == 0;
}

} // namespace lw
