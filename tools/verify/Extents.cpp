#include "tools/verify/Extents.h"
#include "analyzer/AffineReader.h"
#include "ir/Path.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>

namespace lw::verification {
namespace {

/// Of a large declared array, twice what is touched and a margin is filled and compared. This is
/// the margin of the first subscript, and each later one has a quarter of the one before.
constexpr int64_t Margin = 64;
/// For a function without sizes.
constexpr int64_t DefaultLength = 64;
/// How far local variables are followed back to what they were computed from.
constexpr int MaxHops = 4;
constexpr int64_t MaxLength = int64_t(1) << 40;

class ExtentFinder {
public:
  ExtentFinder(const Memory &memory, const std::vector<int64_t> &sizes, const Givens &givens)
      : memory(memory), model(memory.model()), reader(model, false), givens(givens),
        result{.sizes = sizes}, largest(sizes.empty() ? DefaultLength : std::ranges::max(sizes)) {}

  std::optional<Extents> find() {
    if (!fixSizes())
      return std::nullopt;
    findSkippedCode();
    result.indexLimit =
        std::max<int64_t>(result.sizes.empty() ? largest : std::ranges::min(result.sizes), 1);
    for (;; result.indexLimit /= 2) {
      touched.assign(memory.parts.size(), NoValues);
      result.work = 0;
      result.runningStatements = result.busyLoops = 0;
      dataStrays = false;
      if (!std::ranges::all_of(model.statements, [&](auto &each) { return addStatement(each); }))
        return std::nullopt;
      if (!dataStrays || result.indexLimit == 1)
        break;
    }
    result.parts.resize(memory.parts.size());
    // Children come after their parents, whose elements they make up.
    for (const Part &part : llvm::reverse(memory.parts))
      if (part.isElements() && !settle(part))
        return std::nullopt;
    for (const Part &part : memory.parts)
      result.bytes += bytesOf(part);
    return result;
  }

private:
  bool fixSizes() {
    for (size_t at = 0; at < memory.sizes.size(); ++at) {
      const Size &size = memory.sizes[at];
      values[size.variable] = size.isNegated ? -result.sizes[at] : result.sizes[at];
      if (result.sizes[at] < 0 && size.end)
        return false;
    }
    for (const auto &derived : model.derivedSizes) {
      std::optional<int64_t> value = evaluate(derived->definition, values);
      if (!value)
        return false;
      values[derived.get()] = *value;
    }
    for (auto [variable, value] : values) {
      point = point.intersect(named(variable).eq_set(constant(value)))
                  .intersect(withinType(constant(value), variable->type));
      literals[variable] = integer(value, variable->type);
    }
    auto holds = [&](const isl::set &set) { return !set.intersect(point).is_empty(); };
    for (const Assumption &assumption : model.assumptions) {
      if (assumption.kind != Assumption::WithinRow && !holds(assumption.holds))
        return false;
      result.isUsual &= holds(assumption.holds);
    }
    return holds(model.context);
  }

  /// The model goes on past `if (n != m) return;`, whatever the sizes are.
  void findSkippedCode() {
    for (const Gap &gap : memory.function.gaps) {
      const Node *holder = nullptr;
      walk(model.region.nodes, [&](const Node &node) {
        if (node.parent && node.parent->kind == Node::If && node.span.contains(gap.where))
          holder = &node;
      });
      if (gap.kind == Gap::Jumps && holder && model.reach.contains(holder) &&
          !nearest(holder,
                   [&](const Node &outer) {
                     return outer.kind == Node::Loop || model.dataTests.contains(&outer);
                   }) &&
          !model.reach.at(holder).intersect(point).is_empty())
        skipped.push_back({gap.where.end, gap.reach.end});
    }
  }

  /// Where nothing tells, it guesses. The sanitizers show if that falls short.
  Interval rangeOf(const ExprPtr &expr, int hops = 0) const {
    Interval guess{0, std::max<int64_t>(largest, 0)};
    auto lookUp = [&](const Expr &read) -> Interval {
      const Variable *variable = read.variable;
      if (values.contains(variable))
        return {values.at(variable)};
      if (counters.contains(variable))
        return counters.at(variable);
      Interval range = memory.fills(variable) ? Interval{0, result.indexLimit - 1} : NoValues;
      for (const Statement &statement : model.statements)
        if (const ExprPtr &e = statement.node->expr;
            variable && e && e->op == Op::Assign && e->operands[0]->variable == variable)
          range = range.with(hops == MaxHops || mentions(e->operands[1], variable)
                                 ? guess
                                 : rangeOf(e->operands[1], hops + 1));
      return range.isEmpty() ? guess : range;
    };
    std::optional<Interval> range = intervalOf(expr, lookUp);
    return range && range->low > -MaxLength && range->high < MaxLength ? *range : guess;
  }

