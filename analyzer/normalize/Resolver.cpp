#include "analyzer/normalize/Resolver.h"
#include "analyzer/normalize/ClosedForms.h"
#include "ir/IndexAlgebra.h"
#include "ir/Speculation.h"
#include "polyhedral/Solver.h"

#include <algorithm>

namespace lw {
namespace {

/// A chain of variables that each use the last one twice would double at every link.
constexpr size_t MaxClosedFormNodes = 400;
/// In operations, of resolving and copying one node.
constexpr Operations CostOfNode = 20;
/// Each one that chooses a value doubles the pieces of every set that it bounds.
constexpr size_t MaxComparisons = 3;

size_t comparisonsIn(const ExprPtr &value) {
  std::vector<ExprPtr> distinct;
  walk(value, [&](const ExprPtr &e) {
    if (isComparison(e->op) &&
        std::ranges::none_of(distinct, [&](auto &known) { return sameExpr(*known, *e); }))
      distinct.push_back(e);
  });
  return distinct.size();
}

/// Turns a choice among addresses into a test for whether it picks `other`; null if it may pick any
/// but that one and the container's own.
ExprPtr picks(const ExprPtr &value, const std::function<const Variable *(const Expr &)> &holderOf,
              const Variable *own, const Variable *&other) {
  if (value->op == Op::Select) {
    ExprPtr yes = picks(value->operands[1], holderOf, own, other);
    ExprPtr no = picks(value->operands[2], holderOf, own, other);
    return yes && no ? operation(Op::Select, IntType, {value->operands[0], yes, no}) : nullptr;
  }
  const Variable *holder = holderOf(*value);
  if (holder != own && !other)
    other = holder;
  return holder && (holder == own || holder == other) ? integer(holder != own, IntType) : nullptr;
}

} // namespace

Resolver::Resolver(const Region &region, VariableSet integers)
    : region(region), function(*region.function), integers(std::move(integers)) {}

Region Resolver::run() {
  for (;;) {
    settled = true;
    Region result = attempt();
    // Until all writes are known, a loop's motion is not, and a value may only seem lost.
    VariableSet lost = std::exchange(givenUp, {});
    for (const Variable *integer : settled ? lost : VariableSet())
      settled &= !integers.erase(integer);
    if (settled && failure)
      throw Refusal(*failure);
    if (settled)
      return result;
  }
}

Region Resolver::attempt() {
  resolution = std::make_shared<Resolution>(Resolution{.source = region.nodes, .lowered = lowered});
  failure.reset();
  motions.clear();
  targets.clear();
  scratch.clear();
  Node top;
  Values values;
  addNodes(region.nodes, top, values);
  for (const Node *node : top.children)
    const_cast<Node *>(node)->parent = region.nodes.front()->parent;
  resolution->variables = integers;
  resolution->variables.insert(pointers.begin(), pointers.end());
  Region result{&function, top.children, resolution, region.store};

  recordFinals(result, values);
  return result;
}

void Resolver::recordFinals(const Region &result, const Values &values) {
  auto holderOf = [&](const Expr &value) -> const Variable * {
    if (value.op != Op::Address)
      return value.variable;
    std::optional<Place> holder = placeOf(*value.operands[0]).holder();
    return holder ? cellAt(*holder) : nullptr;
  };
  for (auto &[variable, value] : values) {
    if (!resolution->variables.contains(variable) || references.contains(variable) ||
        result.deadAfter(variable))
      continue;
    if (integers.contains(variable) && !value) {
      giveUp(variable);
    } else if (integers.contains(variable)) {
      resolution->finals[variable] = resolve(access(variable), values);
    } else if (!containers.contains(variable)) {
      resolution->finals[variable] = value;
    } else {
      const Variable *other = nullptr;
      ExprPtr test = value ? picks(value, holderOf, variable, other) : nullptr;
      const Variable *back = nullptr;
      if (!test || (other && (!values.contains(other) || !values.at(other) ||
                              !picks(values.at(other), holderOf, other, back) || back != variable)))
        resolution->finals[variable] = nullptr;
      else if (other && ByOrder()(variable, other))
        resolution->swaps.push_back({variable, other, test});
    }
  }
}

void Resolver::giveUp(const Variable *integer) {
  if (!probing && integers.contains(integer))
    givenUp.insert(integer);
}

void Resolver::fail(Span where, const std::string &why) {
  if (!probing && !failure)
    failure = unknown(where.line ? where : current->span, why);
}

void Resolver::noteWrite(const Variable *variable, Values &values) {
  if (!probing) {
    settled &= !written[nullptr].insert(variable).second;
    for (const Node *loop : loops)
      settled &= !written[loop].insert(variable).second;
  }
  // A resolved variable in a closed form stands for its value on entry, which no write changes.
  if (!integers.contains(variable) && !pointers.contains(variable))
    for (auto &[owner, value] : values)
      if (anyNode(value, [&](const Expr &e) {
            return std::ranges::any_of(e.operands, [&](const ExprPtr &operand) {
              return e.op != Op::Address && operand->variable &&
                     (operand->variable == variable || areViews(*operand->variable, *variable));
            });
          }))
        value = nullptr;
}

const Variable *Resolver::cellAt(const Place &place) const {
  Path path = place.path;
  auto subscript = place.subscripts.begin();
  for (Selector &step : path)
    if (step.kind == Selector::Index) {
      if ((*subscript)->op != Op::Integer)
        return nullptr;
      step.kind = Selector::Fixed;
      step.value = integer((*subscript++)->integer);
    }
  return variableAt(function, place.root, path);
}

ExprPtr Resolver::valueOf(const Variable *variable, const Values &values) const {
  if (auto found = values.find(variable); found != values.end())
    return found->second;
  return integers.contains(variable) ? asIndex(access(variable)) : access(variable);
}

/// Whether the model can use the value, and generated code compute it anywhere in the region.
bool Resolver::isClosed(const ExprPtr &value) const {
  auto found = written.find(nullptr);
  auto changes = [&](const Expr &e) {
    return e.variable && found != written.end() && !integers.contains(e.variable) &&
           std::ranges::any_of(found->second, [&](const Variable *target) {
             return target == e.variable || areViews(*target, *e.variable);
           });
  };
  auto isCounter = [&](const Expr &e) {
    return e.variable && std::ranges::count(loops, e.variable, &Node::variable) > 0;
  };
  return value && nodeCount(value) <= MaxClosedFormNodes && !anyNode(value, [&](const Expr &e) {
           return e.type.isReal() || e.op == Op::Unknown || (changes(e) && !isCounter(e)) ||
                  (hazardOf(e) == MayTrap && (e.op == Op::Div || e.op == Op::Rem)) ||
                  (e.op == Op::Access &&
                   std::ranges::any_of(e.operands, [&](const ExprPtr &subscript) {
                     return anyNode(subscript, isCounter);
                   }));
         });
}

std::optional<Place> Resolver::targetOf(const Variable *pointer, const Expr &use,
                                        const Values &values) {
  const ExprPtr &value = values.at(pointer);
  if (value && value->op == Op::Address) {
    Place target = placeOf(*clone(value->operands[0]));
    if (pointer->object()->walked)
      function.variables[target.root->order].walked = true;
    return target;
  }
  fail(use.span, "where '" + pointer->name +
                     "' points here does not follow from the loop counters; " +
                     "a subscript on the original array would");
  return std::nullopt;
}

std::optional<Place> Resolver::locate(const Expr &access, const Values &values) {
  const Variable &variable = *access.variable;
  std::optional<Place> at = Place{variable.object()};
  if (integers.contains(at->root) || pointers.contains(at->root))
    ++uses;
  if (references.contains(at->root) && values.contains(at->root))
    at = targetOf(at->root, access, values);
  auto subscript = access.operands.begin();
  for (auto step = variable.path.begin(); at && step != variable.path.end(); ++step) {
    bool reads = step->kind == Selector::Follow || step->kind == Selector::View ||
                 step->kind == Selector::Query;
    const Variable *cell = reads && !pointers.empty() ? cellAt(*at) : nullptr;
    bool moved = cell && pointers.contains(cell) && values.contains(cell) &&
                 (!values.at(cell) || values.at(cell)->variable != cell);
    uses += moved;
    if (moved)
      at = targetOf(cell, access, values);
    if (!at)
      break;
    if (moved && step->kind != Selector::Follow) {
      bool plain = at->endsInIndex() && at->path.back().after.empty();
      at = plain || step->name == sizeQuery().name ? at->holder() : std::nullopt;
      if (!at) {
        fail(access.span, "'" + cell->name + "' is cast or tested after it has been moved");
        break;
      }
    }
    bool merges = moved && step->kind == Selector::Follow;
    step += merges;
    ExprPtr index = step->kind == Selector::Index ? resolve(*subscript++, values) : nullptr;
    if (step->kind == Selector::Index && !index)
      return std::nullopt;
    if (!merges) {
      at->path.push_back(*step);
      if (index)
        at->subscripts.push_back(index);
    } else if (at->endsInIndex()) {
      at->advance(index);
    } else if (!isLiteral(index, 0)) {
      fail(access.span, "this steps away from an object that is not in an array");
      return std::nullopt;
    }
  }
  return at;
}

ExprPtr Resolver::distance(const Expr &expr, const Values &values) {
  std::optional<Place> to = locate(*expr.operands[0]->operands[0], values);
  std::optional<Place> from = locate(*expr.operands[1]->operands[0], values);
  if (!to || !from)
    return nullptr;
  if (to->endsInIndex() && from->endsInIndex()) {
    ExprPtr offsets = minus(asIndex(std::exchange(to->subscripts.back(), integer(0)), 64),
                            asIndex(std::exchange(from->subscripts.back(), integer(0)), 64));
    ExprPtr end = accessTo(function, *to), start = accessTo(function, *from);
    if (sameExpr(*end, *start))
      return offsets;
    // On trial, a pointer stands for its value in some iteration, which a size would not follow.
    auto moves = [&](const Place &first) {
      return first.holder() && pointers.contains(cellAt(*first.holder()));
    };
    if (probing && (moves(*to) || moves(*from)))
      return nullptr;
    // C subtracts only within one array, so the two starts are a fixed distance apart.
    if (to->subscripts.size() == 1 && from->subscripts.size() == 1) {
      bool backwards = ByOrder()(end->variable->object(), start->variable->object());
      if (backwards)
        std::swap(end, start);
      const Variable *apart = spelledSize(
          function, end->variable->name + " - " + start->variable->name,
          "(" + pointerText(*end->variable) + " - " + pointerText(*start->variable) + ")");
      function.variables[apart->order].isDistance = true;
      return backwards ? minus(offsets, access(apart)) : plus(offsets, access(apart));
    }
  }
  fail(expr.span, "the distance between these pointers is not modelled");
  return nullptr;
}

/// Null if any part is unknown.
bool Resolver::staysInPlace(const Variable &variable) const {
  const Variable *root = variable.object();
  return !integers.contains(root) && !pointers.contains(root) &&
         (pointers.empty() || std::ranges::all_of(variable.path, [](const Selector &step) {
            return step.kind == Selector::Index || step.kind == Selector::Member;
          }));
}

ExprPtr Resolver::resolve(const ExprPtr &expr, const Values &values) {
  if (expr->op == Op::Distance)
    return distance(*expr, values);
  if (expr->op == Op::Address) {
    std::optional<Place> target = locate(*expr->operands[0], values);
    return target ? addressOf(function, *target) : nullptr;
  }
  if (auto found = resolved.find(expr.get()); found != resolved.end())
    return found->second;
  if (expr->op != Op::Access || staysInPlace(*expr->variable)) {
    std::vector<ExprPtr> operands;
    for (const ExprPtr &operand : expr->operands)
      operands.push_back(resolve(operand, values));
    return std::ranges::count(operands, nullptr) ? nullptr : withOperands(*expr, operands);
  }
  std::optional<Place> place = locate(*expr, values);
  if (!place)
    return nullptr;
  const Variable *integer = place->root;
  if (!integers.contains(integer) || !values.contains(integer))
    return accessTo(function, *place, expr->text, expr->span);
  ++uses;
  const ExprPtr &value = values.at(integer);
  if (!value) {
    giveUp(integer);
    return nullptr;
  }
  if (value->op == Op::Cast && value->operands[0]->type == integer->type)
    return clone(value->operands[0]);
  return (wrapping.contains(integer) ? convert : narrowed)(clone(value), integer->type);
}

Node &Resolver::copyInto(Node &parent, const Node &source, const Values &values) {
  spend(CostOfNode + values.size());
  Node &copy = (probing ? scratch : resolution->storage).emplace_back(source);
  copy.original = source.original ? source.original : &source;
  copy.parent = &parent;
  copy.children.clear();
  copy.setup.clear();
  copy.finish.clear();
  parent.children.push_back(&copy);
  if (!probing && !values.empty())
    resolution->valuesAt[&copy] = values;
  current = &source;
  return copy;
}

void Resolver::setPointer(const Node &source, const Variable *cell, Values &values) {
  ExprPtr value = resolve(source.expr->operands[1], values);
  if (!probing && pointers.insert(cell).second)
    settled = false;
  if (source.variable == cell && cell->isReference)
    references.insert(cell);
  if (source.expr->swaps)
    containers.insert(cell);
  if (value) {
    Place target = placeOf(*value->operands[0]);
    if (target.endsInIndex())
      target.subscripts.back() = asIndex(target.subscripts.back(), 64);
    value = addressOf(function, target);
  }
  values[cell] = nodeCount(value) <= MaxClosedFormNodes ? value : nullptr;
}

void Resolver::addStatement(const Node &source, Node &copy, Values &values) {
  const Variable *declared = source.variable, *changed = nullptr;
  if (declared && (integers.contains(declared) || pointers.contains(declared))) {
    values[changed = declared] = nullptr;
    if (!probing)
      resolution->declarations[declared] = source.span;
  }
  if (const ExprPtr &assignment = source.expr) {
    const ExprPtr &target = assignment->operands[0], &stored = assignment->operands[1];
    std::optional<Place> place = declared ? Place{declared} : locate(*target, values);
    if (stored->op == Op::Address) {
      changed = place ? cellAt(*place) : nullptr;
      if (changed)
        setPointer(source, changed, values);
      else
        fail(target->span, "this stores a pointer in an array, so what later accesses reach is not "
                           "modelled");
    } else if (place && integers.contains(place->root)) {
      changed = place->root;
      if (!neverWraps(stored) && wrapping.insert(changed).second)
        settled = false;
      ExprPtr value = resolve(stored, values);
      value = value ? asIndex(value, changed->type.bits) : nullptr;
      values[changed] = isClosed(value) ? value : nullptr;
      if (!values[changed])
        giveUp(changed);
    } else {
      if (place)
        resolved[target.get()] = accessTo(function, *place, target->text, target->span);
      copy.expr = resolve(assignment, values);
      resolved.clear();
      walk(copy.expr, [&](const ExprPtr &e) {
        if (e->op == Op::Assign) {
          giveUp(e->operands[0]->variable);
          noteWrite(e->operands[0]->variable, values);
        }
      });
    }
  }
  // A loop's motion is found without knowing where the pointers from before it point.
  if (targets.try_emplace(&source, changed).first->second != changed)
    fail(source.span, "this changes a pointer or an index through another pointer");
  if (changed || declared)
    noteWrite(changed ? changed : declared, values);
  if (!changed)
    return;

  copy.expr = nullptr;
  copy.variable = nullptr;
  copy.resolved = true;
}

Resolver::Values Resolver::merged(const ExprPtr &test, const Values &yes, const Values &no) const {
  Values result = yes;
  result.insert(no.begin(), no.end());
  for (auto &[variable, value] : result) {
    ExprPtr a = valueOf(variable, yes), b = valueOf(variable, no);
    if (!a || !b || sameExpr(*a, *b))
      value = b ? a : nullptr;
    else
      value = test ? operation(Op::Select, IndexType, {test, a, b}) : nullptr;
    if (nodeCount(value) > MaxClosedFormNodes)
      value = nullptr;
  }
  return result;
}

void Resolver::addIf(const Node &source, Node &copy, Values &values) {
  copy.expr = resolve(source.expr, values);
  Values otherwise = values;
  addNodes({source.children[0]}, copy, values);
  addNodes({source.children[1]}, copy, otherwise);
  values = merged(isClosed(copy.expr) ? copy.expr : nullptr, values, otherwise);
  for (auto &[variable, value] : values)
    if (integers.contains(variable) && value && value->op == Op::Select &&
        value->operands[0] == copy.expr && comparisonsIn(value) > MaxComparisons)
      value = nullptr;
}

void Resolver::addNodes(const Nodes &sources, Node &parent, Values &values) {
  for (const Node *source : sources) {
    if (source->kind == Node::Loop) {
      addLoop(integers.contains(source->variable) ? asWhileLoop(*source) : *source, parent, values);
      continue;
    }
    Node &copy = copyInto(parent, *source, values);
    if (source->kind == Node::Statement)
      addStatement(*source, copy, values);
    else if (source->kind == Node::If)
      addIf(*source, copy, values);
    else
      addNodes(source->children, copy, values);
    // What is left of a header has no text of its own to keep.
    bool left = false;
    walk({&copy}, [&](const Node &node) { left |= node.expr || node.variable; });
    if (copy.inHeader && !left)
      parent.children.pop_back();
  }
}

} // namespace lw
