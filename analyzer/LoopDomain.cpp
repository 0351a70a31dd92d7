#include "analyzer/LoopDomain.h"

namespace lw {
namespace {

/// The values of the loop's counter that come at least `gap` after one in `values`.
isl::set laterThan(const isl::set &values, const Node &loop, int64_t gap, bool exactly) {
  isl::multi_id counter = tuple("counter", {loop.variable});
  isl::map from = image(counter, {progressOf(&loop).add_constant(exactly ? gap : gap - 1)});
  isl::map to = image(counter, {progressOf(&loop)});
  return values.unbind_params(counter)
      .apply(exactly ? coincides(from, to) : precedes(from, to))
      .bind(counter);
}

} // namespace

LoopDomain readLoopDomain(const Node &loop, const isl::set &entries, AffineReader &reader) {
  const std::string &name = loop.variable->name;
  Span header = headOf(loop);
  std::optional<isl::pw_aff> start;
  if (!mentions(loop.start, loop.variable))
    start = reader.value(loop.start, entries);
  if (!start)
    throw unknown(header, "the first value of '" + name +
                              "' is not affine in outer counters and unchanging sizes");
  isl::pw_aff counter = named(loop.variable);
  int64_t stride = std::abs(loop.step);
  isl::set onward =
      entries.intersect(loop.step > 0 ? counter.ge_set(*start) : counter.le_set(*start));
  isl::set onStride = counter.sub(*start).mod(stride).eq_set(constant(0));

  std::vector<AffineReader::Wrap> wraps;
  reader.deferredWraps = &wraps;
  Truth test = reader.truth(loop.expr, onward);
  reader.deferredWraps = nullptr;
  if (!test.exact)
    throw unknown(header,
                  "the test of loop '" + name + "' is not affine in counters and unchanging sizes");

  // The loop stops at the first failure, whatever the test says of later values.
  isl::set iterations = test.mayHold.intersect(onStride);
  isl::set failures = test.mayFail.intersect(onStride);
  if (!laterThan(test.mayFail, loop, 1, true).is_disjoint(test.mayHold))
    iterations = iterations.subtract(laterThan(failures, loop, 1, false));

  auto ruleOut = [&](Assumption::Kind kind, Span where, const std::string &what,
                     const isl::set &violations) {
    if (reader.impossible(violations))
      return;
    if (!reader.avoidable(violations, entries))
      throw unknown(where, "loop '" + name + "' is modelled only if " + what);
    reader.assume(kind, where, what, violations);
  };
  isl::set ending = without(failures, {loop.variable});
  if (isl::set endless = entries.subtract(ending); !endless.is_empty()) {
    ruleOut(Assumption::Terminates, header, "its counter reaches the bound without wrapping around",
            endless);
    iterations = iterations.intersect(ending);
  }
  isl::set tested =
      entries.intersect(counter.eq_set(*start)).unite(laterThan(iterations, loop, stride, true));
  // Overflow of an int or long counter is undefined; any other wraps.
  if (Type type = loop.variable->type;
      type.kind == Type::Unsigned || type.bits < 32 || loop.stepWraps)
    wraps.push_back({header, tested.subtract(withinType(counter, type))});
  for (auto &[where, violations] : wraps)
    ruleOut(Assumption::NoWrap, where.line ? where : header,
            "the arithmetic of its header does not wrap around", violations.intersect(tested));
  return {entries, iterations.coalesce(), *start};
}

} // namespace lw
