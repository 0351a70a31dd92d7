#include "codegen/kernels/LocalTiles.h"
#include "codegen/kernels/RegisterLowering.h"
#include "ir/IndexAlgebra.h"
#include "ir/Speculation.h"
#include "polyhedral/IslExprs.h"

#include <algorithm>
#include <bit>

namespace lw {
namespace {

/// Of a place in a local array by one of its extents, whose product is far below 2^20. GPUs divide
/// slowly, and Oclgrind cannot follow what LLVM makes of a division beside its remainder.
ExprPtr quotient(const ExprPtr &index, int64_t by) {
  constexpr int Bits = 20;
  return std::has_single_bit(uint64_t(by))
             ? (by == 1 ? index : binary(Op::Shr, index, integer(std::countr_zero(uint64_t(by)))))
             : binary(Op::Shr, times(index, (1 << Bits) / by + 1), integer(Bits));
}

ExprPtr remainder(const ExprPtr &index, int64_t by) {
  return by == 1                             ? integer(0)
         : std::has_single_bit(uint64_t(by)) ? binary(Op::BitAnd, index, integer(by - 1))
                                             : minus(index, times(quotient(index, by), by));
}

Codes either(const ExprPtr &test, Codes yes, Codes no) {
  if (test->op == Op::Integer)
    return test->integer ? yes : no;
  return {{.kind = Code::If, .expr = test, .body = std::move(yes), .otherwise = std::move(no)}};
}

class TileWriter {
public:
  /// `fixed` has the values of the counters that the tile leaves fixed.
  TileWriter(const RegisterTiling &tiling, const Scope &scope, const StatementLowering &statements,
             WorkGroup &group, VariablePool &pool, Substitution fixed)
      : tiling(tiling), statements(statements), group(group), pool(pool), known(scope.known),
        instances(scope.units.at(tiling.unit).set), counters(std::move(fixed)) {
    for (auto &[counter, value] : counters)
      instances = without(instances, {counter});
    rows = {&tiling.rows, indexFor(tiling.rows.counter), group.lanes[1], tiling.groupRows};
    columns = {&tiling.columns, indexFor(tiling.columns.counter), group.lanes[0],
               tiling.groupColumns};
    for (const RegisterTiling::Depth &depth : tiling.depths) {
      steps.push_back(indexFor(depth.counter));
      chunkSize *= depth.extent;
    }
    cells = without(instances, steps).coalesce();
    for (Side *side : {&rows, &columns})
      addCopies(*side);
    accumulators = pool.array(tiling.accumulator->variable->name + "_registers",
                              tiling.accumulator->type, rows.each() * columns.each());
  }

  Codes write() {
    Codes result{declare(accumulators)};
    result.push_back(overCells(true, [&](const ExprPtr &own, const ExprPtr &, const ExprPtr &) {
      return either(exists(), {assign(own, statements.expr(tiling.accumulator, counters))},
                    {assign(own, convert(integer(0), own->type))});
    }));
    result.push_back(chunks());
    result.push_back(overCells(true, [&](const ExprPtr &own, const ExprPtr &, const ExprPtr &) {
      return onlyIf(exists(),
                    storeAccumulator(tiling, statements.expr(tiling.accumulator, counters), own));
    }));
    return {block(result)};
  }

private:
  struct Side {
    const RegisterTiling::Side *plan = nullptr;
    const Variable *index = nullptr, *lane = nullptr;
    int lanes = 1;
    std::vector<std::pair<ExprPtr, const Variable *>> copies;

    /// A lane's cells lie `lanes` apart, so that neighbouring lanes have neighbouring cells.
    int each() const { return plan->width / lanes; }
    /// One more than the width, so that a fill across steps meets each bank of memory once.
    int pitch() const { return plan->width + !plan->alongMemory; }
  };

  /// Padding lanes count past the loop's bounds, which its own type may not hold.
  const Variable *indexFor(const Variable *counter) {
    const Variable *index = pool.scalar(counter->name);
    instances = without(instances.intersect(named(counter).eq_set(named(index))), {counter});
    counters[counter] = access(index);
    return index;
  }

