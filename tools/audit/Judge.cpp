#include "tools/audit/Judge.h"
#include "analyzer/ModelBuilder.h"
#include "analyzer/Regions.h"
#include "analyzer/Vectors.h"
#include "ir/ExprPrinter.h"
#include "ir/Path.h"
#include "tools/audit/Enumeration.h"

#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <span>

namespace lw::audit {
namespace {

/// The reference at the instruction's line and column, or null. Clang places a load within its
/// expression. It places a store at the assignment's operator, and the load of a compound
/// assignment or increment too.
const Reference *referenceAt(const SourceFile &file, const Model &model,
                             const Instruction &instruction) {
  llvm::StringRef text = file.text;
  auto holds = [&](Span span, size_t begin, size_t end) {
    size_t lineStart = span.begin + 1 - span.column;
    for (unsigned line = span.line; line < instruction.line && lineStart <= end; ++line) {
      size_t lineEnd = std::min(text.find_first_of("\r\n", lineStart), text.size());
      lineStart = lineEnd + (text.substr(lineEnd).starts_with("\r\n") ? 2 : 1);
    }
    size_t offset = lineStart + instruction.column - 1;
    return span.line && span.line <= instruction.line && begin <= offset && offset < end;
  };
  std::set<const Expr *> assigned, around;
  walkExprs(model.region.nodes, [&](const ExprPtr &e) {
    if (e->op == Op::Access && !e->text.empty() && holds(e->span, e->span.begin, e->span.end) &&
        e->variable->kind != Variable::Constant &&
        (e->variable->reachable || e->variable->isArray()))
      around.insert(e.get());
    if (e->op != Op::Assign || e->operands[0]->text.empty())
      return;
    Span target = e->operands[0]->span;
    size_t after = text.find_first_not_of(" \t\r\n)", target.end);
    llvm::StringRef before = text.take_front(target.begin).rtrim(" \t(");
    if (holds(target, after, after + 1) || ((before.ends_with("++") || before.ends_with("--")) &&
                                            holds(target, before.size() - 2, before.size() - 1)))
      assigned.insert(e->operands[0].get());
  });
  std::vector<const Expr *> found(assigned.begin(), assigned.end());
  // Take the innermost access around the place. Those from one macro share a span, so that several
  // are found, and none is chosen.
  if (found.empty() && !instruction.stores)
    std::ranges::copy_if(around, std::back_inserter(found), [&](const Expr *outer) {
      return std::ranges::all_of(around, [&](auto *e) { return e->span.contains(outer->span); });
    });
  auto reference = std::ranges::find_if(model.references, [&](const Reference &each) {
    return found.size() == 1 && each.expr.get() == found[0] && each.writes == instruction.stores;
  });
  return reference == model.references.end() ? nullptr : &*reference;
}

/// The sizes at which no subscript leaves its extent. An answer need only hold at those.
isl::set definedSizes(const Model &model) {
  isl::set sizes = model.assumed();
  for (const Reference &reference : model.references)
    for (size_t at = 0; at < reference.subscripts.size() && reference.exact(); ++at)
      if (const auto &extent = model.shapes.at(reference.variable()).extents[at])
        sizes = sizes
                    .subtract(without(reference.instances.subtract(
                                          within(*reference.subscripts[at], constant(0), *extent)),
                                      countersOf(model.statementOf(reference).loops)))
                    .coalesce();
  return sizes;
}

/// A size that the model takes to be free, while LLVM may know more of it from the code before the
/// region. Null if there is none.
const Variable *narrowedSize(const Model &model) {
  const Function &function = *model.region.function;
  Span region = model.region.span();
  for (const Variable *size : model.sizes) {
    const std::optional<Span> &declared = size->object()->declaration;
    bool isNarrowed = declared && function.body->span.contains(*declared);
    walk({function.body}, [&](const Node &node) {
      bool isBefore = node.span.end <= region.begin,
           isAround = node.span.begin < region.begin && !isBefore;
      isNarrowed |=
          (isBefore && node.kind == Node::Opaque) ||
          ((isBefore || (isAround && size->reachable)) && node.kind != Node::Loop && node.expr &&
           mentions(node.kind == Node::Statement ? node.expr->operands[0] : node.expr, size));
    });
    if (isNarrowed && !size->definition)
      return size;
  }
  return nullptr;
}

/// LLVM counts a loop's iterations from each entry, so in a triangle its distances are not those of
/// the counters.
isl::map iterationsOf(const Model &model, const Statement &statement, size_t depth) {
  std::vector<isl::pw_aff> numbers;
  for (const Node *loop : std::span(statement.loops).first(depth))
    numbers.push_back(named(loop->variable)
                          .sub(model.loops.at(loop).start)
                          .scale(loop->step > 0 ? 1 : -1)
                          .scale_down(std::abs(loop->step))
                          .floor());
  return image(statement.tuple, numbers);
}

std::vector<Level> bestLevels(const isl::set &distances, size_t depth) {
  std::vector<Level> levels;
  for (int at = 0; at < int(depth); ++at) {
    auto occurs = [&](int sign) { return !withSign(distances, at, sign).is_empty(); };
    auto [lowest, highest] = constantBounds(distances, at);
    levels.push_back(lowest && lowest == highest ? Level::at(*lowest)
                                                 : Level{occurs(1), occurs(0), occurs(-1)});
  }
  return levels;
}

isl::set allowedOf(isl::set distances, const Answer &answer) {
  if (answer.form == Answer::Independent)
    return distances.subtract(distances);
  for (int at = 0; at < int(answer.levels.size()); ++at) {
    const Level &level = answer.levels[at];
    if (level.distance)
      distances = withValue(distances, at, *level.distance);
    for (auto [sign, allowed] :
         {std::pair(1, level.positive), {0, level.zero}, {-1, level.negative}})
      if (!allowed)
        distances = distances.subtract(withSign(distances, at, sign));
  }
  return distances;
}

/// The levels as `deps` would show them, such as "flow, distance (2,0)": from the access that runs
/// first. Empty unless all distances are constants.
std::string asDependence(const std::vector<Level> &levels, const Answer &answer) {
  if (levels.empty() ||
      !std::ranges::all_of(levels, [](auto &level) { return bool(level.distance); }))
    return "";
  auto carrier = std::ranges::find(levels, false, &Level::zero);
  bool backwards = carrier != levels.end() && carrier->negative;
  DependenceVector vector;
  for (const Level &level : levels) {
    vector.distances.emplace_back(backwards ? -*level.distance : *level.distance);
    vector.signs.push_back((vector.distances.back() > 0) - (vector.distances.back() < 0));
  }
  return nameOf(backwards ? kindOf(answer.second.stores, answer.first.stores)
                          : kindOf(answer.first.stores, answer.second.stores)) +
         (", distance " + distanceText(vector));
}

class PairJudge {
public:
  explicit PairJudge(const Model &model)
      : model(model), sizes(definedSizes(model)), narrowed(narrowedSize(model)) {}

