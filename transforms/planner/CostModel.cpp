#include "transforms/planner/CostModel.h"
#include "ir/MathFunctions.h"
#include "ir/Path.h"
#include "ir/RunningExtreme.h"

#include <algorithm>
#include <cmath>

namespace lw {
namespace {

/// An array of unknown size is taken to have this many elements, evenly over its dimensions.
constexpr double GuessedElements = 2e6;
/// For a loop that no subscript follows, such as a time loop.
constexpr double GuessedRepeats = 100;
/// For a loop that data bounds, such as one over a sparse row.
constexpr double GuessedOnData = 32;

std::optional<double> observedTrips(const Model &model, const Node *loop) {
  const Function::Observation *observation = model.region.observation();
  const auto &seen = observation ? observation->sizes : model.region.function->givenSizes;
  if (seen.empty())
    return std::nullopt;
  const LoopDomain &domain = model.loops.at(loop);
  isl::set iterations = domain.iterations;
  for (const Variable *size : model.sizes)
    if (auto value = seen.find(size->text()); value != seen.end())
      iterations = iterations.intersect(compare(Op::Eq, named(size), constant(value->second)));
  if (iterations.is_empty())
    return std::nullopt;
  auto [lowest, highest] = constantBounds(named(loop->variable).sub(domain.start), iterations);
  if (!lowest || !highest)
    return std::nullopt;
  return (double(*highest) - double(*lowest)) / double(std::abs(loop->step)) + 1;
}

} // namespace

CostModel::CostModel(const Model &model, const Constraints &constraints, const Plan &plan)
    : model(model), plan(plan) {
  for (const PrivateValue &value : constraints.privates)
    for (int reference : value.references)
      privates[reference] = &value;
  walk(model.region.nodes, [&](const Node &node) {
    if (node.kind == Node::Loop)
      tripCounts[&node] = estimateTrips(&node);
  });
  for (const Statement &statement : model.statements)
    shares.push_back(estimateShare(statement));
}

/// Only for the stores of last values, which passes add behind a test of their own.
double CostModel::estimateShare(const Statement &statement) const {
  // Whatever the guesses for its own loops, it is a small part of the nest.
  constexpr double Discount = 0.1;
  const Node *test = nearest(
      statement.node, [](const Node &node) { return node.kind == Node::If && !node.original; });
  if (!test || !model.reach.contains(test) || model.dataTests.contains(test))
    return 1;
  double share = 1;
  for (const Node *loop : statement.loops) {
    if (!encloses(loop, test) || model.dataTests.contains(loop))
      break;
    auto [lowest, highest] =
        boundsOf(named(loop->variable), statement.instances, countersOf(statement.loops));
    if (asConstant(highest.sub(lowest)) == 0)
      share *= Discount / trips(loop);
  }
  return share;
}

double CostModel::estimateTrips(const Node *loop) {
  const LoopDomain &domain = model.loops.at(loop);
  if (domain.iterations.is_empty())
    return 1;
  auto [lowest, highest] =
      constantBounds(named(loop->variable).sub(domain.start), domain.iterations);
  if (lowest && highest)
    return double(*highest - *lowest) / double(std::abs(loop->step)) + 1;
  if (model.dataTests.contains(loop)) {
    guesses.insert(loop);
    return GuessedOnData;
  }
  if (std::optional<double> seen = observedTrips(model, loop)) {
    guesses.insert(loop);
    return *seen;
  }
  std::optional<double> declared, guessed;
  for (const Reference &reference : model.references) {
    if (!std::ranges::count(model.statementOf(reference).loops, loop))
      continue;
    const auto &extents = reference.variable()->extents;
    size_t rank = reference.subscripts.size();
    // The columns of `v[i * step]` are the model's own.
    size_t fixed = rank > extents.size() && reference.constants.back() ? 1 : 0;
    if (!reference.affine() && reference.writes && mentions(reference.expr, loop->variable))
      guessed = std::min(
          guessed.value_or(INFINITY),
          std::pow(GuessedElements, 1.0 / double(model.statementOf(reference).loops.size())));
    for (size_t at = 0; at < rank; ++at) {
      if (!reference.subscripts[at] || !involves(*reference.subscripts[at], loop->variable))
        continue;
      if (rank == extents.size() && extents[at] && extents[at]->op == Op::Integer)
        declared = std::min(declared.value_or(INFINITY), double(extents[at]->integer));
      guessed = std::min(guessed.value_or(INFINITY),
                         std::pow(GuessedElements, 1.0 / double(rank - fixed)));
    }
  }
  if (!declared)
    guesses.insert(loop);
  return std::max(1.0, declared.value_or(guessed.value_or(GuessedRepeats)));
}

double CostModel::work(int unit, const Nodes &loops) const {
  double inside = 0;
  for (int statement : plan.units[unit].statements) {
    const Nodes &all = model.statements[statement].loops;
    double instances = shares[statement];
    for (size_t at = plan.units[unit].loops.size(); at < all.size(); ++at)
      instances *= trips(all[at]);
    inside += instances;
  }
  for (const Node *loop : loops)
    inside *= trips(loop);
  return inside;
}

std::vector<int> CostModel::referencesOf(int unit) const {
  std::vector<int> references;
  for (int statement : plan.units[unit].statements)
    std::ranges::copy(model.statements[statement].references, std::back_inserter(references));
  return references;
}

const PrivateValue *CostModel::privateValueOf(int reference) const {
  auto found = privates.find(reference);
  return found == privates.end() ? nullptr : found->second;
}

CostModel::Stride CostModel::stride(int index, const Node *loop) const {
  if (const PrivateValue *value = privateValueOf(index);
      value && std::ranges::count(value->loops, loop))
    return value->variable->isArray() ? Stride::Far : Stride::Unit;
  const Reference &reference = model.references[index];
  ElementLayout layout = layoutOf(*reference.variable());
  bool interleaved = layout.inRecord && layout.strides.empty();
  Stride result = Stride::None;
  for (size_t at = 0; at < reference.subscripts.size(); ++at) {
    const auto &subscript = reference.subscripts[at];
    if (subscript && !involves(*subscript, loop->variable))
      continue;
    if (!subscript || interleaved || at + 1 < reference.subscripts.size() ||
        involves(subscript->sub(named(loop->variable)), loop->variable))
      return Stride::Far;
    result = Stride::Unit;
  }
  return result;
}

double CostModel::nanoseconds(const Statement &statement) const {
  constexpr double Operation = 0.15, Miss = 1.5, Recurrence = 1;
  double time = Operation * (1 + costOf(statement.node->expr));
  for (int index : statement.loops.empty() ? std::vector<int>() : statement.references) {
    Stride own = stride(index, statement.loops.back());
    time += own == Stride::Far                                      ? Miss
            : own == Stride::None && model.references[index].writes ? Recurrence
                                                                    : 0;
  }
  return time;
}

bool CostModel::isExtremeAlongMemory(int index) const {
  constexpr double LeastTrips = 64;
  const Statement &statement = model.statements[index];
  const Node *loop = statement.loops.empty() ? nullptr : statement.loops.back();
  return loop && loop->step == 1 && trips(loop) >= LeastTrips &&
         asRunningExtreme(statement.node->expr) &&
         std::ranges::none_of(model.dataTests,
                              [&](const Node *test) { return encloses(test, statement.node); }) &&
         std::ranges::all_of(statement.references, [&](int at) {
           return model.references[at].writes ? stride(at, loop) == Stride::None
                                              : stride(at, loop) != Stride::Far;
         });
}

int CostModel::gathers(int unit, const Node *loop) const {
  std::vector<int> references = referencesOf(unit);
  return int(
      std::ranges::count_if(references, [&](int r) { return stride(r, loop) == Stride::Far; }));
}

int CostModel::elementBytes(const Statement &statement) const {
  int bytes = IntType.bytes();
  // Of a test, lanes compute only what comes from data.
  bool isTest = statement.node->kind != Node::Statement;
  std::function<void(const ExprPtr &)> widen = [&](const ExprPtr &e) {
    if (!isTest || e->type.isReal() ||
        (e->variable && (e->variable->isArray() || model.usage.assigned.contains(e->variable))))
      bytes = std::max(bytes, e->type.bytes());
    if (e->op != Op::Access)
      std::ranges::for_each(e->operands, widen);
  };
  widen(statement.node->expr);
  return bytes;
}

int CostModel::elementBytes(int unit) const {
  int bytes = IntType.bytes();
  for (int statement : plan.units[unit].statements)
    bytes = std::max(bytes, elementBytes(model.statements[statement]));
  return bytes;
}

} // namespace lw
