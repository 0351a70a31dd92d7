#include "transforms/planner/Locality.h"
#include "ir/MathFunctions.h"
#include "ir/Path.h"

#include <algorithm>

namespace lw {
namespace {

constexpr double LineBytes = 64;
/// A new innermost loop must leave at most this share of the cache lines to load.
constexpr double WorthwhileShare = 0.6;
/// Updating one element again and again keeps a loop from vectors, and costs as this many lines do.
constexpr double RecurrenceCost = 0.5;
/// A matrix that is read again from memory at this size stays in the last cache below it.
constexpr double LargeMatrixBytes = 6 << 20;
/// Shorter loops are unrolled, and stay in the cache in any order.
constexpr double MinTrips = 16, MinArea = 4096;
/// A walk down a column this long no longer finds the lines of the last one in the first cache.
constexpr double LongColumn = 512;
/// What a math function costs, in plain statements.
constexpr double CallWeight = 20;
/// In multiples of what it costs to start threads.
constexpr double WorthwhileWork = 4;

} // namespace

Locality::Locality(const Model &model) : model(model), costs(model, {}, plan) {}

std::vector<const Reference *> Locality::referencesOf(const Nodes &chain) const {
  std::vector<const Reference *> found;
  for (const Reference &reference : model.references)
    if (model.statementOf(reference).loops == chain && reference.variable()->isArray() &&
        !model.usage.declared.contains(reference.variable()) &&
        std::ranges::none_of(found,
                             [&](auto *known) { return sameExpr(*known->expr, *reference.expr); }))
      found.push_back(&reference);
  return found;
}

double Locality::newLines(const Reference &reference, const Node *loop) const {
  const Shape &shape = model.shapes.at(reference.variable());
  ElementLayout layout = layoutOf(*reference.variable());
  double bytes = 0, rowBytes = layout.inRecord && layout.strides.empty()
                                   ? double(layout.recordBytes)
                                   : reference.variable()->type.bytes();
  for (size_t at = reference.subscripts.size(); at-- > 0;) {
    const std::optional<isl::pw_aff> &subscript = reference.subscripts[at];
    if (!subscript)
      return mentions(reference.expr, loop->variable) || bytes > 0 ? 1 : 0;
    if (involves(*subscript, loop->variable))
      bytes += rowBytes * double(std::abs(loop->step)) *
               std::max(1.0, subscript->isa_aff()
                                 ? std::abs(double(coefficientOf(*subscript, loop->variable)))
                                 : 1);
    std::optional<int64_t> extent =
        shape.extents[at] ? asConstant(*shape.extents[at]) : std::nullopt;
    rowBytes *= extent ? double(*extent) : LineBytes;
  }
  return std::min(1.0, bytes / LineBytes);
}

const Reference *Locality::widestStride(const Nodes &chain, const Node *loop) const {
  std::vector<const Reference *> references = referencesOf(chain);
  auto widest = std::ranges::max_element(references, {}, [&](const Reference *reference) {
    return reference->affine() ? newLines(*reference, loop) : 0;
  });
  return widest == references.end() ? nullptr : *widest;
}

Nodes Locality::betterInnermost(const Nodes &chain) const {
  std::vector<const Reference *> references = referencesOf(chain);
  auto linesAlong = [&](const Node *loop) {
    double lines = 0;
    for (const Reference *reference : references)
      lines += newLines(*reference, loop);
    return lines;
  };
  auto costOf = [&](const Node *loop) {
    bool recurs = std::ranges::any_of(references, [&](const Reference *reference) {
      return newLines(*reference, loop) == 0 &&
             std::ranges::any_of(model.references, [&](const Reference &write) {
               return write.writes && sameExpr(*write.expr, *reference->expr);
             });
    });
    return linesAlong(loop) + (recurs ? RecurrenceCost : 0);
  };
  const Node *inner = chain.back();
  const Reference *widest = widestStride(chain, inner);
  if (!widest || !widest->affine() || newLines(*widest, inner) < 1 || costs.trips(inner) < MinTrips)
    return {};
  Nodes better;
  // A loop that no subscript follows would only repeat one element's work back to back.
  std::ranges::copy_if(chain, std::back_inserter(better), [&](const Node *loop) {
    return linesAlong(loop) > 0 && costOf(loop) <= WorthwhileShare * costOf(inner) &&
           costs.trips(loop) >= MinTrips && costs.trips(loop) * costs.trips(inner) >= MinArea;
  });
  std::ranges::stable_sort(better, {}, costOf);
  return better;
}

std::vector<int64_t> Locality::tileSizes(const Nodes &chain, const Nodes &order) const {
  if (order.size() < 2)
    return {};
  const Node *inner = order.back(), *middle = order.end()[-2];
  std::vector<const Reference *> references = referencesOf(chain);
  std::erase_if(references, [](const Reference *reference) { return !reference->affine(); });
  auto liesAlong = [&](const Node *near, const Node *far) {
    return [=, this](const Reference *reference) {
      double lines = newLines(*reference, near);
      return lines > 0 && lines < 1 && newLines(*reference, far) == 1;
    };
  };
  // In a transposition no order suits both arrays. A longer body is bound by its arithmetic.
  if (std::ranges::any_of(references, liesAlong(inner, middle)) &&
      std::ranges::any_of(references, liesAlong(middle, inner)) &&
      chain.back()->children.size() == 1 && chain.end()[-2]->children.size() == 1 &&
      costs.trips(inner) >= LongColumn && costs.trips(middle) >= LongColumn / 4)
    return {64, 64};
  // In a product, each iteration of a third loop reads the same large matrix again.
  const Node *outer = order.size() > 2 ? order.end()[-3] : nullptr;
  for (const Reference *reference : references)
    if (outer && liesAlong(inner, middle)(reference) && newLines(*reference, outer) == 0 &&
        costs.trips(outer) >= LongColumn / 4 &&
        costs.trips(inner) * costs.trips(middle) * reference->variable()->type.bytes() >=
            LargeMatrixBytes)
      return {64, 64, 256};
  return {};
}

bool Locality::isWorthThreads(const Node *loop, const Node *place) const {
  double work = 0;
  for (const Statement &statement : model.statements) {
    bool calls = anyNode(statement.node->expr,
                         [](const Expr &e) { return e.op == Op::Call && functionOf(e).cost > 1; });
    double instances = calls ? CallWeight : 1;
    int guesses = 0;
    auto first = std::ranges::find(statement.loops, place);
    for (const Node *each : std::ranges::subrange(first, statement.loops.end())) {
      instances *= costs.trips(each);
      guesses += costs.isGuess(each);
    }
    // A single loop of unknown length with a light body is as likely to be short as long.
    if (first != statement.loops.end() && (guesses != 1 || calls))
      work += instances;
  }
  return costs.trips(loop) >= MinTrips && work >= WorthwhileWork * Target().launchCost;
}

} // namespace lw
