#include "codegen/Unrolling.h"
#include "ir/IndexAlgebra.h"
#include "polyhedral/IslExprs.h"

namespace lw {
namespace {

/// The iterations of `loop` in which each unrolled statement that ever fills its strip does, and no
/// other runs. It only guides the generator, which is given the exact instances.
isl::set wholeStrips(const PlanNode &loop, const Scope &scope) {
  Scope inner = inside(scope, loop);
  isl::set whole = everything();
  bool any = false;
  for (const PlanNode &copies : loop.children)
    for (int unit : copies.isWithinStrip() ? unitsOf(copies) : std::vector<int>()) {
      const Scope::Instances &own = inner.units.at(unit);
      auto reaches = [&](int64_t offset) {
        isl::pw_aff first = named(copies.header().strip).add_constant(offset);
        return without(own.set.intersect(within(copies.header().values.at(unit), first,
                                                first.add_constant(copies.header().stride))),
                       own.counters);
      };
      isl::set filled =
          reaches(0).intersect(reaches(copies.header().stripSpan - copies.header().stride));
      bool possible = !filled.is_disjoint(scope.known);
      whole = possible ? whole.intersect(filled) : whole.subtract(without(own.set, own.counters));
      any |= possible;
    }
  return any ? whole.intersect(scope.known).coalesce() : nothing();
}

bool isOneLoop(const Codes &codes, const PlanNode &loop) {
  return codes.size() == 1 && codes[0].kind == Code::For && codes[0].loop == &loop &&
         testsCounter(codes[0]);
}

/// The last value that the loop's test lets through.
ExprPtr limitOf(const Code &loop) {
  Op test = loop.expr->op;
  return plus(loop.expr->operands[1], (test == Op::Gt) - (test == Op::Lt));
}

} // namespace

Codes separateWholeStrips(const PlanNode &loop, const Scope &scope,
                          const std::function<Codes(const Scope &)> &generate) {
  const Variable *variable = loop.header().variable.get();
  Codes plain = generate(scope);
  isl::set whole = wholeStrips(loop, scope);
  if (whole.is_empty() || whole.n_basic_set() > 1 || !isOneLoop(plain, loop))
    return plain;
  Scope steadyPart = scope;
  steadyPart.known = without(whole, {variable}).coalesce();
  Scope inner = inside(scope, loop);
  for (auto &[unit, instances] : steadyPart.units)
    instances.set = without(inner.units.at(unit).set.intersect(whole), {variable});

  Codes steady = generate(steadyPart);
  if (!isOneLoop(steady, loop) || steady[0].step != plain[0].step)
    return plain;

  // What the two ends hold may be empty wherever the middle is not, as in a rectangle.
  int64_t step = plain[0].step;
  isl::set rest = whereAnythingRuns(inner, loop).intersect(steadyPart.known).subtract(whole);
  auto lieBeyond = [&](Op op, const ExprPtr &bound) {
    return !rest.is_disjoint(compare(op, named(variable), affineOf(bound)));
  };
  // The middle must have no gaps, which a stride in the set could leave.
  isl::pw_aff position = named(variable).scale(step);
  if (!rest.is_disjoint(within(position, affineOf(steady[0].start).scale(step),
                               affineOf(limitOf(steady[0])).scale(step).add_constant(1))))
    return plain;
  Code early = plain[0], late = plain[0];
  early.expr = binary(step > 0 ? Op::Lt : Op::Gt, access(variable), steady[0].start);
  ExprPtr trips =
      binary(Op::FloorDiv, times(minus(limitOf(steady[0]), steady[0].start), step > 0 ? 1 : -1),
             integer(std::abs(step)));
  late.start = std::abs(step) == 1 ? plus(limitOf(steady[0]), step)
                                   : plus(steady[0].start, times(plus(trips, 1), step));
  Codes parts;
  if (lieBeyond(early.expr->op, steady[0].start))
    parts.push_back(early);
  parts.push_back(steady[0]);
  if (lieBeyond(step > 0 ? Op::Gt : Op::Lt, limitOf(steady[0])))
    parts.push_back(late);
  ExprPtr hasMiddle = conditionOf(steadyPart.known, scope.known);
  if (isLiteral(hasMiddle, 1))
    return parts;
  return {{.kind = Code::If, .expr = hasMiddle, .body = parts, .otherwise = plain}};
}

Codes unrolledIfConstant(const Code &loop) {
  ExprPtr span =
      loop.loop->header().strip && testsCounter(loop) ? minus(limitOf(loop), loop.start) : nullptr;
  if (!span || span->op != Op::Integer)
    return {loop};
  Codes copies;
  for (int64_t offset = 0; loop.step > 0 ? offset <= span->integer : offset >= span->integer;
       offset += loop.step)
    append(copies, mapExprs(loop.body, [&](const ExprPtr &e) {
             return substituteIndices(e, {{loop.variable, plus(loop.start, offset)}});
           }));
  return copies;
}

} // namespace lw