  void addCopies(Side &side) {
    for (const ExprPtr &operand : side.plan->operands) {
      if (std::ranges::any_of(side.copies,
                              [&](auto &copy) { return sameExpr(*copy.first, *operand); }))
        continue;
      std::string name = operand->variable ? operand->variable->name : "operand";
      side.copies.emplace_back(
          operand, group.localArrays.emplace_back(
                       pool.array(name + "_local", operand->type, chunkSize * side.pitch())));
    }
  }

  isl::set inTile(const Side &side) const {
    return within(named(side.index), named(side.plan->strip),
                  named(side.plan->strip).add_constant(side.plan->width));
  }

  ExprPtr exists() const {
    return conditionOf(cells, known.intersect(inTile(rows)).intersect(inTile(columns)));
  }

  /// `body` gets a cell's accumulator and its offsets in the tile, and `withIndices` its counters.
  Code
  overCells(bool withIndices,
            const std::function<Codes(const ExprPtr &, const ExprPtr &, const ExprPtr &)> &body) {
    const Variable *row = pool.scalar("row"), *column = pool.scalar("column");
    ExprPtr down = plus(times(access(row), rows.lanes), access(rows.lane));
    ExprPtr across = plus(times(access(column), columns.lanes), access(columns.lane));
    Codes inner;
    if (withIndices)
      inner = {declare(rows.index, plus(access(tiling.rows.strip), down)),
               declare(columns.index, plus(access(tiling.columns.strip), across))};
    append(inner,
           body(access(accumulators, {plus(times(access(row), columns.each()), access(column))}),
                down, across));
    return unrolled(row, rows.each(), {unrolled(column, columns.each(), inner)});
  }

  /// Neighbouring lanes load neighbouring elements, whichever way the source's rows run.
  Code fill(const Side &side, const Side &other, const Variable *start) {
    const Variable *at = pool.scalar("at");
    int width = side.plan->width;
    bool sideFirst = side.plan->alongMemory;
    ExprPtr offset = sideFirst ? remainder(access(at), width) : quotient(access(at), chunkSize);
    ExprPtr step = sideFirst ? quotient(access(at), width) : remainder(access(at), chunkSize);
    Codes body{declare(side.index, plus(access(side.plan->strip), offset))};
    int64_t inner = chunkSize;
    isl::set here = known.intersect(inTile(side));
    for (size_t depth = 0; depth < steps.size(); ++depth) {
      int64_t extent = tiling.depths[depth].extent;
      ExprPtr digit = quotient(step, inner /= extent), origin = originOf(depth, start);
      body.push_back(declare(steps[depth], plus(origin, depth ? remainder(digit, extent) : digit)));
      if (depth > 0)
        here = here.intersect(
            within(named(steps[depth]), affineOf(origin), affineOf(origin).add_constant(extent)));
    }
    Codes loads, zeros;
    for (auto &[operand, array] : side.copies) {
      ExprPtr cell = access(array, {plus(times(step, side.pitch()), offset)});
      loads.push_back(assign(cell, withoutOverflow(statements.expr(operand, counters))));
      zeros.push_back(assign(cell, convert(integer(0), array->type)));
    }
    append(body,
           either(conditionOf(without(instances, {other.index}).coalesce(), here), loads, zeros));
    return {.kind = Code::For,
            .variable = at,
            .expr = binary(Op::Lt, access(at), integer(chunkSize * width)),
            .start = plus(times(access(rows.lane), columns.lanes), access(columns.lane)),
            .step = rows.lanes * columns.lanes,
            .body = body};
  }

  ExprPtr originOf(size_t depth, const Variable *start) const {
    return depth == 0 ? access(start) : exprOf(tiling.depths[depth].origin, everything());
  }

  Code update(const ExprPtr &own, const ExprPtr &step, const ExprPtr &down, const ExprPtr &across) {
    auto replace = [&](const ExprPtr &e) -> ExprPtr {
      if (sameExpr(*e, *tiling.accumulator))
        return own;
      for (const Side *side : {&rows, &columns})
        for (auto &[operand, array] : side->copies)
          if (sameExpr(*operand, *e))
            return access(array, {plus(times(step, side->pitch()), side == &rows ? down : across)});
      return nullptr;
    };
    return assign(own,
                  withoutOverflow(statements.expr(tiling.assignment->operands[1], {}, replace)));
  }

