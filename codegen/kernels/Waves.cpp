#include "codegen/kernels/Waves.h"
#include "ir/IndexAlgebra.h"
#include "polyhedral/IslExprs.h"

#include <algorithm>

namespace lw {
namespace {

ExprPtr extremeOf(Op op, const std::vector<ExprPtr> &values) {
  ExprPtr result = values.at(0);
  for (auto value = values.begin() + 1; value != values.end(); ++value)
    if (std::none_of(values.begin(), value,
                     [&](auto &earlier) { return sameExpr(*earlier, **value); }))
      result = binary(op, result, *value);
  return result;
}

struct Range {
  ExprPtr first, last;
};

/// Takes in all values of `variable` in a bounded set without divisions.
Range rangeOf(const isl::set &set, const Variable *variable) {
  std::vector<ExprPtr> firsts, lasts;
  for (const std::vector<isl::pw_aff> &piece : inequalitiesOf(set)) {
    std::vector<ExprPtr> lows, highs;
    for (const isl::pw_aff &inequality : piece)
      if (int64_t factor = coefficientOf(inequality, variable)) {
        ExprPtr rest = exprOf(inequality.sub(named(variable).scale(factor)), everything());
        ExprPtr dividend = factor > 0 ? minus(integer(factor - 1), rest) : rest;
        (factor > 0 ? lows : highs)
            .push_back(std::abs(factor) == 1
                           ? dividend
                           : binary(Op::FloorDiv, dividend, integer(std::abs(factor))));
      }
    firsts.push_back(extremeOf(Op::Max, lows));
    lasts.push_back(extremeOf(Op::Min, highs));
  }
  return {extremeOf(Op::Min, firsts), extremeOf(Op::Max, lasts)};
}

/// Pieces with the same faces, as those of shifted statements have, become one where that is
/// bounded.
isl::set joinedIfBounded(const isl::set &set, const Variables &numbers) {
  isl::set hull = roughlyWithout(simpleHull(set), {});
  return isBounded(hull.unbind_params(tuple("numbers", numbers))) ? hull : set;
}

} // namespace

PlanPath tilesOfWave(const PlanNode &node) {
  if (!node.isWavefront() || node.children.size() != 1 || !node.children[0].is<PlanNode::Kernel>())
    return {};
  PlanPath tiles;
  for (const PlanNode *outer = node.children.data(); tiles.size() < node.header().waveLoops;
       outer = tiles.back()) {
    const PlanNode &loop = outer->children.front();
    if (outer->children.size() != 1 || !loop.isOverTiles() ||
        (loop.role() != PlanNode::WorkItem && tiles.size() + 1 < node.header().waveLoops))
      return {};
    tiles.push_back(&loop);
  }
  // Later steps may have put other loops in these places.
  bool sumsUp = std::ranges::all_of(unitsOf(node), [&](int unit) {
    isl::pw_aff rest = node.progress(unit);
    for (const PlanNode *loop : tiles)
      rest = rest.sub(loop->progress(unit).scale_down(loop->header().stride).floor());
    return asConstant(rest) == 0;
  });
  return sumsUp ? tiles : PlanPath();
}

WaveBounds boundsOfWave(const PlanNode &wave, const Scope &scope, VariablePool &pool) {
  PlanPath tiles = tilesOfWave(wave);
  const Variable *diagonal = wave.header().variable.get();
  Variables numbers;
  isl::pw_aff sum = constant(0);
  for (size_t at = 0; at < tiles.size(); ++at) {
    numbers.push_back(pool.scalar("number"));
    sum = sum.add(named(numbers.back()));
  }
  auto strideOf = [&](size_t at) {
    return tiles[at]->header().falling ? -tiles[at]->header().stride : tiles[at]->header().stride;
  };
  Scope inner = scope;
  isl::set filled = nothing();
  for (auto &[unit, instances] : inner.units) {
    isl::set own = instances.set;
    for (size_t at = 0; at < tiles.size(); ++at) {
      auto inTile = [&](const isl::pw_aff &first) {
        return within(tiles[at]->header().points.at(unit), first,
                      first.add_constant(tiles[at]->header().stride));
      };
      own = own.intersect(inTile(named(numbers[at]).scale(strideOf(at))));
      instances.set = instances.set.intersect(inTile(named(tiles[at]->header().variable.get())));
    }
    filled = filled.unite(roughlyWithout(own, instances.counters));
  }
  filled = joinedIfBounded(filled, numbers).intersect(sum.eq_set(named(diagonal)));

  Range diagonals = rangeOf(roughlyWithout(filled, numbers), diagonal);
  WaveBounds result{{.kind = Code::For,
                     .variable = diagonal,
                     .expr = binary(Op::Le, access(diagonal), diagonals.last),
                     .start = diagonals.first},
                    scope.known};
  result.waves = result.waves.intersect(named(diagonal).ge_set(affineOf(diagonals.first)))
                     .intersect(setOf(result.loop.expr));
  ExprPtr rest = access(diagonal);
  for (size_t at = 0; at < tiles.size(); ++at) {
    ExprPtr number = rest;
    if (at + 1 < tiles.size()) {
      Variables others = numbers;
      std::erase(others, numbers[at]);
      Range range = rangeOf(roughlyWithout(filled, others), numbers[at]);
      result.counts.push_back(binary(Op::Max, plus(minus(range.last, range.first), 1), integer(0)));
      result.ids.push_back(pool.scalar("id"));
      number = plus(range.first, access(result.ids.back()));
    }
    const Variable *variable = tiles[at]->header().variable.get();
    result.start.push_back(declare(numbers[at], number));
    result.start.push_back(declare(variable, times(access(numbers[at]), strideOf(at))));
    rest = minus(rest, access(numbers[at]));
    inner.loopVariables.push_back(variable);
    // Strips inside start where tiles do.
    walk(*tiles.back(), [&](const PlanNode &loop) {
      if (loop.isOverStrips() || loop.tiling())
        inner.known = inner.known.intersect(
            named(variable).mod(tiles[at]->header().stride).eq_set(constant(0)));
    });
  }
  result.inner = inner;
  return result;
}

} // namespace lw
