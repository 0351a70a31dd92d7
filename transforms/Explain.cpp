#include "transforms/Explain.h"
#include "analyzer/Vectors.h"
#include "ir/ExprPrinter.h"
#include "ir/Path.h"

#include <algorithm>

namespace lw {

std::string iterationText(const Nodes &loops, const std::vector<int64_t> &counters) {
  std::string text;
  for (size_t at = 0; at < loops.size(); ++at) {
    const Node &loop = *loops[at];
    std::string number = std::to_string(counters[at]), name = loop.variable->name;
    // The loop is named after a pointer or an element, whose value this is not.
    bool onlyCounts = loop.isLoop && loop.variable->implicit && !loop.follows;
    text += (at ? ", " : "") + (onlyCounts ? joined({"iteration", number, "of", name}, " ")
                                           : joined({name, number}, "="));
  }
  return "(" + text + ")";
}

std::string elementText(const Model &model, const Variable *variable, const Witness &witness) {
  if (witness.element.empty())
    return variable->name;
  const Shape &shape = model.shapes.at(variable);
  std::vector<int64_t> subscripts = witness.element;
  if (subscripts.size() > variable->extents.size()) {
    isl::set sizes = everything();
    for (auto [size, value] : witness.sizes)
      sizes = sizes.intersect(named(size).eq_set(constant(value)));
    for (size_t at = 1; at < subscripts.size(); ++at)
      subscripts[0] = subscripts[0] * constantBounds(*shape.extents[at], sizes).lowest.value_or(0) +
                      subscripts[at];
    subscripts[0] += constantBounds(shape.offset, sizes).lowest.value_or(0);
    subscripts.resize(1);
  }
  std::vector<std::string> texts;
  texts.reserve(subscripts.size());
  for (int64_t subscript : subscripts)
    texts.push_back(std::to_string(subscript));
  std::string text = textOf(*variable, texts);
  if (text.find("(char *)&") != std::string::npos)
    text = variable->name + "[" + joined(texts, "][") + "]";
  return shape.flattened ? "element " + std::to_string(subscripts[0]) + " of " + variable->name
                         : text;
}

std::string describe(DependenceKind kind, const Variable &variable) {
  return std::string(kind == DependenceKind::Flow ? "a " : "an ") + nameOf(kind) +
         " dependence on '" + variable.name + "'";
}

std::string sizesText(const Witness &witness) {
  std::string sizes;
  for (auto [size, value] : witness.sizes)
    sizes += (sizes.empty() ? ", with " : ", ") + size->name + "=" + std::to_string(value);
  return sizes;
}

namespace {

void addWitness(const Model &model, const Violation &violation, Finding &finding) {
  const Dependence &dependence = *violation.dependence;
  const Reference &source = model.references[dependence.source];
  const Reference &sink = model.references[dependence.sink];
  Witness witness = witnessOf(model, dependence);
  DependenceVector vector =
      vectorBetween(sharedLoops(model, dependence), witness.source, witness.sink);
  auto happens = [&](const Reference &reference, const std::vector<int64_t> &counters) {
    return std::string(reference.writes ? "written" : "read") + " here at " +
           iterationText(model.statementOf(reference).loops, counters);
  };
  finding.notes.push_back({source.expr->span, elementText(model, source.variable(), witness) +
                                                  " is " + happens(source, witness.source) +
                                                  sizesText(witness)});
  finding.notes.push_back({sink.expr->span, "and " + happens(sink, witness.sink) + ": distance " +
                                                distanceText(vector) + ", direction " +
                                                directionText(vector)});
}

void addDoubt(const Reference &reference, Finding &finding) {
  const Expr &written = *reference.expr;
  if (!reference.affine())
    finding.notes.push_back({written.span, "the subscript of " + written.text +
                                               " is not affine, so it may be any element"});
  else if (reference.condition)
    finding.notes.push_back(
        {*reference.condition,
         "whether " + (written.text.empty() ? written.variable->name : written.text) + " is " +
             (reference.writes ? "written" : "read") + " depends on the data tested here"});
}

} // namespace

Finding explain(const Model &model, const Constraints &constraints, const std::vector<Step> &steps,
                const Violation &violation) {
  Span nest = model.region.span();
  if (violation.kind == Violation::Unsafe)
    return {nest,
            toString(steps) + " cannot be applied safely",
            {violation.why},
            "unknown",
            Cause::Steps};
  if (violation.kind == Violation::NoStorage) {
    const std::string &name = violation.value->variable->name;
    return {nest,
            toString(steps) + " would need a copy of '" + name + "' for each iteration",
            {{model.references[violation.value->references.front()].expr->span,
              "'" + name + "' carries a value between statements that the steps move apart; " +
                  "an array element in its place would help"}},
            "unknown",
            Cause::Steps};
  }
  const Dependence &dependence = *violation.dependence;
  const Reference &source = model.references[dependence.source];
  Finding finding{nest,
                  toString(steps) + (dependence.exact ? " would " : " might ") +
                      (violation.kind == Violation::Unordered   ? "race on "
                       : violation.kind == Violation::StaleCopy ? "read an outdated copy across "
                                                                : "reverse ") +
                      describe(dependence.kind, *source.variable()),
                  {},
                  dependence.exact ? "illegal" : "unknown",
                  Cause::Steps};
  auto addReductionNote = [&] {
    if (dependence.reduction < 0)
      return;
    const Reduction &reduction = constraints.reductions[dependence.reduction];
    finding.notes.push_back(
        {source.expr->span, reduction.obstacle.empty()
                                ? "threads can share a reduction only into a local variable"
                                : reduction.obstacle});
  };
  if (!dependence.exact) {
    if (const Variable *other = model.references[dependence.sink].variable();
        other != source.variable())
      finding.notes.push_back({source.expr->span, "'" + other->name + "' is the same memory"});
    addDoubt(source, finding);
    if (model.references[dependence.sink].expr != source.expr)
      addDoubt(model.references[dependence.sink], finding);
    addReductionNote();
    return finding;
  }
  addWitness(model, violation, finding);
  addReductionNote();
  if (violation.kind == Violation::StaleCopy)
    finding.notes.push_back(
        {nest, "the copy is made before that write; pack in a loop further in"});
  else if (!violation.loop)
    finding.notes.push_back(
        {nest, "the steps would run these statements in the other order, or in separate loops"});
  else if (violation.kind == Violation::Reversed && !violation.loop->header().points.empty() &&
           violation.loop->header().origin)
    finding.notes.push_back({violation.loop->header().origin->span,
                             "the dependence crosses a boundary between tiles of '" +
                                 violation.loop->header().origin->variable->name + "' backwards"});
  if (std::ranges::any_of(steps, needsOutline))
    return finding;
  if (std::vector<Step> remedy = findRemedy(model, constraints, steps); !remedy.empty())
    finding.notes.push_back({nest, toString(remedy) + " first would make it legal"});
  return finding;
}

} // namespace lw
