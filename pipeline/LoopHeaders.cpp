#include "pipeline/LoopHeaders.h"
#include "analyzer/LoopDomain.h"
#include "ir/Intervals.h"
#include "ir/Speculation.h"
#include "polyhedral/IslExprs.h"

#include <algorithm>

namespace lw {
namespace {

class CounterChooser {
public:
  CounterChooser(const SourceFile &file, const Model &model, Constants constants, const Plan &plan,
                 HostArithmetic &arithmetic)
      : file(file), model(model), constants(constants), plan(plan), arithmetic(arithmetic) {}

  Codes convert(Codes codes, const isl::set &known) {
    for (Code &code : codes) {
      if (code.kind == Code::For) {
        convertFor(code, known);
      } else if (code.kind == Code::If) {
        isl::set holds = setOf(code.expr);
        code.expr = arithmetic.narrow(code.expr, known);
        code.body = convert(code.body, known.intersect(holds));
        code.otherwise = convert(code.otherwise, known.subtract(holds));
      } else {
        Variables counters = countersOf(plan.units[code.slot].loops);
        for (size_t at = 0; at < counters.size(); ++at)
          code.arguments[at] =
              std::ranges::any_of(inUse,
                                  [&](auto *counter) {
                                    return model.usage.counters.contains(counter) &&
                                           isSpelledBy(counters[at], counter);
                                  })
                  ? nullptr
                  : arithmetic.narrowTo(counters[at]->type, code.arguments[at], known);
      }
    }
    return codes;
  }

private:
  static isl::set iterationsOf(const Code &loop, const isl::set &known) {
    isl::pw_aff counter = named(loop.variable), start = affineOf(loop.start);
    return known.intersect(loop.step > 0 ? counter.ge_set(start) : counter.le_set(start))
        .intersect(counter.sub(start).mod(std::abs(loop.step)).eq_set(constant(0)))
        .intersect(setOf(loop.expr))
        .coalesce();
  }

  /// The original may never have reached the header at sizes for which this place is reached.
  bool isSafeHere(const Node &loop, const isl::set &iterations, const isl::set &known,
                  AffineReader &reader) const {
    if (known.is_subset(model.loops.at(&loop).entries))
      return true;
    const Node &first = *model.region.nodes.front();
    auto isUnsafe = [&](const Expr &operation) {
      Hazards hazard = hazardOf(operation);
      ExprPtr own = withOperands(operation, operation.operands);
      if (hazard == NoHazard || evaluate(own, {}) ||
          (first.kind == Node::Loop && !mentions(own, first.variable) &&
           (alwaysEvaluates(first.start, operation) || alwaysEvaluates(first.expr, operation))))
        return false;
      const isl::set &where = mentions(own, loop.variable) ? iterations : known;
      std::optional<isl::pw_aff> value =
          hazard == Overflows && isLinear(operation) ? reader.value(own, where) : std::nullopt;
      return !value || !arithmetic.fits(*value, operation.type, where);
    };
    return !anyNode(loop.start, isUnsafe) && !anyNode(loop.expr, isUnsafe);
  }

  /// Whether the user's header, read at this new place, runs through just these iterations.
  bool headerServes(const Code &loop, const isl::set &iterations, const isl::set &known) const {
    const Node &origin = *loop.loop->header().origin;
    if (!origin.header.line || loop.step != origin.step ||
        (loop.loop->role() == PlanNode::Parallel && !isCanonical(origin)))
      return false;
    Model scratch{.region = {model.region.function, {}},
                  .usage = model.usage,
                  .derivedSizes = model.derivedSizes,
                  .assumptions = model.assumptions};
    AffineReader reader(scratch, constants == Constants::Symbolic);
    reader.counters = inUse;
    reader.counters.push_back(origin.variable);
    try {
      return readLoopDomain(origin, known, reader).iterations.is_equal(iterations) &&
             isSafeHere(origin, iterations, known, reader) &&
             scratch.assumptions.size() == model.assumptions.size();
    } catch (const Refusal &) {
      return false;
    }
  }

  /// OpenMP takes only `counter < bound` and the like, and compares in the counter's type.
  static bool isCanonical(const Node &loop) {
    const Expr &test = *loop.expr;
    return test.op >= Op::Lt && test.op <= Op::Ge && test.operands[0]->variable == loop.variable &&
           !mentions(test.operands[1], loop.variable) &&
           (test.op == Op::Lt || test.op == Op::Le) == (loop.step > 0);
  }

