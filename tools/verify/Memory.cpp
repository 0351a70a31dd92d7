#include "tools/verify/Memory.h"
#include "ir/Path.h"

#include <algorithm>
#include <climits>

namespace lw::verification {
namespace {

bool isViewed(const Variable *variable) {
  return std::ranges::count(variable->path, Selector::View, &Selector::kind) > 0;
}

/// The elements that the declaration of a pointer or array alone leads to, or else the object.
const Variable &declaredElements(const Function &function, const Variable &object) {
  auto first = std::ranges::find(function.variables, &object, &Variable::root);
  return first != function.variables.end() && first->path.back().kind == Selector::Index ? *first
                                                                                         : object;
}

/// Only the elements that the driver made are compared, so there must be no others.
void noteWrite(Part &part) {
  if (std::ranges::count(part.children, Part::Contained, &Part::kind))
    throw NoDriver("it changes the length of '" + part.name + "'");
  part.isWritten = part.number != nullptr;
}

bool boundsLoops(const Model &model, const Variable *size) {
  return std::ranges::any_of(
             model.statements,
             [&](auto &statement) { return involves(statement.instances, size); }) ||
         std::ranges::any_of(model.dataTests,
                             [&](const Node *test) { return mentions(test->expr, size); }) ||
         std::ranges::any_of(model.derivedSizes, [&](auto &derived) {
           return mentions(derived->definition, size) && boundsLoops(model, derived.get());
         });
}

} // namespace

std::vector<const Part *> Part::dimensions() const {
  std::vector<const Part *> found = parent ? parent->dimensions() : std::vector<const Part *>();
  if (isElements())
    found.push_back(this);
  return found;
}

std::string Part::text(const std::vector<std::string> &subscripts) const {
  if (!parent)
    return object->text();
  std::string around = step.before + parent->text(subscripts) + step.after;
  return isElements() ? around + "[" + subscripts[dimensions().size() - 1] + "]" : around;
}

Memory::Memory(const Function &function, std::string_view otherText) : function(function) {
  const Signature &signature = *function.signature;
  if (!signature.obstacle.empty())
    throw NoDriver(signature.obstacle);
  if (function.body->children.empty())
    throw NoDriver("it does nothing that is modelled");
  try {
    withinBudget(
        function.span,
        [&] { sketch = std::make_unique<Sketch>(function, function.body->children); },
        HarnessBudget);
  } catch (const Refusal &refusal) {
    throw NoDriver(refusal.finding.message);
  }
  for (const Signature::Parameter &parameter : signature.parameters) {
    parameters.push_back(addRoot(*parameter.variable));
    places[parameter.variable]->parameter = &parameter;
  }

  VariableSet mentioned;
  walkExprs(model().region.nodes, [&](const ExprPtr &e) {
    mentioned.insert(e->variable);
    divides |=
        e->op == Op::Div && e->type.isReal() && anyNode(e->operands[1], [&](const Expr &part) {
          return part.variable &&
                 (part.variable->isArray() || model().usage.assigned.contains(part.variable));
        });
  });
  mentioned.erase(nullptr);
  std::vector<const Variable *> used(mentioned.begin(), mentioned.end());
  // A cast matters only where nothing else tells what the elements are, and a `size()` goes with
  // the elements.
  std::ranges::stable_sort(used, {}, [](auto *v) { return isQuery(*v) ? 2 : int(isViewed(v)); });
  for (const Variable *variable : used)
    add(*variable);
  for (const Variable *size : model().sizes)
    if (!size->definition)
      addSize(size);
  addSizesBesideData();
  addUnseenUses();
  for (const Reference &reference : model().references) {
    if (reference.writes && fills(reference.variable()) && reference.variable()->reachable)
      noteWrite(*places[reference.variable()]);
    indexesByData |= !reference.affine() || reference.openEnded;
  }
  // Parts may be added meanwhile.
  for (size_t id = 0; id < parts.size(); ++id) // NOLINT(modernize-loop-convert)
    for (const ExprPtr &extent : {parts[id].step.value, parts[id].step.hint})
      walk(extent, [&](const ExprPtr &e) {
        if (e->variable && e->variable->kind == Variable::Scalar)
          addSize(e->variable);
      });

  std::ranges::stable_sort(sizes, {},
                           [](const Size &size) { return size.part ? size.part->id : INT_MAX; });

  addNeighbours(otherText);
  markFollowers();

  if (signature.result) {
    returned.type = *signature.result;
    result = &addPart(
        {.name = returned.name, .object = &returned, .number = &returned, .isWritten = true},
        nullptr);
  }
  if (std::ranges::none_of(parts, [](const Part &part) { return part.isWritten; }))
    throw NoDriver("it has no output that a caller could see, as far as it is modelled");
}

Part &Memory::addPart(Part part, Part *parent) {
  part.id = int(parts.size());
  part.parent = parent;
  Part &added = parts.emplace_back(std::move(part));
  if (parent)
    parent->children.push_back(&added);
  return added;
}

Part *Memory::addRoot(const Variable &object) {
  return places[&object] = &addPart({.name = object.name,
                                     .object = &object,
                                     .number = object.kind == Variable::Scalar ? &object : nullptr},
                                    nullptr);
}

/// Null for what is the function's own, or constant.
Part *Memory::add(const Variable &variable) {
  const Variable &object = *variable.object();
  if (!fills(&object)) {
    if (object.declaration || object.implicit || object.declarator.empty() ||
        (object.isReadOnly &&
         !std::ranges::count(variable.path, Selector::Follow, &Selector::kind)))
      return nullptr;
    if (object.isReadOnly)
      throw NoDriver("the constant '" + object.name + "' decides where its data lies");
    globals.push_back(addRoot(object));
  }
  Part *part = places[&object];
  Part next{.kind = Part::Declared};
  for (const Selector &step : variable.path) {
    next.name = variableAt(function, &object,
                           std::span(variable.path).first(&step - variable.path.data() + 1))
                    ->name;
    auto elements = std::ranges::find_if(part->children, &Part::isElements);
    if (step.kind == Selector::View) {
      if (!step.name.starts_with(" as "))
        throw NoDriver("'" + part->name + "' is a reference or an iterator that it is handed");
      if (elements != part->children.end() && (*elements)->step.before != step.before)
        return nullptr;
      next.step = step;
    } else if (step.kind == Selector::Follow) {
      next.kind = step.sized ? Part::Contained : Part::Pointed;
    } else if (step.kind == Selector::Member) {
      auto known = std::ranges::find_if(
          part->children, [&](Part *child) { return sameSelector(child->step, step); });
      part = known != part->children.end()
                 ? *known
                 : &addPart({.kind = Part::Member, .name = next.name, .step = step}, part);
    } else {
      if (step.sizedAtRunTime)
        throw NoDriver("an extent of '" + part->name + "' is not modelled");
      if (step.kind == Selector::Query)
        next.kind = Part::Contained;
      next.name = part->name;
      next.step.bytes = step.bytes;
      part = elements != part->children.end() ? *elements : &addPart(next, part);
      if (step.kind == Selector::Index) {
        part->step.value = step.value;
        part->step.hint = step.hint ? step.hint : part->step.hint;
      }
      next = {.kind = Part::Declared};
    }
  }
  if (isQuery(variable))
    part->length = &variable;
  else if (variable.kind != Variable::Object)
    part->number = &variable;
  return places[&variable] = part;
}

/// The model has no use for the `n` of `i < n` in a loop that it cannot count, or for that of a
/// subscript that is not affine.
void Memory::addSizesBesideData() {
  auto addIn = [&](const ExprPtr &root) {
    walk(root, [&](const ExprPtr &e) {
      if (e->op == Op::Access && fills(e->variable) && e->variable->kind == Variable::Scalar &&
          !e->type.isReal())
        addSize(e->variable);
    });
  };
  for (const Statement &statement : model().statements)
    if (statement.node->kind == Node::Loop) {
      addIn(statement.node->start);
      addIn(statement.node->expr);
    }
  for (const Reference &reference : model().references)
    if (!reference.affine())
      addIn(reference.expr);
}

/// What `memset` or a library does to an array is compared too, but only if it holds numbers.
void Memory::addUnseenUses() {
  VariableSet unseen;
  for (const Gap &gap : function.gaps)
    if (gap.object && (gap.kind == Gap::Changes || gap.kind == Gap::Touches))
      unseen.insert(gap.object);
  VariableSet objects = unseen;
  for (const Part *parameter : parameters)
    objects.insert(parameter->object);
  for (const Variable *object : objects)
    if ((!fills(object) || places[object]->children.empty()) &&
        !std::ranges::count(sizes, object, &Size::end))
      add(declaredElements(function, *object));
  for (Part &part : parts) {
    part.isUsedUnseen = unseen.contains(part.root().object);
    part.isWritten |= part.isUsedUnseen && part.number && part.number->reachable;
    if (part.isUsedUnseen && part.children.empty() && !part.number && !part.length &&
        !std::ranges::count(sizes, part.object, &Size::end))
      throw NoDriver("what it does with '" + part.root().name + "' is not modelled");
  }
}

/// They get no memory of their own: only what lies within blocks that are there anyway is added.
void Memory::addNeighbours(std::string_view otherText) {
  for (const Variable *number : function.signature->neighbours) {
    const Variable *object = number->object();
    auto lastHop = std::find_if(number->path.rbegin(), number->path.rend(),
                                [](auto &step) { return step.kind == Selector::Follow; });
    const Part *reached = fills(object) ? places[object] : nullptr;
    for (auto step = number->path.begin(); reached && step != lastHop.base(); ++step) {
      auto next = std::ranges::find_if(reached->children, [&](const Part *child) {
        return step->kind == Selector::Member ? sameSelector(child->step, *step)
                                              : child->isElements();
      });
      reached = next == reached->children.end()  ? nullptr
                : step->kind == Selector::Follow ? reached
                                                 : *next;
    }
    if (lastHop != number->path.rend()
            ? !reached
            : !fills(object) && otherText.find(object->name) == std::string_view::npos)
      continue;
    size_t known = parts.size();
    add(*number);
    for (; known < parts.size(); ++known)
      parts[known].isNeighbour = true;
  }
}

void Memory::markFollowers() {
  auto isSize = [&](const Expr &e) {
    return e.variable && std::ranges::count(sizes, e.variable, &Size::variable) > 0;
  };
  auto markIn = [&](const ExprPtr &test) {
    if (isComparison(test->op) && anyNode(test, isSize))
      walk(test, [&](const ExprPtr &e) {
        if (fills(e->variable) && e->variable->kind == Variable::Scalar)
          places[e->variable]->followsSizes = true;
      });
  };
  walk(model().region.nodes,
       [&](const Node &node) { walk(node.kind == Node::Loop ? nullptr : node.expr, markIn); });
  for (Part &part : parts)
    part.followsSizes |= part.isNeighbour && part.kind == Part::Member;
  for (Size &size : sizes)
    size.boundsLoops |= size.part && size.part->followsSizes;
}

void Memory::addSize(const Variable *variable) {
  if (std::ranges::count(sizes, variable, &Size::variable))
    return;
  Size size{.variable = variable, .boundsLoops = boundsLoops(model(), variable)};
  for (const Part *start : parameters)
    for (const Part *end : parameters)
      if (variable->isDistance && !start->children.empty() && end->children.empty() &&
          (variable->name == end->name + " - " + start->name ||
           variable->name == start->name + " - " + end->name)) {
        size.start = start->object;
        size.end = end->object;
        size.isNegated = variable->name.starts_with(start->name + " - ");
      }
  if (Part *part = size.end ? nullptr : add(*variable)) {
    part->holdsSize = true;
    size.part = part;
  }
  if (!size.part && !size.end)
    throw NoDriver("its loops depend on '" + variable->name + "', which a caller cannot set");
  sizes.push_back(size);
}

std::vector<const Part *> Memory::dimensionsOf(const Variable *variable) const {
  return fills(variable) ? places.at(variable)->dimensions() : std::vector<const Part *>();
}

} // namespace lw::verification
