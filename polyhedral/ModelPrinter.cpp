#include "polyhedral/ModelPrinter.h"
#include "ir/ExprPrinter.h"
#include "ir/TreePrinter.h"
#include "polyhedral/IslExprs.h"

#include <algorithm>
#include <regex>
#include <sstream>

namespace lw {
namespace {

using Strings = std::vector<std::string>;

/// Without the list of parameters in front.
template <class Object> std::string islText(const Object &object) {
  std::ostringstream out;
  out << object;
  std::string text = out.str();
  text.erase(0, text.find('{'));
  // A set in named form has no tuple in front of its colon.
  return std::regex_replace(text, std::regex(R"(^\{ +: )"), "{ ");
}

std::string textOf(const isl::pw_aff &value) {
  return toString(exprOf(value, everything()));
}

/// With the names of the counters, primed at the sink.
std::string textOf(const Model &model, const Dependence &dependence) {
  isl::map pairs = dependence.pairs;
  for (auto [side, reference] :
       {std::pair(isl_dim_in, dependence.source), {isl_dim_out, dependence.sink}}) {
    const Statement &statement = model.statementOf(model.references[reference]);
    pairs = isl::manage(isl_map_set_tuple_name(pairs.release(), side, statement.name.c_str()));
    for (unsigned at = 0; at < statement.loops.size(); ++at)
      pairs = isl::manage(isl_map_set_dim_name(pairs.release(), side, at,
                                               statement.loops[at]->variable->name.c_str()));
  }
  return joined({nameOf(dependence.kind), dependence.exact ? "" : " (may exist)", " on ",
                 model.references[dependence.source].variable()->name, ": ", islText(pairs)},
                "");
}

std::string namesOf(const Variables &variables) {
  Strings names;
  for (const Variable *variable : variables)
    names.push_back(variable->name);
  return joined(names, ", ");
}

std::string elementOf(const Reference &reference) {
  std::string text = reference.variable()->name;
  for (const std::optional<isl::pw_aff> &subscript : reference.subscripts)
    text += "[" + (subscript ? textOf(*subscript) : "?") + "]";
  return text;
}

const char *nameOf(PlanNode::Role role) {
  switch (role) {
  case PlanNode::Parallel:
    return " parallel";
  case PlanNode::WorkItem:
    return " work-item";
  case PlanNode::Vector:
    return " vector";
  case PlanNode::Combining:
    return " combining";
  case PlanNode::Sequential:
    break;
  }
  return "";
}

class PlanPrinter {
public:
  PlanPrinter(const Model &model, const Plan &plan, Detail detail)
      : model(model), plan(plan), isFull(detail == Detail::Full) {}

  std::string contentsOf(const PlanNode &node, const std::string &indent) const {
    std::string text;
    for (const PlanNode &child : node.children) {
      text += indent + lineOf(child);
      if (isFull && !child.strategies.empty())
        text += "   // " + joined(child.strategies, ", ");
      text += "\n" + contentsOf(child, indent + "  ");
    }
    return text;
  }

private:
  std::string lineOf(const PlanNode &node) const {
    return std::visit([&](const auto &payload) { return describe(payload, node); }, node.payload);
  }

  using Self = const PlanNode &;
  std::string describe(const PlanNode::Sequence &, Self) const { return "sequence"; }
  std::string describe(const PlanNode::Leaf &leaf, Self) const {
    return lineOfUnit(plan.units[leaf.unit]);
  }
  std::string describe(const PlanNode::Loop &, Self loop) const { return lineOfLoop(loop); }
  std::string describe(const PlanNode::Kernel &kernel, Self) const {
    return kernel.onHost ? "host task" : "kernel";
  }
  std::string describe(const PlanNode::Pack &pack, Self) const {
    return "pack " + pack.array->name;
  }
  std::string describe(const PlanNode::PackColumns &, Self) const { return "pack columns"; }
  std::string describe(const PlanNode::PackRows &, Self) const { return "pack rows"; }
  std::string describe(const PlanNode::Registers &, Self) const { return "registers"; }

