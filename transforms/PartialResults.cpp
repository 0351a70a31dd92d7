#include "transforms/PartialResults.h"
#include "analyzer/DependenceAnalysis.h"
#include "ir/IndexAlgebra.h"
#include "ir/Intervals.h"
#include "ir/Path.h"
#include "ir/Speculation.h"
#include "transforms/NodeMaker.h"

#include <algorithm>
#include <cmath>

namespace lw {
namespace {

constexpr int64_t MaxTableBytes = 32 << 10;
/// In iterations of an innermost loop. A table's block is longer, to repay clearing and merging it.
constexpr int64_t LeastBlock = 16384, IterationsPerCell = 32;
/// In iterations of a loop around others, for a table.
constexpr int64_t RowsPerBlock = 16;

bool hasInnerLoop(const Model &model, const Node *loop) {
  return std::ranges::any_of(model.loops, [&](auto &entry) {
    return entry.first != loop && encloses(loop, entry.first) &&
           !model.dataTests.contains(entry.first) && !entry.second.iterations.is_empty() &&
           !constantBounds(named(entry.first->variable).sub(entry.second.start),
                           entry.second.iterations)
                .highest;
  });
}

/// 1 where each iteration is a block.
int64_t blockOf(const Model &model, const PartialResult &result) {
  if (hasInnerLoop(model, result.loop))
    return result.cells ? RowsPerBlock : 1;
  return std::max(LeastBlock, IterationsPerCell * result.cells);
}

class PartialMaker : public NodeMaker {
public:
  PartialMaker(const Model &model, const std::vector<PartialResult> &results)
      : NodeMaker(model), results(results) {
    for (const PartialResult &each : results) {
      const Variable &whole = *each.reduction.variable;
      partials[{each.loop, &whole}] = each.cells
                                          ? newArray(whole.name, whole.type, integer(each.cells))
                                          : newScalar(whole.name, whole.type);
      for (const Variable *place : each.places)
        partials[{each.loop, place}] = newScalar(place->name, place->type);
    }
  }

private:
  const Variable *partialAt(const Node &source, const Variable *whole) const {
    auto found = std::ranges::find_if(partials, [&](auto &entry) {
      return entry.first.second == whole && encloses(entry.first.first, &source);
    });
    return found == partials.end() ? nullptr : found->second;
  }

  Nodes leave(const Node &source, Node &copy) override {
    bool isUpdate = source.kind == Node::Statement && partialAt(source, variableSetBy(source));
    changeAccesses(copy, [&](const Expr &, ExprPtr same) -> ExprPtr {
      const Variable *partial = partialAt(source, same->variable);
      return partial ? access(partial, same->operands) : std::move(same);
    });
    // A part of a sum may overflow where the whole never does.
    if (isUpdate)
      copy.expr =
          binary(Op::Assign, copy.expr->operands[0], withoutOverflow(copy.expr->operands[1]));

    Nodes first, last;
    int64_t size = 1;
    for (const PartialResult &each : results)
      if (each.loop == &source) {
        add(each, first, last);
        size = std::max(size, blockOf(model, each));
      }
    if (first.empty())
      return {&copy};
    Node &outer = size == 1 ? copy : blocksOf(source, copy, size);
    outer.children.insert(outer.children.begin(), first.begin(), first.end());
    outer.children.insert(outer.children.end(), last.begin(), last.end());
    for (const Node *child : outer.children)
      edit(child).parent = &outer;
    if (size == 1)
      return {&copy};
    const LoopDomain &domain = model.loops.at(&source);
    return {&onlyIf(source, inTree(without(domain.iterations, {source.variable}), domain.entries),
                    {&outer})};
  }

  /// For a loop that runs at all.
  Node &blocksOf(const Node &source, Node &loop, int64_t size) {
    const isl::set &iterations = model.loops.at(&source).iterations;
    auto [lowest, highest] = boundsOf(named(source.variable), iterations, {source.variable});
    const Variable *number = newScalar(source.variable->name + "_block", IndexType);
    ExprPtr start = plus(inTree(lowest, lowest.domain()), times(access(number), size));
    ExprPtr end = inTree(highest, lowest.domain()),
            counter = narrowed(access(source.variable), IndexType);
    loop.start = narrowed(clone(start), source.variable->type);
    loop.expr = binary(Op::And, binary(Op::Lt, counter, plus(clone(start), size)),
                       binary(Op::Le, clone(counter), clone(end)));
    Node &blocks = countUp(source, number, integer(0), integer(0), {&loop});
    blocks.expr = binary(Op::Le, start, end);
    return blocks;
  }

