#include "transforms/RegisterTiling.h"
#include "polyhedral/Legality.h"

#include <algorithm>

namespace lw {
namespace {

/// Inner reduction loops, such as a filter's taps, join the packed block up to this many
/// iterations.
constexpr int64_t MaxInnerReduction = 64;
/// Fewer iterations than this do not repay loading the accumulators.
constexpr double MinReduction = 8;
constexpr int64_t RowsPerWorkItem = 256;

class ReuseFinder {
public:
  ReuseFinder(const Group &group, int unit)
      : planning(group.planning()), unit(unit), loops(group.freeLoops(unit)),
        instances(planning.original.units[unit].instances),
        assignment(planning.original.units[unit].nodes.front()->expr) {}

  std::optional<TwoWayReuse> find() {
    if (loops.size() < 3 || !planning.cost.vectorizable(unit) || instances.n_basic_set() != 1 ||
        instances.involves_locals() || !isPlain())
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
        if (row == column || !split(assignment->operands[1], row, column, rows, columns))
          continue;
        bool reused = !columns.operands.empty() &&
                      std::ranges::any_of(rows.operands, [&](auto &e) { return varies(e, row); });
        std::pair score(strideOf(target(), column) == CostModel::Stride::Unit,
                        planning.cost.trips(column));
        if (!reused || (bestScore && score < *bestScore))
          continue;
        bestScore = score;
        best.row = row;
        best.column = column;
        best.tiling.rows = rows;
        best.tiling.columns = columns;
      }
    if (!bestScore || !chooseSizes(best))
      return std::nullopt;
    return best;
  }

private:
  const ExprPtr &target() const { return assignment->operands[0]; }