  static std::optional<Interval> exactRange(const isl::pw_aff &value, const isl::set &where) {
    auto [lowest, highest] = constantBounds(value, where);
    return lowest && highest ? std::optional(Interval{*lowest, *highest}) : std::nullopt;
  }

  Interval rangeOfCounter(const Node &loop, const isl::set &instances) const {
    if (std::optional<Interval> exact = exactRange(named(loop.variable), instances))
      return *exact;
    ExprPtr test = loop.expr;
    while (test->op == Op::And || test->op == Op::Cast)
      test = test->operands[0];
    bool compares = isComparison(test->op) && mentions(test->operands[0], loop.variable);
    Interval bound = compares ? rangeOf(test->operands[1]) : Interval{0, largest};
    return rangeOf(loop.start).with(bound);
  }

  bool addStatement(const Statement &statement) {
    isl::set instances = statement.instances.intersect(point);
    if (instances.is_empty() || std::ranges::any_of(skipped, [&](Span span) {
          return span.contains(statement.node->span);
        }))
      return true;
    counters.clear();
    double work = 1;
    for (const Node *loop : statement.loops) {
      Interval range = counters[loop->variable] = rangeOfCounter(*loop, instances);
      result.busyLoops += range.length() > 2;
      work *= double(range.high - range.low) / double(std::abs(loop->step)) + 1;
    }
    result.work += work;
    ++result.runningStatements;
    reader.counters = countersOf(statement.loops);
    return std::ranges::all_of(statement.references,
                               [&](int index) { return addReference(model.references[index]); });
  }

  bool addReference(const Reference &reference) {
    std::vector<const Part *> parts = memory.dimensionsOf(reference.variable());
    isl::set instances = reference.instances.intersect(point);
    if (parts.empty() || isQuery(*reference.variable()) || instances.is_empty())
      return true;
    std::vector<Interval> ranges;
    auto operand = reference.expr->operands.begin();
    for (const Selector &step : reference.variable()->path) {
      if (step.kind != Selector::Index && step.kind != Selector::Fixed)
        continue;
      const ExprPtr &written = step.kind == Selector::Index ? *operand++ : step.value;
      std::optional<isl::pw_aff> affine =
          reader.subscript(substitute(written, literals), instances);
      std::optional<Interval> exact = affine ? exactRange(*affine, instances) : std::nullopt;
      ranges.push_back(exact ? *exact : rangeOf(written));
    }
    for (size_t at = parts.size(); at-- > 0;) {
      Interval &range = ranges[at];
      std::optional<int64_t> extent = limitOf(*parts[at]);
      if (extent && (range.low < 0 || range.high >= *extent)) {
        if (at > 0 && *extent > 0 && model.shapes.at(reference.variable()).flattened)
          ranges[at - 1].high += range.high / *extent;
        else if (reference.exact())
          return false;
        dataStrays |= !reference.affine();
        range = {0, *extent - 1};
      }
      touched[parts[at]->id] = touched[parts[at]->id].with(range);
    }
    return true;
  }

  /// The extent that the driver has no say in.
  std::optional<int64_t> limitOf(const Part &part) const {
    if (values.contains(part.length))
      return values.at(part.length);
    return part.step.value ? evaluate(part.step.value, values) : std::nullopt;
  }

  /// Sizes in arrays, such as `dims[1]`, are no references.
  Interval sizesIn(const Part &part) const {
    Interval range = NoValues;
    for (const Size &size : memory.sizes) {
      std::vector<const Part *> parts = memory.dimensionsOf(size.variable);
      size_t at = 0;
      for (const Selector &step : size.variable->path)
        if (step.kind == Selector::Fixed && parts[at++] == &part)
          range = range.with(rangeOf(step.value));
    }
    return range;
  }

