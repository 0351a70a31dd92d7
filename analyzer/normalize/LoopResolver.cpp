#include "analyzer/normalize/ClosedForms.h"
#include "analyzer/normalize/Resolver.h"
#include "ir/IndexAlgebra.h"
#include "ir/Speculation.h"

#include <algorithm>
#include <numeric>

namespace lw {
namespace {

/// The body is copied once for each arrangement of the pointers that trade places in it.
constexpr size_t MaxPeriod = 4;

/// For what is computed where the original may not get to it. A load with no place in the text is
/// not one that the original is sure to make. Index arithmetic cannot overflow.
ExprPtr speculative(const ExprPtr &expr) {
  return replaceParts(expr, [](const ExprPtr &e) -> ExprPtr {
    Hazards hazard = hazardOf(*e);
    if (e->op != Op::Access &&
        (hazard == NoHazard || (hazard == Overflows && e->type == IndexType)))
      return nullptr;
    auto copy = std::make_shared<Expr>(*e);
    copy->span = {};
    copy->speculative = hazard != NoHazard;
    if (copy->speculative)
      std::ranges::transform(copy->operands, copy->operands.begin(), speculative);
    return copy;
  });
}

/// The test of a loop that `endsByWrapping`, for its implicit counter, which goes on to -1.
ExprPtr stoppingAtZero(const Node &loop) {
  ExprPtr counter = access(loop.variable), test = loop.expr,
          natural = binary(Op::Ge, counter, integer(0));
  while (test->op == Op::Cast)
    test = test->operands[0];
  int bits = loop.follows->type.bits;
  if (test->op == Op::Ne && bits == 64)
    return natural;
  return binary(Op::And, natural,
                test->op == Op::Ne ? binary(Op::Lt, counter, integer((int64_t(1) << bits) - 1))
                                   : test);
}

ExprPtr inPhase(const ExprPtr &count, size_t period, size_t phase) {
  return binary(Op::Eq, binary(Op::Rem, count, integer(int64_t(period))), integer(int64_t(phase)));
}

} // namespace

bool Resolver::changesIn(const Node &loop, const ExprPtr &expr) {
  const VariableSet &changed = written[&loop];
  return anyNode(expr, [&](const Expr &e) {
    if (e.op == Op::Unknown)
      return true;
    return e.variable &&
           (e.variable == loop.variable || changed.contains(e.variable) ||
            std::ranges::any_of(changed, [&](const Variable *cell) {
              return pointers.contains(cell) && cell->object() == e.variable->root &&
                     samePath(cell->path,
                              std::span(e.variable->path)
                                  .first(std::min(cell->path.size(), e.variable->path.size())));
            }));
  });
}

const Resolver::Motion &Resolver::motionOf(const Node &loop) {
  if (auto found = motions.find(&loop); found != motions.end())
    return found->second;
  Motion motion;
  Values after;
  if (std::ranges::any_of(written[&loop],
                          [&](auto *v) { return integers.contains(v) || pointers.contains(v); })) {
    bool wasProbing = std::exchange(probing, true);
    loops.push_back(&loop);
    Node unused;
    addNodes(loop.children, unused, after);
    loops.pop_back();
    probing = wasProbing;
  }
  std::map<const Variable *, const Variable *> takesFrom;
  for (auto &[variable, value] : after) {
    if (value && integers.contains(variable)) {
      if (ExprPtr step = minus(value, asIndex(access(variable))); !changesIn(loop, step))
        motion.steps[variable] = speculative(step);
    } else if (value && value->op == Op::Address && !references.contains(variable)) {
      Place target = placeOf(*value->operands[0]);
      ExprPtr step =
          target.endsInIndex() ? std::exchange(target.subscripts.back(), integer(0)) : nullptr;
      const Variable *source = target.holder() ? cellAt(*target.holder()) : nullptr;
      if (source == variable && !changesIn(loop, step)) {
        target.subscripts.back() = speculative(step);
        motion.steps[variable] = addressOf(function, target);
      } else if (source && isLiteral(step, 0)) {
        takesFrom[variable] = source;
      }
    }
  }
  for (auto [variable, source] : takesFrom)
    for (size_t length = 2; length <= MaxPeriod && takesFrom.contains(source); ++length) {
      source = takesFrom.at(source);
      if (source == variable) {
        motion.rotation[variable] = after.at(variable);
        motion.period = std::lcm(motion.period, length);
        break;
      }
    }
  if (motion.period > MaxPeriod)
    motion = {motion.steps};
  return motions[&loop] = motion;
}

/// The variable after `count` steps from `values`. A pointer's step is its Address after one.
ExprPtr Resolver::advanced(const Variable *variable, const ExprPtr &step, const ExprPtr &count,
                           const Values &values) {
  ExprPtr from = valueOf(variable, values);
  bool isInteger = integers.contains(variable);
  // Nothing in the text asks for this value yet.
  bool wasProbing = std::exchange(probing, true);
  ExprPtr amount = resolve(isInteger ? step : step->operands[0]->operands.back(), values);
  probing = wasProbing;
  if (!from || !amount || (!count && !isLiteral(amount, 0)))
    return nullptr;
  amount = count ? product(count, asIndex(amount, isInteger ? variable->type.bits : 64)) : amount;
  if (isInteger)
    return isClosed(amount) ? plus(from, amount) : nullptr;
  if (from->op == Op::Select)
    return nullptr;
  Place target = placeOf(*(from->op == Op::Address ? from : step)->operands[0]);
  if (!target.endsInIndex())
    return nullptr;
  target.subscripts.back() =
      from->op == Op::Address ? plus(target.subscripts.back(), amount) : amount;
  return addressOf(function, target);
}

std::vector<Resolver::Values> Resolver::phasesOf(const Motion &motion, const Values &values) {
  std::vector<Values> phases{values};
  bool wasProbing = std::exchange(probing, true);
  while (phases.size() < motion.period) {
    Values next = phases.back();
    for (auto &[variable, value] : motion.rotation)
      next[variable] = resolve(value, phases.back());
    phases.push_back(next);
  }
  probing = wasProbing;
  return phases;
}

Resolver::Values Resolver::choosePhase(const ExprPtr &count,
                                       const std::vector<Values> &phases) const {
  Values result = phases.back();
  for (size_t phase = phases.size() - 1; phase-- > 0;)
    result = merged(count ? inPhase(count, phases.size(), phase) : nullptr, phases[phase], result);
  return result;
}

/// The body becomes `if (t % 2 == 0) { ... } else { ... }`, with the pointers fixed in each branch.
void Resolver::addPhases(const Node &source, Node &loop, const std::vector<Values> &phases,
                         Values &values) {
  Nodes text;
  std::ranges::remove_copy_if(source.children, std::back_inserter(text), &Node::inHeader);
  Node wrapper{.span = Region{nullptr, text.empty() ? source.children : text}.span(),
               .ownsText = text.size() == source.children.size(),
               .indivisible = true};
  Node *parent = &loop;
  auto add = [&](Node &under, Node::Kind kind) {
    Node &node = copyInto(under, wrapper, choosePhase(iterationOf(loop), phases));
    node.kind = kind;
    node.original = nullptr;
    current = &source;
    return &node;
  };
  for (size_t phase = 0; phase < phases.size(); ++phase) {
    Node *body = parent;
    if (phase + 1 < phases.size()) {
      Node *test = add(*parent, Node::If);
      test->expr = inPhase(iterationOf(loop), phases.size(), phase);
      body = add(*test, Node::Block);
      parent = add(*test, Node::Block);
    }
    values = phases[phase];
    addNodes(source.children, *body, values);
  }
  for (auto &[variable, value] : values)
    value = nullptr;
}

/// A counted loop in the form of any other, so that its counter can be resolved.
const Node &Resolver::asWhileLoop(const Node &loop) {
  if (auto found = std::ranges::find(*lowered, &loop, &Node::original); found != lowered->end())
    return *found;
  const Variable *counter = loop.variable;
  Node &result = lowered->emplace_back(loop);
  auto setCounter = [&](const ExprPtr &value) {
    return &lowered->emplace_back(Node{.kind = Node::Statement,
                                       .span = headOf(loop),
                                       .parent = &result,
                                       .inHeader = true,
                                       .expr = binary(Op::Assign, access(counter), value)});
  };
  Type sum = loop.stepWraps ? Type{Type::Unsigned, 64} : counter->type;
  Node *setup = setCounter(loop.start);
  setup->variable = loop.declaresCounter ? counter : nullptr;
  result.setup.push_back(setup);
  result.children.push_back(
      setCounter(convert(binary(loop.step > 0 ? Op::Add : Op::Sub, convert(access(counter), sum),
                                integer(std::abs(loop.step), sum)),
                         counter->type)));
  result.original = &loop;
  result.variable = &function.add(
      {.name = counter->name, .type = IndexType, .automatic = true, .implicit = true});
  result.follows = counter;
  result.start = integer(0);
  result.step = 1;
  result.declaresCounter = true;
  result.stepWraps = false;
  result.header = {};
  return result;
}

void Resolver::addLoop(const Node &source, Node &outer, Values &values) {
  Node *parent = &outer;
  if (!source.setup.empty() || !source.finish.empty()) {
    parent = &copyInto(outer, {.span = source.span, .ownsText = source.ownsText}, values);
    parent->original = nullptr;
    addNodes(source.setup, *parent, values);
  }
  const Motion &motion = motionOf(source);
  Node &loop = copyInto(*parent, source, values);
  size_t usesBefore = uses;
  loop.start = resolve(source.start, values);

  // An implicit counter runs through the values of the variable that the test is about.
  ExprPtr first =
      loop.follows && integers.contains(loop.follows) && motion.steps.contains(loop.follows)
          ? advanced(loop.follows, motion.steps.at(loop.follows), integer(0), values)
          : nullptr;
  ExprPtr second =
      first ? advanced(loop.follows, motion.steps.at(loop.follows), integer(1), values) : nullptr;
  ExprPtr step = second ? minus(second, first) : nullptr;
  if (step && step->op == Op::Integer && step->integer != 0 &&
      std::abs(step->integer) <= INT32_MAX) {
    loop.start = asIndex(resolve(access(loop.follows), values));
    loop.step = step->integer;
  } else {
    loop.follows = nullptr;
  }

  noteWrite(loop.variable, values);
  loops.push_back(&source);
  const Values before = values;
  // A resolved integer in the start stands for a value from before the loop.
  bool anchored = loop.start && !changesIn(source, replaceParts(loop.start, [&](const ExprPtr &e) {
                                             return integers.contains(e->variable)
                                                        ? integer(0, e->type)
                                                        : nullptr;
                                           }));
  for (const Variable *changed : VariableSet(written[&source])) {
    if (motion.steps.contains(changed))
      values[changed] = advanced(changed, motion.steps.at(changed),
                                 anchored ? iterationOf(loop) : nullptr, before);
    else if (!motion.rotation.contains(changed) &&
             (integers.contains(changed) || pointers.contains(changed)))
      values[changed] = nullptr;
  }
  if (loop.follows)
    values[loop.follows] = access(loop.variable);
  auto forgetLoads = [&](Values &all) {
    for (const Variable *changed : VariableSet(written[&source]))
      noteWrite(changed, all);
  };
  forgetLoads(values);
  std::vector<Values> phases = phasesOf(motion, values);
  current = &source;
  loop.expr = resolve(source.expr, choosePhase(nullptr, phases));
  if (loop.follows && loop.step == -1 && loop.expr &&
      endsByWrapping(*source.expr, *access(loop.follows)))
    loop.expr = stoppingAtZero(loop);
  // The header's text would read a resolved variable where nothing keeps it up to date.
  if (uses != usesBefore)
    loop.header = {};

  ExprPtr trips = anchored && loop.expr ? tripCountOf(loop) : nullptr;
  if (trips && anyNode(trips, [&](const Expr &e) {
        return e.variable && !integers.contains(e.variable) &&
               written[&source].contains(e.variable);
      }))
    trips = nullptr;
  trips = speculative(trips);
  if (loop.testsAfter && loop.expr && loop.start)
    loop.expr = binary(Op::Or, binary(Op::Eq, access(loop.variable), loop.start), loop.expr);
  if (phases.size() > 1 && anchored)
    addPhases(source, loop, phases, values);
  else
    addNodes(source.children, loop, values = choosePhase(nullptr, phases));
  forgetLoads(values);
  loops.pop_back();

  Values last = before;
  for (const Variable *changed : written[&source]) {
    if (!integers.contains(changed) && !pointers.contains(changed))
      continue;
    ExprPtr value = valueOf(changed, values);
    last[changed] = !value || !trips
                        ? nullptr
                        : withCounter(value, loop.variable,
                                      plus(asIndex(loop.start), times(plus(trips, -1), loop.step)));
  }
  values =
      trips && trips->op == Op::Integer
          ? (trips->integer > 0 ? last : before)
          : merged(isClosed(trips) ? binary(Op::Gt, trips, integer(0)) : nullptr, last, before);
  for (auto &[variable, each] : motion.steps)
    values[variable] = advanced(variable, each, trips, before);
  Values rotated = choosePhase(isClosed(trips) ? trips : nullptr, phasesOf(motion, before));
  for (auto &[variable, each] : motion.rotation)
    values[variable] = valueOf(variable, rotated);
  forgetLoads(values);
  noteWrite(loop.variable, values);

  addNodes(source.finish, *parent, values);
}

} // namespace lw
