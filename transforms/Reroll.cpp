#include "transforms/Reroll.h"
#include "ir/MathFunctions.h"
#include "ir/Path.h"
#include "polyhedral/Remembered.h"
#include "transforms/NodeMaker.h"

#include <algorithm>

namespace lw {
namespace {

constexpr int64_t MaxBlock = 64;

/// Whether it counts an `int` up to a bound, and nothing reads that after it.
bool isPlain(const Model &model, const Node &loop) {
  return loop.kind == Node::Loop && !loop.follows && !loop.stepWraps && loop.setup.empty() &&
         loop.finish.empty() && !model.dataTests.contains(&loop) &&
         loop.variable->type == IntType && loop.expr &&
         (loop.expr->op == Op::Lt || loop.expr->op == Op::Le) &&
         loop.expr->operands[0]->type == IntType &&
         !mentions(loop.expr->operands[1], loop.variable) &&
         (loop.declaresCounter || model.region.deadAfter(loop.variable));
}

std::optional<int64_t> valueOf(const Expr &number) {
  if (number.op == Op::Integer)
    return number.integer;
  if (number.variable && number.variable->kind == Variable::Constant)
    return valueOf(*number.variable->definition);
  return number.variable ? number.variable->onlyValue : std::nullopt;
}

/// The 3 of `counter + 3 < n`, and 0 for the counter alone. Nothing for any other test.
std::optional<int64_t> leadOf(const Node &loop) {
  const Expr &left = *loop.expr->operands[0];
  if (left.variable == loop.variable)
    return 0;
  return left.op == Op::Add && left.operands[0]->variable == loop.variable
             ? valueOf(*left.operands[1])
             : std::nullopt;
}

class Reroller : public NodeMaker {
public:
  Reroller(const Model &model, const Node &blocks) : NodeMaker(model), blocks(blocks) {}

  /// Whether all its work lies in loops over the block, which have only `blocks + lane` and
  /// `array[lane]` for their counters.
  bool fits() {
    if (blocks.step < 2 || blocks.step > MaxBlock || !isPlain(model, blocks) || !leadOf(blocks) ||
        !std::ranges::all_of(blocks.children, [&](auto *child) { return findLaneLoops(*child); }))
      return false;
    bool fits = !laneLoops.empty();
    for (const Node *lanes : laneLoops)
      walk(lanes->children, [&](const Node &node) {
        for (const ExprPtr &expr : {node.start, node.expr})
          fits &= !anyNode(joined(expr, lanes->variable, integer(0)), [&](const Expr &e) {
            return e.variable && (e.variable == blocks.variable || e.variable == lanes->variable ||
                                  declared.contains(e.variable->object()));
          });
      });
    return fits;
  }

  /// The new loop, once the pass has run.
  const Node *merged = nullptr;

private:
  bool findLaneLoops(const Node &node) {
    if (isPlain(model, node) && node.step == 1 && isLiteral(node.start, 0) && leadOf(node) == 0 &&
        valueOf(*node.expr->operands[1]) == blocks.step - (node.expr->op == Op::Le))
      return laneLoops.insert(&node).second;
    if (node.kind == Node::Statement && node.expr)
      return isSameForAllLanes(node);
    if (node.kind == Node::Statement) {
      if (node.variable)
        declared.insert(node.variable);
      return true;
    }
    return node.kind != Node::Opaque && !model.dataTests.contains(&node) && node.setup.empty() &&
           node.finish.empty() && !mentions(node.start, blocks.variable) &&
           !mentions(node.expr, blocks.variable) &&
           std::ranges::all_of(node.children, [&](auto *child) { return findLaneLoops(*child); });
  }

  /// Whether it declares a value that each lane may as well compute for itself.
  bool isSameForAllLanes(const Node &statement) const {
    size_t setters = 0;
    walk({&blocks}, [&](const Node &node) {
      setters += node.expr && variableSetBy(node) == statement.variable;
    });
    return statement.variable && statement.variable->kind == Variable::Scalar && setters == 1 &&
           !anyNode(statement.expr, [&](const Expr &e) {
             return e.variable &&
                    (e.variable == blocks.variable || declared.contains(e.variable->object()));
           });
  }

