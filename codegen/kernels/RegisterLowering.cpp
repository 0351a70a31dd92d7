#include "codegen/kernels/RegisterLowering.h"
#include "codegen/Support.h"
#include "codegen/kernels/Vectorizer.h"
#include "ir/IndexAlgebra.h"
#include "ir/Speculation.h"
#include "polyhedral/IslExprs.h"

#include <algorithm>
#include <numeric>

namespace lw {
namespace {

Variables reductionCounters(const RegisterTiling &tiling) {
  Variables counters;
  for (const RegisterTiling::Depth &depth : tiling.depths)
    counters.push_back(depth.counter);
  return counters;
}

Variables except(Variables all, const Variables &removed) {
  std::erase_if(all, [&](const Variable *v) { return std::ranges::count(removed, v); });
  return all;
}

int64_t depthOf(const RegisterTiling &tiling) {
  int64_t depth = 1;
  for (const RegisterTiling::Depth &part : tiling.depths)
    depth *= part.extent;
  return depth;
}

isl::set inBlock(const RegisterTiling::Side &side, const Variable *origin) {
  return within(named(side.counter), named(origin), named(origin).add_constant(side.width));
}

/// Rows that lie along the reduction are copied as they are, which needs no transposing. The
/// distance between them is no power of two, so that they fall in different sets of the cache.
int64_t rowPitch(const RegisterTiling &tiling, const RegisterTiling::Side &side) {
  constexpr int64_t Line = 16;
  return &side != &tiling.rows || side.alongMemory
             ? 0
             : (depthOf(tiling) + Line - 1) / Line * Line + Line;
}

int64_t stripSizeOf(const RegisterTiling &tiling, const RegisterTiling::Side &side) {
  return std::max(rowPitch(tiling, side), depthOf(tiling)) * side.width;
}

/// A packed copy is a series of strips, one for each block along its side. Within a strip, the
/// values that one reduction iteration needs lie together, unless it has a `rowPitch`.
ExprPtr stripStart(const RegisterTiling &tiling, const RegisterTiling::Side &side,
                   const ExprPtr &block) {
  return &side == &tiling.rows ? integer(0)
                               : times(minus(block, access(tiling.columnTile)), depthOf(tiling));
}

ExprPtr packedIndex(const RegisterTiling &tiling, const RegisterTiling::Side &side,
                    const ExprPtr &block, const Substitution &counters, const ExprPtr &offset) {
  ExprPtr step = integer(0);
  for (const RegisterTiling::Depth &depth : tiling.depths)
    step = plus(times(step, depth.extent),
                minus(counters.at(depth.counter), exprOf(depth.origin, everything())));
  if (int64_t pitch = rowPitch(tiling, side))
    return plus(times(offset, pitch), step);
  return plus(stripStart(tiling, side, block), plus(times(step, side.width), offset));
}

std::string packedName(const ExprPtr &operand) {
  std::string name = "operand";
  walk(operand, [&](const ExprPtr &e) {
    if (e->variable && e->variable->isArray() && name == "operand")
      name = e->variable->name;
  });
  return name + "_packed";
}

/// The values of the loop's counter that come before all of those in `set`.
isl::set before(const isl::set &set, const RegisterTiling::Depth &loop) {
  isl::multi_id value = tuple("value", {loop.counter});
  isl::map time = image(value, {named(loop.counter).scale(loop.falling ? -1 : 1)});
  return set.unite(set.unbind_params(value).apply(precedes(time, time)).bind(value)).complement();
}

} // namespace

Codes storeAccumulator(const RegisterTiling &tiling, const ExprPtr &element, const ExprPtr &value) {
  return onlyIf(tiling.assignment->conditional
                    ? operation(Op::BitsDiffer, IntType, {value, element})
                    : integer(1),
                {assign(element, value)});
}

Codes RegisterLowering::zeroFill(const Variable *array, const ExprPtr &first, int64_t count,
                                 int lanes) {
  const Variable *at = pool.scalar("at");
  ExprPtr zero = convert(integer(0), array->type);
  lanes = int(std::gcd<int64_t>(lanes, count));
  if (lanes > 1)
    zero = operation(Op::Lanes, array->type.withLanes(lanes), {zero});
  Code loop = countTo(
      at, count, {assign(vectorAccess(access(array, {plus(first, access(at))}), lanes), zero)});
  loop.step = lanes;
  loop.hint = Code::Keep;
  return {loop};
}

Codes RegisterLowering::pack(const PlanNode &node, const Scope &scope) {
  const RegisterTiling &tiling = *node.tiling();
  bool ofRows = node.is<PlanNode::PackRows>();
  const RegisterTiling::Side &side = ofRows ? tiling.rows : tiling.columns;
  bool rowByRow = rowPitch(tiling, side) > 0;
  int lanes = rowByRow ? tiling.lanes : std::gcd(tiling.lanes, side.width);
  int64_t stripSize = stripSizeOf(tiling, side);

  Codes result;
  std::vector<Packed> &copies = packs[&side] = {};
  for (const ExprPtr &operand : side.operands)
    if (std::ranges::none_of(copies, [&](auto &c) { return sameExpr(*c.operand, *operand); })) {
      int64_t size = ofRows ? stripSize : depthOf(tiling) * tiling.columnTileSize;
      copies.push_back({operand, pool.array(packedName(operand), operand->type, size)});
      result.push_back(declare(copies.back().array));
    }

  // Counters that outer loops have fixed stay in the scan, as loops of one iteration.
  const Scope::Instances &unit = scope.units.at(tiling.unit);
  const Variable *across = (ofRows ? tiling.columns : tiling.rows).counter;
  Variables reduction = reductionCounters(tiling);
  Variables order = except(except(unit.counters, reduction), {across, side.counter});
  isl::set needed = without(unit.set, {across}).coalesce();
  const Variable *block = ofRows ? side.strip : pool.scalar(side.strip->name);
  Variables blocks;
  if (!ofRows) {
    blocks = {block};
    needed = needed.intersect(inBlock(side, block))
                 .intersect(named(block).mod(side.width).eq_set(constant(0)));
  }
  auto blockOf = [&](const Substitution &values) {
    return ofRows ? access(block) : values.at(block);
  };

  isl::set missing =
      without(needed, {side.counter}).intersect(inBlock(side, block)).subtract(needed);
  append(result, generateScan({without(missing, unit.counters).coalesce(), blocks, scope.known},
                              scans, [&](const Substitution &values) {
                                Codes fills;
                                for (const Packed &copy : copies)
                                  append(fills, zeroFill(copy.array,
                                                         stripStart(tiling, side, blockOf(values)),
                                                         stripSize, tiling.lanes));
                                return fills;
                              }));

  // Read along the source's rows, whichever way they run.
  const Variables &first = side.alongMemory ? reduction : blocks;
  const Variables &second = side.alongMemory ? blocks : reduction;
  order.insert(order.end(), first.begin(), first.end());
  order.insert(order.end(), second.begin(), second.end());
  order.insert(rowByRow ? order.end() - reduction.size() : order.end(), side.counter);
  append(result,
         generateScan({needed, order, scope.known, lanes}, scans, [&](const Substitution &values) {
           ExprPtr index = packedIndex(tiling, side, blockOf(values), values,
                                       minus(values.at(side.counter), blockOf(values)));
           Codes stores;
           for (const Packed &copy : copies)
             stores.push_back(assign(access(copy.array, {index}),
                                     withoutOverflow(statements.expr(copy.operand, values))));
           return stores;
         }));
  return result;
}

Code RegisterLowering::overBlock(
    const RegisterTiling &tiling,
    const std::function<Code(const ExprPtr &, const ExprPtr &)> &body) {
  const Variable *row = pool.scalar("row"), *vector = pool.scalar("vec");
  Code inner =
      unrolled(vector, tiling.columns.width / tiling.lanes, {body(access(row), access(vector))});
  return unrolled(row, tiling.rows.width, {inner});
}

/// One reduction iteration for the whole block.
Codes RegisterLowering::update(const RegisterTiling &tiling, const Variable *accumulators,
                               const Substitution &counters) {
  return {overBlock(tiling, [&](const ExprPtr &row, const ExprPtr &vector) {
    ExprPtr own =
        access(accumulators, {plus(times(row, tiling.columns.width / tiling.lanes), vector)});
    // Stands for the accumulator while the expression is still scalar.
    const Variable *placeholder = pool.scalar("accumulator", tiling.accumulator->type);
    ExprPtr scalar =
        statements.expr(tiling.assignment->operands[1], {}, [&](const ExprPtr &e) -> ExprPtr {
          if (sameExpr(*e, *tiling.accumulator))
            return access(placeholder);
          for (const RegisterTiling::Side *side : {&tiling.rows, &tiling.columns})
            for (const Packed &copy : packs.at(side))
              if (sameExpr(*copy.operand, *e))
                return access(
                    copy.array,
                    {packedIndex(tiling, *side, access(side->strip), counters,
                                 side == &tiling.rows ? row : times(vector, tiling.lanes))});
          return nullptr;
        });
    return assign(
        own, widen(withoutOverflow(scalar), tiling.lanes, [&](const ExprPtr &e) -> ExprPtr {
          if (e->variable == placeholder)
            return own;
          bool column = std::ranges::count(packs.at(&tiling.columns), e->variable, &Packed::array);
          return column ? vectorAccess(e, tiling.lanes) : nullptr;
        }));
  })};
}

/// Loads or stores the accumulators. The counters of `cells` are those that the block leaves fixed.
Codes RegisterLowering::exchange(const RegisterTiling &tiling, const Scan &cells,
                                 const Padding &padding, const Variable *accumulators,
                                 const Retry &retry, bool loads) {
  const RegisterTiling::Side &rows = tiling.rows, &columns = tiling.columns;
  auto move = [&](const ExprPtr &own, const ExprPtr &other) {
    return loads ? assign(own, other) : assign(other, own);
  };
  auto moveBlock = [&](const std::function<ExprPtr(const ExprPtr &, const ExprPtr &)> &element) {
    return overBlock(tiling, [&](const ExprPtr &row, const ExprPtr &vector) {
      return move(access(accumulators, {plus(times(row, columns.width / tiling.lanes), vector)}),
                  vectorAccess(element(row, times(vector, tiling.lanes)), tiling.lanes));
    });
  };
  Variables cell{rows.counter, columns.counter};
  // A whole block whose rows lie along memory needs no staging.
  bool contiguous = loads || !tiling.assignment->conditional;
  Codes direct = generateScan(
      {without(cells.set, cell), cells.counters, padding.absent}, scans, [&](Substitution values) {
        values[rows.counter] = access(rows.strip);
        values[columns.counter] = access(columns.strip);
        contiguous &= movesAlong(*statements.expr(tiling.accumulator, values), columns.strip);
        return Codes{moveBlock([&](const ExprPtr &row, const ExprPtr &column) {
          values[rows.counter] = plus(access(rows.strip), row);
          values[columns.counter] = plus(access(columns.strip), column);
          return statements.expr(tiling.accumulator, values);
        })};
      });
  ExprPtr needsStaging = contiguous ? padding.test : integer(1, IntType);
  if (isLiteral(needsStaging, 0))
    return direct;

  int64_t size = rows.width * columns.width;
  const Variable *staged =
      pool.array(tiling.accumulator->variable->name + "_block", tiling.accumulator->type, size);
  auto stagedAt = [&](const ExprPtr &row, const ExprPtr &column) {
    return access(staged, {plus(times(row, columns.width), column)});
  };
  Scan each{cells.set, cells.counters, cells.known};
  each.counters.insert(each.counters.end(), cell.begin(), cell.end());
  Codes copy = generateScan(each, scans, [&](const Substitution &values) {
    ExprPtr own = stagedAt(minus(values.at(rows.counter), access(rows.strip)),
                           minus(values.at(columns.counter), access(columns.strip)));
    ExprPtr element = statements.expr(tiling.accumulator, values);
    return loads ? Codes{assign(own, element)} : storeAccumulator(tiling, element, own);
  });
  if (const ExprPtr &isPadded = padding.test; retry.flags && !isLiteral(isPadded, 0)) {
    ExprPtr before = access(retry.flags),
            now = helperCall("lw_flags", {access(staged)}, before->type);
    if (loads) {
      copy.push_back(assign(before, now));
    } else {
      Codes again{{.kind = Code::Evaluate,
                   .expr = helperCall("lw_set_state", {helperCall("lw_mode"), before})}};
      append(again, retry.loops());
      copy = {{.kind = Code::If,
               .expr = both(contiguous ? nullptr : isPadded, binary(Op::Ne, now, before)),
               .body = again,
               .otherwise = copy}};
    }
  }
  Codes staging{declare(staged)};
  append(staging,
         loads ? zeroFill(staged, integer(0), size, tiling.lanes) : Codes{moveBlock(stagedAt)});
  append(staging, copy);
  if (loads)
    staging.push_back(moveBlock(stagedAt));
  if (isLiteral(needsStaging, 1))
    return {block(staging)};
  return {{.kind = Code::If, .expr = needsStaging, .body = staging, .otherwise = direct}};
}

Codes RegisterLowering::registers(const PlanNode &node, const Scope &scope,
                                  const std::function<Codes(const Scope &)> &plain) {
  const RegisterTiling &tiling = *node.tiling();
  const RegisterTiling::Side &rows = tiling.rows, &columns = tiling.columns;
  const Scope::Instances &unit = scope.units.at(tiling.unit);
  Variables reduction = reductionCounters(tiling), cell{rows.counter, columns.counter};
  Variables fixed = except(except(unit.counters, reduction), cell);

  // The block runs through the iterations that all its cells have. Where the reduction's bounds
  // depend on the cell, as in a triangular product, plain loops do the ones before and after.
  isl::set cells = without(unit.set, reduction), steps = without(unit.set, cell);
  isl::set common =
      steps.subtract(without(cells.intersect(steps).subtract(unit.set), cell)).coalesce();
  isl::set early = before(common, tiling.depths[0]);
  auto fringe = [&](const isl::set &part) {
    Scope narrowed = scope;
    narrowed.units.at(tiling.unit).set = unit.set.intersect(part).coalesce();
    return plain(narrowed);
  };
  bool ragged = !steps.intersect(scope.known).is_subset(common);

  isl::set runs = without(common, unit.counters).intersect(scope.known).coalesce();
  const Variable *accumulators = pool.array(tiling.accumulator->variable->name + "_registers",
                                            tiling.accumulator->type.withLanes(tiling.lanes),
                                            rows.width * columns.width / tiling.lanes);
  Scan iterations{common, fixed, runs};
  for (const RegisterTiling::Depth &depth : tiling.depths) {
    iterations.counters.push_back(depth.counter);
    if (depth.falling)
      iterations.falling.insert(depth.counter);
  }
  Codes body{declare(accumulators)};
  Retry retry{.loops = [&] {
    Scan each = iterations;
    each.set = unit.set.intersect(common).coalesce();
    each.counters.insert(each.counters.end(), cell.begin(), cell.end());
    return generateScan(each, scans, [&](const Substitution &values) {
      return statements.unit(tiling.unit, values);
    });
  }};
  if (keepsFlags && !canSpeculate(tiling.assignment->operands[1], ~RaisesFlags)) {
    retry.flags = pool.scalar("flags", {Type::Unsigned, 32});
    body.push_back(declare(retry.flags, integer(0, retry.flags->type)));
  }
  isl::set padded = without(inBlock(rows, rows.strip)
                                .intersect(inBlock(columns, columns.strip))
                                .subtract(without(cells, fixed)),
                            cell)
                        .coalesce();

  Padding padding{conditionOf(padded, runs), runs.subtract(padded).coalesce()};
  append(body, exchange(tiling, {cells, fixed, runs}, padding, accumulators, retry, true));
  append(body, generateScan(iterations, scans, [&](const Substitution &values) {
           return update(tiling, accumulators, values);
         }));
  append(body, exchange(tiling, {cells, fixed, runs}, padding, accumulators, retry, false));

  Codes result = ragged ? fringe(early) : Codes();
  append(result, onlyIf(conditionOf(runs, scope.known), {block(body)}));
  if (ragged)
    append(result, fringe(early.unite(common).complement()));
  return result;
}

} // namespace lw