  std::string lineOfUnit(const Unit &unit) const {
    std::string text;
    for (int statement : unit.statements)
      text += (unit.part ? unit.name : model.statements[statement].name) + ";";
    return text;
  }

  std::string lineOfLoop(const PlanNode &loop) const {
    std::string text = "for " + loop.header().variable->name +
                       (loop.header().falling ? " falling" : "") + nameOf(loop.role()) +
                       (loop.header().strip ? " unrolled" : "");
    return isFull ? text + " = " + valuesOf(loop) : text;
  }

  /// One value if all units agree.
  std::string valuesOf(const PlanNode &loop) const {
    Strings values, labelled;
    for (int unit : unitsOf(loop)) {
      values.push_back(loop.header().points.contains(unit)
                           ? "tile(" + textOf(loop.header().points.at(unit)) + ", " +
                                 std::to_string(loop.header().stride) + ")"
                           : textOf(loop.header().values.at(unit)));
      labelled.push_back(plan.units[unit].name + ": " + values.back());
    }
    bool agree = std::ranges::count(values, values.front()) == std::ssize(values);
    return agree ? values.front() : joined(labelled, ", ");
  }

  const Model &model;
  const Plan &plan;
  bool isFull;
};

} // namespace

std::string toString(const Model &model) {
  std::string text;
  if (!model.sizes.empty())
    text += "sizes: " + namesOf({model.sizes.begin(), model.sizes.end()}) + "\n";
  if (!everything().is_subset(model.context))
    text += "known: " + islText(model.context) + "\n";
  for (const Assumption &assumption : model.assumptions)
    text += "assumed: " + assumption.what + ": " + islText(assumption.holds) + "\n";
  if (!model.context.is_subset(model.declaredRowsHold()))
    text +=
        "assumed: subscripts stay within their rows: " + islText(model.declaredRowsHold()) + "\n";
  for (auto [written, other] : model.overlaps)
    text += "assumed: " + written->name + " and " + other->name + " do not overlap\n";
  for (const Statement &statement : model.statements) {
    text += joined({statement.name, "[", namesOf(countersOf(statement.loops)),
                    "]: ", islText(statement.instances), "\n"},
                   "");
    for (int index : statement.references) {
      const Reference &reference = model.references[index];
      text += joined({reference.condition ? "  may " : "  ", reference.writes ? "write " : "read ",
                      elementOf(reference), "\n"},
                     "");
    }
  }
  return text;
}

std::string toString(const Model &model, const Constraints &constraints) {
  std::string text;
  for (const Dependence &dependence : constraints.dependences)
    text += textOf(model, dependence) + "\n";
  for (const PrivateValue &value : constraints.privates)
    text += joined(
        {"private: ", value.variable->name, "[", namesOf(countersOf(value.loops)), "]\n"}, "");
  for (const Reduction &reduction : constraints.reductions)
    text += joined({"reduction: ", nameOf(reduction.operation), " into ", reduction.variable->name,
                    reduction.obstacle.empty() ? "\n" : ", in order\n"},
                   "");
  return text.empty() ? "none\n" : text;
}

std::string toString(const Model &model, const Plan &plan, Detail detail) {
  return PlanPrinter(model, plan, detail).contentsOf(plan.root, "");
}

std::string toString(const Model &model, const Violation &violation) {
  switch (violation.kind) {
  case Violation::Reversed:
    return "it reverses " + textOf(model, *violation.dependence);
  case Violation::Unordered:
    return "it races on " + textOf(model, *violation.dependence);
  case Violation::StaleCopy:
    return "a copy is out of date across " + textOf(model, *violation.dependence);
  case Violation::NoStorage:
    return "it has no room for " + violation.value->variable->name;
  case Violation::Unsafe:
    break;
  }
  return violation.why.message;
}

} // namespace lw