  /// The statements that begin and end a block.
  void add(const PartialResult &each, Nodes &first, Nodes &last) {
    const Node &place = *each.loop;
    const Reduction &reduction = each.reduction;
    const Variable *partial = partials.at({each.loop, reduction.variable});
    Type type = partial->type;
    bool byCall = reduction.merging == Reduction::ExactByCall;
    ExprPtr identity = byCall ? real(NAN, type) : identityOf(reduction.operation, type);
    auto overCells =
        [&](const std::function<Node &(std::function<ExprPtr(const Variable *)>)> &body) -> Node & {
      if (!each.cells)
        return body([](const Variable *scalar) { return access(scalar); });
      const Variable *cell = newScalar("cell", IndexType);
      return countUp(place, cell, integer(0), integer(each.cells - 1),
                     {&body([&](const Variable *array) { return access(array, {access(cell)}); })});
    };
    first.push_back(&statement(place, nullptr, partial->object()));
    first.push_back(&overCells([&](auto at) -> Node & {
      return statement(place, binary(Op::Assign, at(partial), identity));
    }));
    Nodes places;
    for (const Variable *whole : each.places) {
      const Variable *own = partials.at({each.loop, whole});
      first.push_back(
          &statement(place, binary(Op::Assign, access(own), convert(integer(0), own->type)), own));
      places.push_back(&statement(place, binary(Op::Assign, access(whole), access(own))));
    }
    // The original need not store at all, nor need every element exist.
    last.push_back(&overCells([&](auto at) -> Node & {
      ExprPtr whole = at(reduction.variable), own = at(partial);
      bool isExtreme = reduction.operation == Combiner::Min || reduction.operation == Combiner::Max;
      ExprPtr merged = byCall      ? std::make_shared<Expr>(Expr{
                                         .op = Op::Call,
                                         .type = type,
                                         .operands = {whole, own},
                                         .text = reduction.operation == Combiner::Min ? "fmin" : "fmax"})
                       : isExtreme ? own
                                   : combined(reduction.operation, whole, own);
      Node *store = &statement(place, binary(Op::Assign, whole, merged));
      places.push_back(store);
      if (isExtreme && !byCall)
        store = &onlyIf(place,
                        binary(reduction.operation == Combiner::Min ? Op::Lt : Op::Gt, at(partial),
                               at(reduction.variable)),
                        places);
      return onlyIf(place,
                    byCall ? binary(Op::Eq, at(partial), at(partial))
                           : binary(Op::Ne, at(partial), identity),
                    {store});
    }));
  }

  const std::vector<PartialResult> &results;
  std::map<std::pair<const Node *, const Variable *>, const Variable *> partials;
};

/// 0 unless the loop scatters into the array, within a small table.
int64_t cellsOf(const Model &model, const Variable *array, const Node *loop) {
  if (array->extents.size() != 1 || array->type.isReal() || layoutOf(*array).inRecord)
    return 0;
  int64_t cells = 0;
  for (const Reference &reference : model.references) {
    if (reference.variable() != array || !encloses(loop, model.statementOf(reference).node))
      continue;
    std::optional<Interval> values = possibleValues(reference.expr->operands[0]);
    if (isBounded(*array, 0) && array->extents[0]->op == Op::Integer)
      values = Interval{0, array->extents[0]->integer - 1};
    if (!values || values->low < 0 || values->high >= MaxTableBytes / array->type.bytes())
      return 0;
    cells = std::max(cells, values->high + 1);
  }
  return cells;
}

} // namespace

std::optional<PartialResult> asPartialResult(const Model &model, const Variable *variable,
                                             const Node *loop, bool reassociate) {
  std::optional<Reduction> reduction =
      model.views.empty() ? reductionOf(model, variable, reassociate, loop) : std::nullopt;
  VariableSet places;
  if (!reduction && model.views.empty())
    reduction = extremeWithPlaces(model, variable, loop, places);
  if (!reduction || (reduction->merging == Reduction::Inexact && !reassociate))
    return std::nullopt;
  PartialResult result{loop, *reduction, variable->isArray() ? cellsOf(model, variable, loop) : 0,
                       places};
  // In blocks, a loop that never runs would not set its counter.
  bool canBlock =
      loop->step == 1 && (loop->declaresCounter || model.region.deadAfter(loop->variable));
  if ((variable->isArray() && !result.cells) || (blockOf(model, result) > 1 && !canBlock))
    return std::nullopt;
  return result;
}

int64_t leastPerIteration(const Model &model, const PartialResult &result) {
  return hasInnerLoop(model, result.loop) ? std::max<int64_t>(32, 4 * result.cells / RowsPerBlock)
                                          : 0;
}

Region withPartialResults(const Model &model, const std::vector<PartialResult> &results) {
  return PartialMaker(model, results).run(model.region);
}

} // namespace lw
