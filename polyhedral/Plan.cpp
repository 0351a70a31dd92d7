#include "polyhedral/Plan.h"

#include <algorithm>
#include <cstring>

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

  void addUnit(const Nodes &nodes, const Nodes &loops, PlanNode &parent) {
    Unit unit{nodes, loops, model.reach.at(nodes.front())};
    for (size_t at = 0; at < model.statements.size(); ++at)
      if (std::ranges::any_of(nodes,
                              [&](auto *n) { return encloses(n, model.statements[at].node); }))
        unit.statements.push_back(int(at));
    if (unit.statements.empty())
      return;
    unit.name = model.statements[unit.statements.front()].name;
    parent.children.push_back(leafNode(int(plan.units.size())));
    plan.units.push_back(unit);
  }

  void add(Nodes siblings, Nodes loops, PlanNode &parent) {
    // An `if` without `else` has an empty block there.
    std::erase_if(siblings, [](auto *n) { return n->kind == Node::Block && n->children.empty(); });
    for (auto at = siblings.begin(); at != siblings.end();) {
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
      loop.origin = node;
      loop.falling = node->step < 0;
      loop.stride = std::abs(node->step);
      loops.push_back(node);
      add(node->children, loops, loop);
      loops.pop_back();
      for (int unit : unitsOf(loop)) {
        loop.values.emplace(unit, named(node->variable));
        loop.names.emplace(unit, LoopName{node, counterName(node, loops)});
      }
      if (!loop.children.empty())
        parent.children.push_back(std::move(loop));
    }
  }
};

void print(const Model &model, const Plan &plan, const PlanNode &node, const std::string &indent,
           std::string &out) {
  static const char *const kinds[] = {"",          "for",       "",    "kernel", "pack columns",
                                      "pack rows", "registers", "pack"};
  static const char *const roles[] = {"", " parallel", " work-item", " vector", " combining"};
  out += indent + kinds[node.kind];
  if (node.isLoop())
    out += " " + node.variable->name + (node.falling ? " falling" : "") + roles[node.role] +
           (node.strip ? " unrolled" : "");
  if (node.kind == PlanNode::Leaf)
    for (int statement : plan.units[node.unit].statements)
      out += (plan.units[node.unit].part ? plan.units[node.unit].name
                                         : model.statements[statement].name) +
             ";";
  out += "\n";
  for (const PlanNode &child : node.children)
    print(model, plan, child, indent + "  ", out);
}

} // namespace

isl::pw_aff PlanNode::progress(int ofUnit) const {
  return falling ? values.at(ofUnit).neg() : values.at(ofUnit);
}

Plan originalPlan(const Model &model, const NodeTest &open, const NodeTest &alone) {
  OriginalOrder builder{model, open, alone, false};
  builder.add(model.region.nodes, {}, builder.plan.root);
  return builder.plan;
}

Plan finestPlan(const Model &model) {
  NodeTest always = [](const Node *) { return true; };
  OriginalOrder builder{model, always, always, true};
  builder.add(model.region.nodes, {}, builder.plan.root);
  return builder.plan;
}

PlanNode leafNode(int unit) {
  return {.kind = PlanNode::Leaf, .unit = unit};
}

PlanNode loopNode(const std::string &name, std::map<int, isl::pw_aff> values) {
  // Generated variables sort after the user's, in the order of their making.
  thread_local int made = 1 << 24;
  return {.kind = PlanNode::Loop,
          .variable = std::make_shared<Variable>(
              Variable{.name = name, .type = IndexType, .order = made++}),
          .values = std::move(values)};
}

PlanNode tileLoopOf(const PlanNode &loop, int64_t size) {
  PlanNode tiles = loopNode(loop.variable->name + "_tile", {});
  tiles.origin = loop.origin;
  tiles.tileLevel = loop.tileLevel + 1;
  tiles.falling = loop.falling;
  tiles.stride = size * loop.stride;
  tiles.points = loop.values;
  tiles.names = loop.names;
  for (auto &[unit, value] : loop.values)
    tiles.values.emplace(unit, roundDown(value, tiles.stride));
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
  isl::pw_aff value = named(counter), low = loop.values.at(unit);
  isl::pw_aff high = low.add_constant(loop.points.empty() ? 1 : loop.stride);
  std::vector<int> parts;
  int side = 0;
  for (const isl::set &where : {value.lt_set(low), within(value, low, high), value.ge_set(high)}) {
    Unit part = plan.units[unit];
    part.name += "." + std::to_string(++side);
    part.part = {unit, counter, loop.variable.get()};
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
  while (!loop.values.contains(known))
    known = units[known].part->whole;
  auto inherit = [&](auto &byUnit) {
    if (byUnit.contains(known))
      byUnit.emplace(part, byUnit.at(known));
  };
  inherit(loop.values);
  inherit(loop.points);
  inherit(loop.names);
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
    if (node.kind == PlanNode::Leaf)
      units.push_back(node.unit);
  });
  return units;
}

std::vector<PlanPath> pathsOf(const Plan &plan) {
  std::vector<PlanPath> paths(plan.units.size());
  PlanPath path;
  std::function<void(const PlanNode &)> descend = [&](const PlanNode &node) {
    path.push_back(&node);
    if (node.kind == PlanNode::Leaf) {
      invariant(paths[node.unit].empty(), "a plan runs a unit twice");
      paths[node.unit] = path;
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

std::string toString(const Model &model, const Plan &plan) {
  std::string out;
  for (const PlanNode &child : plan.root.children)
    print(model, plan, child, "", out);
  return out;
}

} // namespace lw
