#include "codegen/offload/RegisterLowering.h"
#include "codegen/IslExprs.h"
#include "codegen/offload/Vectorizer.h"
#include "ir/IndexAlgebra.h"

#include <algorithm>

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

/// A packed copy is a series of strips, one for each block along its side. Within a strip, the
/// values that one reduction iteration needs lie together.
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

/// The values of `counter` that are below all of those in `set`.
isl::set below(const isl::set &set, const Variable *counter) {
  isl::multi_id value = tuple("value", {counter});
  isl::map self = image(value, {named(counter)});
  return set.unite(set.unbind_params(value).apply(precedes(self, self)).bind(value)).complement();
}

} // namespace

Codes RegisterLowering::scan(const isl::set &set, const Variables &counters, const isl::set &known,
                             int lanes, const Body &body) {
  std::vector<PlanNode> &nest = scans.emplace_back(1, leafNode(0));
  for (auto counter = counters.rbegin(); counter != counters.rend(); ++counter) {
    PlanNode loop = loopNode((*counter)->name, {{0, named(*counter)}});
    if (counter == counters.rbegin() && lanes > 1) {
      loop.role = PlanNode::Vector;
      loop.lanes = lanes;
    }
    loop.children = std::exchange(nest, {});
    nest.push_back(std::move(loop));
  }
  return generateLoops(
      nest, {.units = {{0, {counters, set}}}, .known = known},
      {.leaf = [&](int, const Substitution &values) { return body(values); }, .compact = true});
}

Codes RegisterLowering::zeroFill(const Variable *array, const ExprPtr &first, int64_t count,
                                 int lanes) {
  const Variable *at = pool.scalar("at");
  ExprPtr zero = convert(integer(0), array->type);
  Code loop = countTo(at, count,
                      {assign(vectorAccess(array, plus(first, access(at)), lanes),
                              operation(Op::Lanes, array->type.withLanes(lanes), {zero}))});
  loop.step = lanes;
  loop.hint = Code::Keep;
  return {loop};
}

Codes RegisterLowering::pack(const PlanNode &node, const Scope &scope) {
  const RegisterTiling &tiling = *node.tiling;
  bool ofRows = node.kind == PlanNode::PackRows;
  const RegisterTiling::Side &side = ofRows ? tiling.rows : tiling.columns;
  int lanes = std::min(tiling.lanes, side.width);
  int64_t stripSize = depthOf(tiling) * side.width;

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
  append(result, scan(without(missing, unit.counters).coalesce(), blocks, scope.known, 1,
                      [&](const Substitution &values) {
                        Codes fills;
                        for (const Packed &copy : copies)
                          append(fills,
                                 zeroFill(copy.array, stripStart(tiling, side, blockOf(values)),
                                          stripSize, lanes));
                        return fills;
                      }));

  // Read along the source's rows, whichever way they run.
  const Variables &first = side.alongMemory ? reduction : blocks;
  const Variables &second = side.alongMemory ? blocks : reduction;
  order.insert(order.end(), first.begin(), first.end());
  order.insert(order.end(), second.begin(), second.end());
  order.push_back(side.counter);
  append(result, scan(needed, order, scope.known, lanes, [&](const Substitution &values) {
           ExprPtr index = packedIndex(tiling, side, blockOf(values), values,
                                       minus(values.at(side.counter), blockOf(values)));
           Codes stores;
           for (const Packed &copy : copies)
             stores.push_back(
                 assign(access(copy.array, {index}), statements.expr(copy.operand, values)));
           return stores;
         }));
  return result;
}

Code RegisterLowering::overBlock(
    const RegisterTiling &tiling,
    const std::function<Code(const ExprPtr &, const ExprPtr &)> &body) {
  const Variable *row = pool.scalar("row"), *vector = pool.scalar("vec");
  Code inner =
      countTo(vector, tiling.columns.width / tiling.lanes, {body(access(row), access(vector))});
  inner.hint = Code::Unroll;
  Code outer = countTo(row, tiling.rows.width, {inner});
  outer.hint = Code::Unroll;
  return outer;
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
        own, widen(scalar, tiling.lanes, [&](const ExprPtr &e) -> ExprPtr {
          if (e->variable == placeholder)
            return own;
          bool column = std::ranges::count(packs.at(&tiling.columns), e->variable, &Packed::array);
          return column ? vectorAccess(e->variable, e->operands[0], tiling.lanes) : nullptr;
        }));
  })};
}

