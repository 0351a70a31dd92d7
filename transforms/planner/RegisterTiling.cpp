#include "transforms/planner/RegisterTiling.h"
#include "polyhedral/NodeSafety.h"

#include <algorithm>

namespace lw {
namespace {

/// Inner reduction loops, such as a filter's taps, join the packed block up to this many
/// iterations.
constexpr int64_t MaxInnerReduction = 64;
/// Fewer iterations than this do not repay loading the accumulators.
constexpr double MinReduction = 8;
/// Of what is packed at a time. More gains nothing, and leaves the cores fewer pieces to share.
constexpr int64_t MaxDepth = 256, MaxTileColumns = 256;
/// Tiles that are there already set the sizes of packed copies, up to this.
constexpr int64_t MaxGivenTile = 4096;

/// The innermost of the group's outer loops over tiles of the counter that hold whole blocks.
const PlanNode *tileAround(const Group &group, int unit, const Variable *counter, int64_t block) {
  const PlanNode *found = nullptr;
  for (const PlanNode &outer : group.outerLoops())
    if (outer.header().points.contains(unit) &&
        isCounter(outer.header().points.at(unit), counter) && outer.header().stride % block == 0 &&
        outer.header().stride <= MaxGivenTile)
      found = &outer;
  return found;
}

class ReuseFinder {
public:
  ReuseFinder(const Group &group, int unit, const std::optional<BlockShape> &wish)
      : group(group), planning(group.planning()), wish(wish), unit(unit),
        loops(group.freeLoops(unit)), instances(planning.original.units[unit].instances),
        assignment(planning.original.units[unit].nodes.front()->expr) {}

  std::optional<TwoWayReuse> find() {
    if (loops.size() < 3 || obstacleToLanes(planning.model, planning.constraints, own()) ||
        !isPlain())
      return std::nullopt;
    Nodes moving, reductions;
    for (const Node *loop : loops)
      (varies(target(), loop) ? moving : reductions).push_back(loop);
    TwoWayReuse best{.unit = unit};
    if (!chooseReductions(reductions, best))
      return std::nullopt;
    std::optional<std::pair<bool, double>> bestScore;
    for (const Node *column : moving)
      for (const Node *row : moving) {
        RegisterTiling::Side rows{row->variable}, columns{column->variable};
        if (row == column || (wish && (row != wish->row || column != wish->column)) ||
            !split(assignment->operands[1], row, column, rows, columns))
          continue;
        bool reused = !columns.operands.empty() &&
                      std::ranges::any_of(rows.operands, [&](auto &e) { return varies(e, row); });
        std::pair score(strideOf(target(), column) == CostModel::Stride::Unit,
                        group.trips(unit, column));
        if (!reused || (bestScore && score < *bestScore))
          continue;
        bestScore = score;
        best.row = row;
        best.column = column;
        best.tiling.rows = rows;
        best.tiling.columns = columns;
      }
    if (!bestScore || !chooseSizes(best) ||
        obstacleToRegisters(planning.model, planning.constraints, own(), best.tiling))
      return std::nullopt;
    return best;
  }

private:
  const ExprPtr &target() const { return assignment->operands[0]; }

  const Unit &own() const { return planning.original.units[unit]; }

  bool isPlain() const {
    const isl::set &domain = planning.model.statements[own().statements.front()].instances;
    std::vector<int> references = planning.cost.referencesOf(unit);
    return domain.n_basic_set() == 1 && !domain.involves_locals() &&
           std::ranges::all_of(references,
                               [&](int r) { return planning.model.references[r].affine(); });
  }

  std::optional<int> referenceTo(const ExprPtr &expr) const {
    for (int reference : planning.cost.referencesOf(unit))
      if (planning.model.references[reference].expr == expr)
        return reference;
    return std::nullopt;
  }

  CostModel::Stride strideOf(const ExprPtr &expr, const Node *loop) const {
    return planning.cost.stride(*referenceTo(expr), loop);
  }

  bool varies(const ExprPtr &expr, const Node *loop) const {
    if (referenceTo(expr))
      return strideOf(expr, loop) != CostModel::Stride::None;
    return expr->variable == loop->variable ||
           std::ranges::any_of(expr->operands, [&](auto &e) { return varies(e, loop); });
  }