  std::optional<Judgement> judge(const Reference &first, const Reference &second,
                                 const Answer &answer) const {
    Judgement result{.first = {first.expr->span, first.expr->text},
                     .second = {second.expr->span, second.expr->text},
                     .answer = answer.text,
                     .best = "none"};
    size_t depth = sharedDepth(model.statementOf(first).loops, model.statementOf(second).loops);
    if (first.variable() != second.variable() &&
        !mayOverlap(*first.variable(), *second.variable(), true)) {
      result.verdict = Judgement::Imprecise;
      return answer.form == Answer::Independent ? std::nullopt : std::optional(result);
    }
    result.detail = obstacle(first, second, answer, depth);
    if (!result.detail.empty()) {
      result.best = "";
      return result;
    }
    isl::set distances = distancesOf(first, second, depth);
    std::vector<Level> best;
    if (!distances.is_empty()) {
      best = bestLevels(distances, depth);
      result.best = toString(best);
      result.dependence = asDependence(best, answer);
    }
    if (isl::set missed = distances.subtract(allowedOf(distances, answer)); !missed.is_empty())
      confirm(first, second, smallSample(missed), result);
    else if (distances.is_empty()
                 ? answer.form == Answer::Independent
                 : best ==
                       (answer.form == Answer::Levels ? answer.levels : std::vector<Level>(depth)))
      result.verdict = Judgement::Exact;
    else if (!model.assumptions.empty())
      result.detail = "a better answer needs that " + model.assumptions.front().what;
    else
      result.verdict = Judgement::Imprecise;
    // LLVM may know that some sizes cannot occur. An imprecise answer is imprecise at the rest too,
    // but any other verdict might change.
    if (narrowed && result.verdict != Judgement::Imprecise && !distances.is_empty()) {
      result.verdict = Judgement::NotJudged;
      result.detail = "the code before the loops has a say in '" + narrowed->name + "'";
    }
    return result;
  }

private:
  std::string obstacle(const Reference &first, const Reference &second, const Answer &answer,
                       size_t depth) const {
    if (first.variable() != second.variable())
      return "the two may overlap";
    if (!first.exact() || !second.exact())
      return "data decides on an access";
    if (!model.shapes.at(first.variable()).declaredIn.empty())
      return "the array is declared inside the loops";
    if (answer.form == Answer::Symbolic)
      return "LLVM's distance is not a number";
    if (nearest(model.region.source().front()->parent, std::mem_fn(&Node::isLoop)))
      return "a loop around them is not modelled";
    if (answer.form == Answer::Levels && answer.levels.size() != depth)
      return "LLVM sees other loops than the source has";
    return sizes.is_empty() ? "the region leaves an array at every size" : "";
  }