Codes RegisterLowering::registers(const PlanNode &node, const Scope &scope,
                                  const std::function<Codes(const Scope &)> &plain) {
  const RegisterTiling &tiling = *node.tiling;
  const RegisterTiling::Side &rows = tiling.rows, &columns = tiling.columns;
  const Scope::Instances &unit = scope.units.at(tiling.unit);
  Variables reduction = reductionCounters(tiling), cell{rows.counter, columns.counter};
  Variables fixed = except(except(unit.counters, reduction), cell);

  // The block runs through the iterations that all its cells have. Where the reduction's bounds
  // depend on the cell, as in a triangular product, plain loops do the ones before and after.
  isl::set cells = without(unit.set, reduction), steps = without(unit.set, cell);
  isl::set common =
      steps.subtract(without(cells.intersect(steps).subtract(unit.set), cell)).coalesce();
  isl::set early = below(common, reduction[0]);
  auto fringe = [&](const isl::set &part) {
    Scope narrowed = scope;
    narrowed.units.at(tiling.unit).set = unit.set.intersect(part).coalesce();
    return plain(narrowed);
  };
  bool ragged = !steps.intersect(scope.known).is_subset(common);

  isl::set runs = without(common, unit.counters).intersect(scope.known).coalesce();
  Type type = tiling.accumulator->type;
  int64_t size = rows.width * columns.width;
  const std::string &name = tiling.accumulator->variable->name;
  const Variable *staged = pool.array(name + "_block", type, size);
  const Variable *accumulators =
      pool.array(name + "_registers", type.withLanes(tiling.lanes), size / tiling.lanes);
  Variables cellOrder = fixed, stepOrder = fixed;
  cellOrder.insert(cellOrder.end(), cell.begin(), cell.end());
  stepOrder.insert(stepOrder.end(), reduction.begin(), reduction.end());
  auto copy = [&](bool in) {
    return scan(cells, cellOrder, runs, tiling.lanes, [&](const Substitution &values) {
      ExprPtr index = plus(times(minus(values.at(rows.counter), access(rows.strip)), columns.width),
                           minus(values.at(columns.counter), access(columns.strip)));
      ExprPtr own = access(staged, {index}), user = statements.expr(tiling.accumulator, values);
      return Codes{in ? assign(own, user) : assign(user, own)};
    });
  };
  auto transfer = [&](bool load) {
    return overBlock(tiling, [&](const ExprPtr &row, const ExprPtr &vector) {
      ExprPtr index = plus(times(row, columns.width / tiling.lanes), vector);
      ExprPtr memory = vectorAccess(staged, times(index, tiling.lanes), tiling.lanes);
      return load ? assign(access(accumulators, {index}), memory)
                  : assign(memory, access(accumulators, {index}));
    });
  };

  Codes body{declare(staged), declare(accumulators)};
  isl::set holes = inBlock(rows, rows.strip)
                       .intersect(inBlock(columns, columns.strip))
                       .subtract(without(cells, fixed));
  append(body, onlyIf(conditionOf(without(holes, cell), runs),
                      zeroFill(staged, integer(0), size, tiling.lanes)));
  append(body, copy(true));
  body.push_back(transfer(true));
  append(body, scan(common, stepOrder, runs, 1, [&](const Substitution &values) {
           return update(tiling, accumulators, values);
         }));
  body.push_back(transfer(false));
  append(body, copy(false));

  Codes result = ragged ? fringe(early) : Codes();
  append(result, onlyIf(conditionOf(runs, scope.known), {block(body)}));
  if (ragged)
    append(result, fringe(early.unite(common).complement()));
  return result;
}

} // namespace lw