  /// Sorts the largest parts of `expr` that lack the accumulator to the side that they vary along.
  bool split(const ExprPtr &expr, const Node *row, const Node *column, RegisterTiling::Side &rows,
             RegisterTiling::Side &columns, bool isTerm = false) const {
    if (sameExpr(*expr, *target()))
      return true;
    bool alongRows = varies(expr, row), alongColumns = varies(expr, column);
    // A packed product could not fuse with its sum, as it may in the original.
    bool mayFuse = isTerm && expr->op == Op::Mul && expr->type.isReal() && !expr->rounded;
    if ((alongRows && alongColumns) || mayFuse)
      return expr->op != Op::Access && std::ranges::all_of(expr->operands, [&](auto &e) {
               return split(e, row, column, rows, columns,
                            expr->op == Op::Add || expr->op == Op::Sub);
             });
    bool changes = false;
    walk(expr, [&](const ExprPtr &e) {
      const Usage &usage = planning.model.usage;
      changes |= e->variable && (e->variable->isArray() || usage.assigned.contains(e->variable) ||
                                 usage.counters.contains(e->variable));
    });
    if (changes)
      (alongColumns ? columns : rows).operands.push_back(expr);
    return true;
  }

  /// Takes the innermost loops that always run through one short range, and one loop more.
  bool chooseReductions(const Nodes &candidates, TwoWayReuse &reuse) const {
    int64_t inner = 1;
    for (auto at = candidates.rbegin(); at != candidates.rend() && std::abs((*at)->step) == 1;
         ++at) {
      bool falling = (*at)->step < 0;
      const Variable *counter = (*at)->variable;
      reuse.reductions.insert(reuse.reductions.begin(), *at);
      auto &depths = reuse.tiling.depths;
      auto [low, high] = constantBounds(named(counter), instances);
      bool isShort = low && high && *high - *low < MaxInnerReduction / inner &&
                     without(instances, {counter})
                         .intersect(within(named(counter), constant(*low), constant(*high + 1)))
                         .is_subset(instances);
      if (!isShort || at + 1 == candidates.rend() || std::abs(at[1]->step) != 1) {
        depths.insert(depths.begin(), {counter, constant(0), inner, falling});
        return wish || planning.cost.work(unit, reuse.reductions) >= MinReduction;
      }
      depths.insert(depths.begin(), {counter, constant(*low), *high - *low + 1, falling});
      inner *= *high - *low + 1;
    }
    return false;
  }

  static int distinct(const std::vector<ExprPtr> &operands) {
    int count = 0;
    for (auto at = operands.begin(); at != operands.end(); ++at)
      count += std::none_of(operands.begin(), at, [&](auto &e) { return sameExpr(*e, **at); });
    return count;
  }

  bool chooseSizes(TwoWayReuse &reuse) const {
    const Target &machine = planning.target;
    RegisterTiling &tiling = reuse.tiling;
    int bytes = planning.cost.elementBytes(unit);
    int rowOperands = distinct(tiling.rows.operands);
    int columnOperands = distinct(tiling.columns.operands);
    tiling.unit = unit;
    tiling.assignment = assignment;
    tiling.accumulator = target();
    for (auto [side, loop] : {std::pair(&tiling.rows, reuse.row), {&tiling.columns, reuse.column}})
      for (const ExprPtr &operand : side->operands)
        side->alongMemory &= !anyFar(operand, loop);
    tiling.lanes = machine.vectorBytes / bytes;
    if (wish ? !takeWish(tiling) : !chooseBlock(reuse, rowOperands, columnOperands))
      return false;

    // Packed rows fill half of the first cache level, and packed columns half of the second.
    RegisterTiling::Depth &outermost = tiling.depths.front();
    int64_t inner = outermost.extent;
    int64_t depth = std::min<int64_t>(MaxDepth, machine.level1Bytes / 2 /
                                                    (tiling.rows.width * rowOperands * bytes));
    outermost.extent = std::max<int64_t>(1, depth / inner);
    if (const PlanNode *tile = tileAround(group, unit, outermost.counter, 1))
      outermost.extent = tile->header().stride;
    int64_t stripBytes = outermost.extent * inner * tiling.columns.width * columnOperands * bytes;
    tiling.columnTileSize =
        tiling.columns.width * std::clamp<int64_t>(machine.level2Bytes / 2 / stripBytes, 1,
                                                   MaxTileColumns / tiling.columns.width);
    reuse.rowTileSize =
        std::max<int64_t>(1, machine.level1Bytes / 128 / tiling.rows.width) * tiling.rows.width;
    return true;
  }

  bool anyFar(const ExprPtr &operand, const Node *loop) const {
    bool found = false;
    walk(operand, [&](const ExprPtr &e) {
      found |= referenceTo(e) && strideOf(e, loop) == CostModel::Stride::Far;
    });
    return found;
  }