  /// Padding lanes compute with zeros, which an integer division must not meet.
  bool isPlain() const {
    bool plain = true;
    walk(assignment, [&](const ExprPtr &e) {
      plain &= e->type.isReal() || (e->op != Op::Div && e->op != Op::Rem) ||
               e->operands[1]->op == Op::Integer;
    });
    std::vector<int> references = planning.cost.referencesOf(unit);
    return plain && std::ranges::all_of(
                        references, [&](int r) { return planning.model.references[r].affine(); });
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
             RegisterTiling::Side &columns) const {
    if (sameExpr(*expr, *target()))
      return true;
    bool alongRows = varies(expr, row), alongColumns = varies(expr, column);
    if (alongRows && alongColumns)
      return expr->op != Op::Access && std::ranges::all_of(expr->operands, [&](auto &e) {
               return split(e, row, column, rows, columns);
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
    for (auto at = candidates.rbegin(); at != candidates.rend() && (*at)->step == 1; ++at) {
      const Variable *counter = (*at)->variable;
      reuse.reductions.insert(reuse.reductions.begin(), *at);
      auto &depths = reuse.tiling.depths;
      auto [low, high] = constantBounds(named(counter), instances);
      bool isShort = low && high && *high - *low < MaxInnerReduction / inner &&
                     without(instances, {counter})
                         .intersect(within(named(counter), constant(*low), constant(*high + 1)))
                         .is_subset(instances);
      if (!isShort || at + 1 == candidates.rend() || at[1]->step != 1) {
        depths.insert(depths.begin(), {counter, constant(0), inner});
        return planning.cost.work(unit, reuse.reductions) >= MinReduction;
      }
      depths.insert(depths.begin(), {counter, constant(*low), *high - *low + 1});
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
    for (const ExprPtr &operand : tiling.columns.operands)
      walk(operand, [&](const ExprPtr &e) {
        if (referenceTo(e) && strideOf(e, reuse.column) == CostModel::Stride::Far)
          tiling.columns.alongMemory = false;
      });
    tiling.lanes = machine.vectorBytes / bytes;

    // The block that does most updates for each load, with registers left for the operands.
    double bestRatio = 0, columns = planning.cost.trips(reuse.column);
    for (int rows : {2, 4, 8})
      for (int vectors : {1, 2, 3}) {
        int registers = vectors * (rows + columnOperands) + rowOperands;
        double ratio = double(rows * vectors) / (rows * rowOperands + vectors * columnOperands);
        if (registers <= machine.vectorRegisters && ratio > bestRatio &&
            rows <= planning.cost.trips(reuse.row) && vectors * tiling.lanes <= columns) {
          bestRatio = ratio;
          tiling.rows.width = rows;
          tiling.columns.width = vectors * tiling.lanes;
        }
      }
    if (bestRatio == 0)
      return false;

    // Packed rows fill half of the first cache level, and packed columns half of the second.
    int64_t inner = tiling.depths.front().extent;
    int64_t depth =
        std::min<int64_t>(256, machine.level1Bytes / 2 / (tiling.rows.width * rowOperands * bytes));
    tiling.depths.front().extent = std::max<int64_t>(1, depth / inner);
    int64_t stripBytes =
        tiling.depths.front().extent * inner * tiling.columns.width * columnOperands * bytes;
    tiling.columnTileSize =
        tiling.columns.width * std::clamp<int64_t>(machine.level2Bytes / 2 / stripBytes, 1, 10);
    reuse.rowTileSize = RowsPerWorkItem;
    return true;
  }

  const Planning &planning;
  int unit;
  Nodes loops;
  isl::set instances;
  ExprPtr assignment;
};

} // namespace

std::optional<TwoWayReuse> findTwoWayReuse(const Group &group, int unit) {
  if (group.planning().original.units[unit].instances.is_empty())
    return std::nullopt;
  return ReuseFinder(group, unit).find();
}

std::optional<PlanNode> tileRegisters(const Group &group, const TwoWayReuse &reuse) {
  auto tiling = std::make_shared<RegisterTiling>(reuse.tiling);
  auto loopOver = [&](const Node *source, PlanNode::Role role = PlanNode::Sequential) {
    return group.header({{reuse.unit, source}}, role);
  };
  auto tilesOf = [&](const Node *source, int64_t size, const char *suffix) {
    PlanNode points = loopOver(source);
    points.stride = 1;
    PlanNode tiles = tileLoopOf(points, size);
    tiles.variable->name = source->variable->name + suffix;
    return tiles;
  };

  std::vector<PlanNode> nest;
  for (const Node *loop : group.freeLoops(reuse.unit))
    if (loop != reuse.row && loop != reuse.column && !std::ranges::count(reuse.reductions, loop))
      nest.push_back(loopOver(loop));
  for (const PlanNode &outer : group.outerLoops())
    if (outer.stride == tiling->columnTileSize && outer.points.contains(reuse.unit) &&
        isCounter(outer.points.at(reuse.unit), reuse.column->variable))
      tiling->columnTile = outer.variable.get();
  if (!tiling->columnTile)
    tiling->columnTile =
        nest.emplace_back(tilesOf(reuse.column, tiling->columnTileSize, "_tile")).variable.get();
  RegisterTiling::Depth &depth = tiling->depths.front();
  depth.origin =
      named(nest.emplace_back(tilesOf(reuse.reductions[0], depth.extent, "_tile")).variable.get());
  nest.push_back({.kind = PlanNode::PackColumns, .tiling = tiling});
  tiling->rows.strip =
      nest.emplace_back(tilesOf(reuse.row, tiling->rows.width, "_block")).variable.get();
  nest.push_back({.kind = PlanNode::PackRows, .tiling = tiling});
  tiling->columns.strip =
      nest.emplace_back(tilesOf(reuse.column, tiling->columns.width, "_block")).variable.get();
  nest.push_back({.kind = PlanNode::Registers, .tiling = tiling});
  for (const Node *loop : reuse.reductions)
    nest.push_back(loopOver(loop));
  nest.push_back(loopOver(reuse.row, PlanNode::Parallel));
  nest.emplace_back(loopOver(reuse.column, PlanNode::Vector)).lanes = tiling->lanes;

  auto wrap = [](const std::vector<PlanNode> &loops, PlanNode inner) {
    for (auto loop = loops.rbegin(); loop != loops.rend(); ++loop)
      inner = around(*loop, {std::move(inner)});
    return inner;
  };
  PlanNode result = wrap(nest, leafNode(reuse.unit));
  const Planning &planning = group.planning();
  if (findViolation(planning.model, planning.constraints.dependences, planning.original,
                    wrap(group.outerLoops(), result)))
    return std::nullopt;
  return result;
}

} // namespace lw