  /// One reduction iteration. On a diagonal, where only some cells have it, each tests for itself.
  Codes updates(const ExprPtr &step, const isl::set &here) {
    Variables cell{rows.index, columns.index};
    isl::set lacking = without(cells.intersect(here).subtract(instances), cell).coalesce();
    isl::set inside = here.intersect(inTile(rows)).intersect(inTile(columns));
    auto all = [&](bool tests) {
      return Codes{
          overCells(tests, [&](const ExprPtr &own, const ExprPtr &down, const ExprPtr &across) {
            Code change = update(own, step, down, across);
            return tests ? onlyIf(conditionOf(instances, inside), {change}) : Codes{change};
          })};
    };
    return either(conditionOf(lacking, here), all(true), all(false));
  }

  static Code loopOver(const Variable *counter, const ExprPtr &low, const ExprPtr &high,
                       int64_t step, Codes body) {
    return {.kind = Code::For,
            .variable = counter,
            .expr = binary(step > 0 ? Op::Le : Op::Ge, access(counter), step > 0 ? high : low),
            .start = step > 0 ? low : high,
            .step = step,
            .body = std::move(body)};
  }

  Code chunks() {
    Variables moving = steps;
    moving.insert(moving.end(), {rows.index, columns.index});
    auto [lowest, highest] = boundsOf(named(steps[0]), instances.intersect(known), moving);
    isl::set here = known.intersect(within(named(steps[0]), lowest, highest.add_constant(1)));
    ExprPtr low = exprOf(lowest, known), high = exprOf(highest, known), step = integer(0);
    const Variable *start = pool.scalar(steps[0]->name + "_chunk");
    for (size_t depth = 0; depth < steps.size(); ++depth) {
      const RegisterTiling::Depth &loop = tiling.depths[depth];
      step = plus(times(step, loop.extent), minus(access(steps[depth]), originOf(depth, start)));
      if (depth > 0)
        here = here.intersect(
            within(named(steps[depth]), loop.origin, loop.origin.add_constant(loop.extent)));
    }
    Codes compute = updates(step, here.coalesce());
    for (size_t depth = steps.size(); depth-- > 0;) {
      const RegisterTiling::Depth &loop = tiling.depths[depth];
      ExprPtr first = originOf(depth, start), last = plus(first, loop.extent - 1);
      if (depth == 0)
        (loop.falling ? first : last) =
            loop.falling ? binary(Op::Max, first, low) : binary(Op::Min, last, high);
      compute = {loopOver(steps[depth], first, last, loop.falling ? -1 : 1, compute)};
    }
    Codes body{fill(rows, columns, start), fill(columns, rows, start), {.kind = Code::Barrier}};
    append(body, compute);
    body.push_back({.kind = Code::Barrier});
    // `start` is a chunk's lowest iteration, also where they fall.
    const RegisterTiling::Depth &outer = tiling.depths.front();
    int64_t back = outer.falling ? 1 - outer.extent : 0;
    return loopOver(start, plus(low, back), plus(high, back),
                    outer.falling ? -outer.extent : outer.extent, body);
  }

  const RegisterTiling &tiling;
  const StatementLowering &statements;
  WorkGroup &group;
  VariablePool &pool;
  /// Over the indices of the sides and the steps.
  isl::set known, instances, cells = nothing();
  Substitution counters;
  Side rows, columns;
  Variables steps;
  int64_t chunkSize = 1;
  const Variable *accumulators = nullptr;
};

} // namespace

Codes lowerLocalTile(const RegisterTiling &tiling, const Scope &scope,
                     const StatementLowering &statements, WorkGroup &group, VariablePool &pool,
                     ScanPlans &scans) {
  group.sizes = {tiling.groupColumns, tiling.groupRows};
  group.lanes = {pool.scalar("lane_x"), pool.scalar("lane_y")};
  const Scope::Instances &unit = scope.units.at(tiling.unit);
  Variables moving{tiling.rows.counter, tiling.columns.counter}, fixed = unit.counters;
  for (const RegisterTiling::Depth &depth : tiling.depths)
    moving.push_back(depth.counter);
  std::erase_if(fixed,
                [&](const Variable *counter) { return std::ranges::count(moving, counter); });
  return generateScan({without(unit.set, moving), fixed, scope.known}, scans,
                      [&](const Substitution &values) {
                        return TileWriter(tiling, scope, statements, group, pool, values).write();
                      });
}

} // namespace lw