  /// After the last row of a submatrix, or the last element of a stride, there may be nothing.
  bool isRowAsLongAsALoop(int64_t row) const {
    return result.isUsual && std::ranges::any_of(memory.sizes, [&](const Size &size) {
             return size.boundsLoops && values.at(size.variable) == row;
           });
  }

  bool settle(const Part &part) {
    Extents::Subscripts &own = result.parts[part.id];
    Interval used = touched[part.id].with(sizesIn(part));
    std::optional<int64_t> limit = limitOf(part);
    int64_t least = part.step.hint ? evaluate(part.step.hint, values).value_or(0) : 0;
    if (limit.value_or(0) < 0)
      return false;
    bool isOutermost = part.dimensions().size() == 1 || part.kind != Part::Declared;
    if (auto given = givens.find(part.name); given != givens.end() && isOutermost && !limit)
      used = used.with({0, int64_t(given->second) - 1});
    else if (part.isUsedUnseen &&
             !(used.length() == 1 && part.kind == Part::Pointed && !part.children.empty() &&
               part.children[0]->kind == Part::Member))
      used = used.with({0, limit.value_or(least ? least : largest) - 1});
    if (auto shape = model.shapes.find(part.number); shape != model.shapes.end() &&
                                                     shape->second.extents.size() == 2 &&
                                                     shape->second.extents[1])
      own.flatRow = std::max<int64_t>(
          exactRange(*shape->second.extents[1], point).value_or(Interval()).low, 0);
    // A flat array has whole rows.
    if (own.flatRow > 1 && part.kind == Part::Pointed && used.high > 0 &&
        isRowAsLongAsALoop(own.flatRow))
      used.high += own.flatRow - 1 - used.high % own.flatRow;
    own.allocated = limit
                        ? Interval{0, *limit - 1}
                        : Interval{std::min<int64_t>(used.low, 0), std::max(used.high, least - 1)};
    if (used.low < own.allocated.low || used.high > own.allocated.high || used.high > MaxLength ||
        (part.kind != Part::Pointed && used.low < 0))
      return false;
    own.visited = own.allocated;
    if (part.kind != Part::Contained)
      own.visited.high = std::min(
          own.visited.high, 2 * std::max<int64_t>(used.high, 0) +
                                std::max<int64_t>(Margin >> 2 * (part.dimensions().size() - 1), 4));
    own.elementBytes = part.step.bytes;
    if (!own.elementBytes && !part.children.empty()) {
      const Extents::Subscripts &row = result.parts[part.children[0]->id];
      own.elementBytes = row.allocated.length() * row.elementBytes;
    }
    if (part.kind == Part::Declared && !limit) {
      const Part *holder = part.parent;
      while (holder->kind == Part::Member)
        holder = holder->parent;
      result.parts[holder->id].spareBytes = own.allocated.length() * own.elementBytes;
    }
    return true;
  }

  double bytesOf(const Part &part) const {
    double bytes = 0;
    if (part.kind == Part::Pointed || part.kind == Part::Contained)
      bytes = double(result.parts[part.id].visited.length()) *
              double(result.parts[part.id].elementBytes);
    std::vector<const Part *> around = part.dimensions();
    if (part.number &&
        std::ranges::all_of(around, [](auto *e) { return e->kind == Part::Declared; }))
      bytes = part.number->type.bytes();
    else if (bytes > 0)
      around.pop_back();
    for (const Part *elements : around)
      bytes *= double(result.parts[elements->id].visited.length());
    return bytes;
  }

  const Memory &memory;
  /// A copy, since the reader notes what it assumes.
  Model model;
  AffineReader reader;
  const Givens &givens;
  Extents result;
  int64_t largest;

  ScalarValues values;
  Substitution literals;
  isl::set point = everything();
  /// Around the statement that is being added.
  std::map<const Variable *, Interval> counters;
  std::vector<Interval> touched;
  std::vector<Span> skipped;
  /// A subscript from data may leave its array, so the data must be smaller.
  bool dataStrays = false;
};

} // namespace

std::optional<Extents> extentsAt(const Memory &memory, const std::vector<int64_t> &sizes,
                                 const Givens &givens) {
  std::optional<Extents> found;
  try {
    withinBudget(
        memory.function.span, [&] { found = ExtentFinder(memory, sizes, givens).find(); },
        HarnessBudget);
  } catch (const Refusal &refusal) {
    throw NoDriver(refusal.finding.message);
  }
  return found;
}

} // namespace lw::verification