  isl::set distancesOf(const Reference &first, const Reference &second, size_t depth) const {
    isl::set distances = first.elements()
                             .apply_range(second.elements().reverse())
                             .intersect_params(sizes)
                             .apply_domain(iterationsOf(model, model.statementOf(first), depth))
                             .apply_range(iterationsOf(model, model.statementOf(second), depth))
                             .deltas();
    if (&first != &second)
      return distances;
    // An access does not depend on itself.
    return distances.subtract(allowedOf(distances, {.levels = std::vector(depth, Level::at(0))}));
  }

  void confirm(const Reference &first, const Reference &second, const Sample &missed,
               Judgement &result) const {
    ScalarValues values(missed.sizes.begin(), missed.sizes.end());
    std::vector<std::string> given;
    for (const Variable *size : model.sizes)
      if (!size->definition)
        given.push_back(size->name + "=" + std::to_string(values[size]));
    auto pair = findPair(model, first, second, values, missed.coordinates);
    if (!pair) {
      result.detail = "it seems unsound, but enumeration did not confirm that";
      return;
    }
    auto describe = [&](const Reference &reference, const Touch &touch) {
      std::vector<std::string> counters;
      for (const Node *loop : model.statementOf(reference).loops)
        counters.push_back(loop->variable->name + "=" +
                           std::to_string(touch.counters[counters.size()]));
      return (reference.writes ? "written at (" : "read at (") + joined(counters, ", ") + ")";
    };
    std::string element = first.variable()->name;
    for (int64_t subscript : pair->first.subscripts)
      element += "[" + std::to_string(subscript) + "]";
    result.verdict = Judgement::Unsound;
    result.detail = element + " is " + describe(first, pair->first) + " and " +
                    describe(second, pair->second) +
                    (given.empty() ? "" : ", with " + joined(given, ", "));
  }

  const Model &model;
  isl::set sizes;
  const Variable *narrowed;
};

} // namespace

const char *nameOf(Judgement::Verdict verdict) {
  return std::array{"exact", "imprecise", "unsound", "not judged"}[verdict];
}

Judged judge(const SourceFile &file, const std::vector<Region> &code,
             const std::vector<Answer> &answers) {
  Judged result;
  std::set<const Answer *> mapped;
  Budgets budgets(HarnessBudget);
  auto judgeRegion = [&](const Region &region) {
    Model model = buildModel(region);
    PairJudge pairs(model);
    std::map<std::tuple<unsigned, unsigned, bool>, const Reference *> places;
    auto place = [&](const Instruction &at) {
      auto [known, fresh] = places.try_emplace({at.line, at.column, at.stores});
      return fresh ? known->second = referenceAt(file, model, at) : known->second;
    };
    std::map<const Answer *, std::optional<Judgement>> own;
    for (const Answer &answer : answers)
      if (auto *first = place(answer.first), *second = place(answer.second); first && second)
        own[&answer] = pairs.judge(*first, *second, answer);
    return own;
  };
  RegionSearch search{.skip = [](auto &...) {}};
  search.accept = [&](const Region &region) {
    std::map<const Answer *, std::optional<Judgement>> own;
    // All instantiations have the same places in the text.
    if (region.function->instance.empty())
      budgets.run(region.span(), region.nodes.size() == 1, [&] { own = judgeRegion(region); });
    for (auto &[answer, judgement] : own)
      if (mapped.insert(answer).second && judgement)
        result.judgements.push_back(*judgement);
  };
  for (const Region &region : code)
    searchRegions(region, search);
  result.unmapped = answers.size() - mapped.size();
  return result;
}

} // namespace lw::audit