  /// The first value of the counter that no block holds.
  ExprPtr end() const {
    auto index = [](const ExprPtr &value) { return convert(clone(value), IndexType); };
    int64_t rounding = blocks.step - 1 + (blocks.expr->op == Op::Le) - *leadOf(blocks);
    ExprPtr length = binary(Op::Sub, index(blocks.expr->operands[1]), index(blocks.start)),
            count =
                binary(Op::Div, binary(Op::Add, length, integer(rounding)), integer(blocks.step));
    // Register tiles need bounds without a division. The model takes `x | 0` as a size of its own.
    if (!anyNode(count, [&](const Expr &e) { return model.usage.counters.contains(e.variable); }))
      count = binary(Op::BitOr, count, integer(0));
    return binary(Op::Add, index(blocks.start), binary(Op::Mul, count, integer(blocks.step)));
  }

  /// With `counter` for each `blocks + lane`, and a scalar for each `array[lane]`.
  ExprPtr joined(const ExprPtr &expr, const Variable *lane, const ExprPtr &counter) {
    std::map<const Expr *, ExprPtr> done;
    return replaceParts(expr, [&](const ExprPtr &e) -> ExprPtr {
      auto is = [&](size_t at, const Variable *variable) {
        return withoutExactCasts(e->operands[at])->variable == variable;
      };
      if (e->op == Op::Add && !e->type.isReal() &&
          ((is(0, blocks.variable) && is(1, lane)) || (is(0, lane) && is(1, blocks.variable))))
        return convert(clone(counter), e->type);
      const Variable *array = e->variable;
      if (!array || !declared.contains(array->object()) || array->path.size() != 1 ||
          !isDirect(*array) || e->operands.size() != 1 || !is(0, lane))
        return nullptr;
      const Variable *&scalar = scalars[array->object()];
      if (!scalar)
        scalar = newScalar(array->name, array->type);
      // The two uses of x in `x += y` stay one node.
      return done.try_emplace(e.get(), access(scalar)).first->second;
    });
  }

  Nodes leave(const Node &source, Node &copy) override {
    if (laneLoops.contains(&source)) {
      walk(copy.children, [&](const Node &node) {
        for (ExprPtr *expr : {&edit(&node).start, &edit(&node).expr})
          *expr = joined(*expr, source.variable, access(blocks.variable));
      });
      return copy.children;
    }
    if (source.kind == Node::Statement && scalars.contains(source.variable))
      copy.variable = scalars.at(source.variable);
    if (&source == &blocks) {
      copy.expr = binary(Op::Lt, convert(access(blocks.variable), IndexType), end());
      copy.step = 1;
      copy.stride = integer(1, IntType);
      merged = &copy;
    }
    return {&copy};
  }

  const Node &blocks;
  std::set<const Node *> laneLoops;
  /// Within `blocks`, and outside the loops over the lanes.
  VariableSet declared;
  std::map<const Variable *, const Variable *> scalars;
};

bool carriesDependence(NestAnalysis &analysis, const Node *loop) {
  const Model &model = analysis.model();
  return std::ranges::any_of(analysis.dependences(), [&](const Dependence &dependence) {
    const Statement &from = model.statementOf(model.references[dependence.source]),
                    &to = model.statementOf(model.references[dependence.sink]);
    size_t depth = std::ranges::find(from.loops, loop) - from.loops.begin();
    return depth < sharedDepth(from.loops, to.loops) &&
           !remembered::isSubset(dependence.pairs.intersect(sameIterations(from, to, depth)),
                                 sameIterations(from, to, depth + 1));
  });
}

} // namespace

std::unique_ptr<NestAnalysis>
rerolled(const Model &model,
         const std::function<std::unique_ptr<NestAnalysis>(const Region &)> &analyse) {
  if (!model.exits.empty() || errorsOf(model.region.nodes) == EitherError)
    return nullptr;
  std::unique_ptr<NestAnalysis> result;
  walk(model.region.nodes, [&](const Node &loop) {
    Reroller reroller(model, loop);
    if (result || loop.kind != Node::Loop || !reroller.fits())
      return;
    // The new tree no longer names the constants that gave the blocks their length.
    model.region.resolution->reliedOn.insert(model.folded.begin(), model.folded.end());
    try {
      result = analyse(reroller.run(model.region));
      if (carriesDependence(*result, reroller.merged))
        result.reset();
    } catch (const Refusal &) {
      result.reset();
    }
  });
  return result;
}

} // namespace lw