  /// Whether one of the unit's counters is, in the text, the loop's variable `counter`.
  bool isSpelledBy(const Variable *own, const Variable *counter) const {
    return own == counter ||
           (own->name == counter->name && own->type == counter->type && !own->implicit &&
            model.usage.declared.contains(own) && model.usage.declared.contains(counter));
  }

  /// A unit from a fused loop must mean by the counter's name this loop's value, or not use the
  /// name.
  bool canCountWith(const Variable *counter, const PlanNode &loop, int index) const {
    const Unit &unit = plan.units[index];
    Usage usage = usageOf(unit.nodes);
    usage.mentioned.merge(usage.counters);
    Variables counters = countersOf(unit.loops);
    usage.mentioned.insert(counters.begin(), counters.end());
    return std::ranges::all_of(usage.mentioned, [&](const Variable *used) {
      return used->object()->name != counter->name ||
             (isSpelledBy(used, counter) && std::ranges::count(counters, used) &&
              isCounter(loop.header().values.at(index), used));
    });
  }

  /// The loop with the user's counter for its variable, if it runs through that counter's values.
  std::optional<Code> withSourceCounter(const Code &loop) const {
    const Variable *counter = loop.loop->header().origin->variable;
    std::vector<int> units = unitsOf(*loop.loop);
    if (loop.loop->header().tileLevel > 0 || counter->implicit ||
        !std::ranges::all_of(units,
                             [&](int unit) { return canCountWith(counter, *loop.loop, unit); }))
      return std::nullopt;
    Code renamed = mapExprs({loop}, [&](const ExprPtr &e) {
                     return substitute(e, {{loop.variable, indexOf(counter)}});
                   }).front();
    renamed.variable = counter;
    return renamed;
  }

  bool counterIsWideEnough(const Code &loop, const isl::set &iterations,
                           const isl::set &known) const {
    Type type = loop.variable->type;
    if (type.kind == Type::Unsigned && loop.step < 0)
      return false;
    return arithmetic.fits(affineOf(loop.start), type, known) &&
           arithmetic.fits(named(loop.variable).add_constant(loop.step), type, iterations) &&
           (loop.loop->role() != PlanNode::Parallel ||
            arithmetic.fits(affineOf(loop.expr->operands[1]), type, known));
  }

  /// OpenMP counts the iterations in the counter's type.
  bool spanFits(const Code &loop, const isl::set &iterations) const {
    Type type = loop.variable->type;
    isl::pw_aff counter = named(loop.variable);
    isl::pw_aff distance = counter.sub(affineOf(loop.start)).scale(loop.step > 0 ? 1 : -1);
    return arithmetic.fits(distance.add_constant(2 * std::abs(loop.step) - 1), type,
                           iterations.intersect(withinType(counter.add_constant(loop.step), type)));
  }

  void convertFor(Code &loop, const isl::set &known) {
    bool borrowed = false;
    if (std::optional<Code> renamed = withSourceCounter(loop)) {
      isl::set iterations = iterationsOf(*renamed, known);
      if (headerServes(*renamed, iterations, known))
        renamed->text = file.textOf(loop.loop->header().origin->header);
      borrowed = (!renamed->text.empty() || counterIsWideEnough(*renamed, iterations, known)) &&
                 (loop.loop->role() != PlanNode::Parallel || spanFits(*renamed, iterations));
      if (borrowed)
        loop = *renamed;
    }
    isl::set iterations = iterationsOf(loop, known);
    if (loop.text.empty()) {
      Type type = loop.variable->type;
      loop.start = borrowed ? arithmetic.narrowTo(type, loop.start, known)
                            : arithmetic.narrow(loop.start, known);
      const ExprPtr &bound = loop.expr->operands[1];
      bool ownType = type.kind == Type::Unsigned || loop.loop->role() == PlanNode::Parallel;
      loop.expr = borrowed && ownType && arithmetic.fits(affineOf(bound), type, known)
                      ? binary(loop.expr->op, access(loop.variable),
                               arithmetic.narrowTo(type, bound, known))
                      : arithmetic.narrow(loop.expr, known);
    }
    inUse.push_back(loop.variable);
    loop.body = convert(loop.body, iterations);
    inUse.pop_back();
  }

  const SourceFile &file;
  const Model &model;
  Constants constants;
  const Plan &plan;
  HostArithmetic &arithmetic;
  /// The variables of the loops around the code being converted.
  Variables inUse;
};

} // namespace

Codes useSourceCounters(const SourceFile &file, const Model &model, Constants constants,
                        const Plan &plan, const Codes &loops, HostArithmetic &arithmetic) {
  return CounterChooser(file, model, constants, plan, arithmetic).convert(loops, model.assumed());
}

} // namespace lw