  bool takeWish(RegisterTiling &tiling) const {
    tiling.rows.width = wish->rows;
    tiling.columns.width = wish->columns;
    while (wish->columns % tiling.lanes != 0)
      tiling.lanes /= 2;
    return wish->rows <= 16 && tiling.lanes > 1 && wish->columns <= 8 * tiling.lanes;
  }

  /// The block that does most updates for each load, with registers left for the operands and for
  /// a product that is not fused.
  bool chooseBlock(TwoWayReuse &reuse, int rowOperands, int columnOperands) const {
    RegisterTiling &tiling = reuse.tiling;
    double bestRatio = 0;
    for (int rows : {2, 4, 6, 8})
      for (int vectors : {1, 2, 3}) {
        int registers = vectors * (rows + columnOperands) + rowOperands + 1;
        double ratio = double(rows * vectors) / (rows * rowOperands + vectors * columnOperands);
        if (registers <= planning.target.vectorRegisters && ratio > bestRatio &&
            rows <= group.trips(unit, reuse.row) &&
            vectors * tiling.lanes <= group.trips(unit, reuse.column)) {
          bestRatio = ratio;
          tiling.rows.width = rows;
          tiling.columns.width = vectors * tiling.lanes;
        }
      }
    return bestRatio > 0;
  }

  const Group &group;
  const Planning &planning;
  std::optional<BlockShape> wish;
  int unit;
  Nodes loops;
  isl::set instances;
  ExprPtr assignment;
};

} // namespace

std::optional<TwoWayReuse> findTwoWayReuse(const Group &group, int unit,
                                           const std::optional<BlockShape> &wish) {
  if (group.planning().original.units[unit].instances.is_empty())
    return std::nullopt;
  return ReuseFinder(group, unit, wish).find();
}

bool holdsInRegisters(const std::vector<PlanNode> &nodes, const Plan &plan, int unit) {
  return std::ranges::any_of(nodes, [&](const PlanNode &node) {
    return node.tiling() ? plan.units[node.tiling()->unit].statements == plan.units[unit].statements
                         : holdsInRegisters(node.children, plan, unit);
  });
}

PlanNode registerNest(const Group &group, const TwoWayReuse &reuse) {
  auto tiling = std::make_shared<RegisterTiling>(reuse.tiling);
  auto loopOver = [&](const Node *source, PlanNode::Role role = PlanNode::Sequential) {
    return group.header({{reuse.unit, source}}, role);
  };
  auto tilesOf = [&](const Node *source, int64_t size, const char *suffix) {
    PlanNode points = loopOver(source);
    points.header().stride = 1;
    PlanNode tiles = tileLoopOf(points, size);
    tiles.header().variable->name = source->variable->name + suffix;
    return tiles;
  };

  std::vector<PlanNode> nest;
  for (const Node *loop : group.freeLoops(reuse.unit))
    if (loop != reuse.row && loop != reuse.column && !std::ranges::count(reuse.reductions, loop))
      nest.push_back(loopOver(loop));
  const PlanNode *columns =
      tileAround(group, reuse.unit, reuse.column->variable, tiling->columns.width);
  if (!columns)
    columns = &nest.emplace_back(because(tilesOf(reuse.column, tiling->columnTileSize, "_tile"),
                                         "the packed columns fit the second cache level"));
  tiling->columnTile = columns->header().variable.get();
  tiling->columnTileSize = columns->header().stride;
  RegisterTiling::Depth &depth = tiling->depths.front();
  const PlanNode *depths = tileAround(group, reuse.unit, depth.counter, 1);
  if (!depths)
    depths = &nest.emplace_back(because(tilesOf(reuse.reductions[0], depth.extent, "_tile"),
                                        "the packed rows fit the first cache level"));
  depth.origin = named(depths->header().variable.get());
  nest.push_back({.payload = PlanNode::PackColumns{{tiling}},
                  .reason = "each value that is loaded serves a whole row or column of the block"});
  tiling->rows.strip =
      nest.emplace_back(tilesOf(reuse.row, tiling->rows.width, "_block")).header().variable.get();
  nest.push_back({.payload = PlanNode::PackRows{{tiling}}});
  tiling->columns.strip = nest.emplace_back(tilesOf(reuse.column, tiling->columns.width, "_block"))
                              .header()
                              .variable.get();
  nest.push_back({.payload = PlanNode::Registers{{tiling}}});
  for (const Node *loop : reuse.reductions)
    nest.push_back(loopOver(loop));
  nest.push_back(loopOver(reuse.row, PlanNode::Parallel));
  nest.emplace_back(loopOver(reuse.column, PlanNode::Vector)).header().lanes = tiling->lanes;

  return around(nest, {leafNode(reuse.unit)});
}

} // namespace lw
