#include "pipeline/Deps.h"
#include "analyzer/DependenceAnalysis.h"
#include "analyzer/ModelBuilder.h"
#include "analyzer/Regions.h"
#include "codegen/Printer.h"
#include "pipeline/Transform.h"
#include "polyhedral/IslExprs.h"
#include "polyhedral/Solver.h"
#include "transforms/NestFacts.h"

#include <algorithm>

namespace lw {
namespace {

using Strings = std::vector<std::string>;

std::string onOneLine(std::string_view text) {
  std::string line;
  bool inGap = false;
  for (unsigned char c : text) {
    if (!std::isspace(c))
      line.append(inGap && !line.empty(), ' ') += char(c);
    inGap = std::isspace(c);
  }
  return line;
}

Strings countersIn(const Nodes &loops) {
  Strings names;
  for (const Node *loop : loops)
    names.push_back(loop->variable->name);
  return names;
}

/// Without the code that an `if` or a loop controls.
Span headerTextOf(const Node &node) {
  Span span = headOf(node);
  if (node.isLoop && !node.header.line && node.body.begin > span.begin && !node.testsAfter)
    span.end = node.body.begin;
  return span;
}

RegionReport::Statement describe(const SourceFile &file, const Model &model,
                                 const Statement &statement) {
  const Node &node = *statement.node;
  RegionReport::Statement result{
      statement.name, node.span.line,
      onOneLine(file.textOf(node.kind == Node::Statement ? node.span : headerTextOf(node))),
      countersIn(statement.loops)};
  for (int index : statement.references) {
    const Reference &reference = model.references[index];
    Strings &set = reference.writes ? result.out : result.in;
    if (std::string text = onOneLine(reference.expr->text); !std::ranges::count(set, text))
      set.push_back(text);
  }
  return result;
}

/// Without what keeps it from overflowing where generated code computes it early.
ExprPtr asWritten(const ExprPtr &expr) {
  auto copy = std::make_shared<Expr>(*expr);
  copy->speculative = false;
  std::ranges::transform(copy->operands, copy->operands.begin(), asWritten);
  return copy;
}

void addAssumptions(const Model &model, RegionReport &report) {
  static const char *const kinds[] = {"no-wrap", "within-row", "terminates", "no-exit"};
  Printer printer(Dialect::C, Names(nullptr));
  printer.widened = model.sizes;
  for (auto &derived : model.derivedSizes)
    printer.names.bind(
        derived.get(),
        "(" + Printer(Dialect::C, Names(nullptr)).expr(asWritten(derived->definition)) + ")");
  isl::set known = model.context.intersect(sizeLimits(model));
  std::vector<Assumption> assumptions = model.assumptions;
  if (!model.assumed().intersect(known).is_subset(model.declaredRowsHold()))
    assumptions.push_back({Assumption::WithinRow, model.region.span(),
                           "subscripts stay within their declared rows", model.declaredRowsHold()});
  std::set<std::string> tested;
  for (const RowTest &test : model.rowTests)
    if (const Expr &element = *model.references[test.reference].expr;
        tested.insert(element.text).second)
      assumptions.push_back({Assumption::WithinRow, element.span,
                             element.text + " stays within its row", everything()});
  for (const Assumption &assumption : assumptions) {
    ExprPtr test = conditionOf(assumption.holds, known);
    report.assumptions.push_back(
        {kinds[assumption.kind],
         onOneLine(assumption.what) + (test->op == Op::Integer ? "" : ": " + printer.expr(test)),
         assumption.where.line});
  }
  for (auto [written, other] : model.overlaps)
    report.assumptions.push_back({"no-overlap",
                                  (written == other ? "the rows of " + written->name
                                                    : written->name + " and " + other->name) +
                                      " do not overlap",
                                  report.line});
}

void addDependences(const Model &model, const std::vector<Dependence> &dependences,
                    RegionReport &report) {
  std::map<std::tuple<Identity<isl::map>, Nodes>, std::vector<DependenceVector>> known;
  for (const Dependence &dependence : dependences) {
    const Reference &source = model.references[dependence.source];
    const Reference &sink = model.references[dependence.sink];
    for (const DependenceVector &vector :
         recall(known, {dependence.pairs, sharedLoops(model, dependence)},
                [&] { return vectorsOf(model, dependence); })) {
      size_t level = std::ranges::find(vector.signs, 1) - vector.signs.begin();
      report.dependences.push_back(
          {dependence.kind, source.variable()->name, model.statementOf(source).name,
           model.statementOf(sink).name, onOneLine(source.expr->text), onOneLine(sink.expr->text),
           vector,
           level < vector.signs.size() ? model.statementOf(source).loops[level]->variable->name
                                       : "",
           dependence.exact, source.expr->span, sink.expr->span});
    }
  }
}

void addFacts(const Model &model, const NestFacts &facts, RegionReport &report) {
  for (const LoopFacts &own : facts.loops) {
    RegionReport::Loop &loop = report.loops.emplace_back(
        RegionReport::Loop{.counter = own.loop->variable->name,
                           .name = toString(nameOf(*model.region.function, own.loop)),
                           .line = own.loop->span.line,
                           .parallel = own.parallel});
    for (const Node *outer = own.loop->parent; outer; outer = outer->parent)
      loop.depth += model.loops.contains(outer);
    loop.boundedByData = model.dataTests.contains(own.loop);
    loop.obstacle = own.unknown;
    for (const Reduction &reduction : own.reductions)
      loop.reductions.push_back(nameOf(reduction.operation) + (":" + reduction.variable->name));
    for (const Variable *variable : own.privates)
      (own.copiedIn.contains(variable) ? loop.firstPrivates : loop.privates)
          .push_back(variable->name);
    if (own.carried && loop.obstacle.empty()) {
      const Reference &source = model.references[own.carried->source];
      loop.obstacle = std::string(own.carried->exact ? "carries " : "may carry ") +
                      nameOf(own.carried->kind) + " " + model.statementOf(source).name + " -> " +
                      model.statementOf(model.references[own.carried->sink]).name + " on " +
                      source.variable()->name;
    }
  }
  for (const ChainFacts &chain : facts.chains) {
    RegionReport::Chain &nest = report.chains.emplace_back(RegionReport::Chain{
        countersIn(chain.loops), chain.loops.back()->span.line, {}, {}, chain.allOrdersTried});
    std::ranges::transform(chain.orders, std::back_inserter(nest.orders), countersIn);
    std::ranges::transform(chain.bands, std::back_inserter(nest.bands), countersIn);
  }
  for (auto [first, second] : facts.concurrent)
    report.concurrent.emplace_back(model.statements[first].name, model.statements[second].name);
}

std::optional<RegionReport> analyseRegion(const SourceFile &file, const Region &region,
                                          Analyses &analyses, const ReportOptions &options,
                                          const StageLog &log) {
  log.show(Stage::Tree, region);
  NestAnalysis &nest = analyses.of(region);
  const Model &model = nest.model();
  log.show(Stage::Normalized, model.region);
  log.show(model);
  if (model.statements.empty() && model.loops.empty())
    return std::nullopt;
  // Bare declarations in front are not where a reader would say that the region starts.
  const Node *first = *std::ranges::find_if(
      region.nodes, [](const Node *node) { return node->kind != Node::Statement || node->expr; });
  RegionReport report{region.function->name, region.function->instance, first->span.line,
                      file.lineAt(region.span().end), region.span()};
  for (const Variable *variable : model.region.resolution->variables)
    if (!variable->object()->implicit)
      report.resolved.push_back(variable->name);
  for (const Statement &statement : model.statements)
    report.statements.push_back(describe(file, model, statement));
  addAssumptions(model, report);
  const std::vector<Dependence> &shown =
      options.direct ? nest.directDependences() : nest.dependences();
  log.show(model, Constraints{.dependences = shown});
  addDependences(model, shown, report);
  addFacts(model, factsOf(nest, analyses), report);
  return report;
}

std::vector<IterationSpace> spacesOf(const SourceFile &file, const Region &region,
                                     Analyses &analyses, const ReportOptions &options) {
  auto confirm = [&](const NestSteps &request, NestAnalysis &nest, const LegalPlan &plan) {
    try {
      writeOnText(file, nest, plan);
    } catch (const Refusal &refusal) {
      throw Refusal(inTermsOfSteps(request, refusal.finding));
    }
  };
  return iterationSpaces(region, analyses, {options.direct, confirm});
}

} // namespace

Report analyse(const SourceFile &file, const std::vector<Region> &code,
               const ReportOptions &options, const StageLog &log) {
  Report report{file.path, options.direct};
  Budgets budgets;
  RegionSearch search;
  search.accept = [&](const Region &region) {
    std::optional<RegionReport> result;
    Analyses analyses(options.reassociate);
    budgets.run(region.span(), region.nodes.size() == 1,
                [&] { result = analyseRegion(file, region, analyses, options, log); });
    if (!result)
      return;
    if (options.withSpaces)
      result->spaces = spacesOf(file, region, analyses, options);
    report.regions.push_back(std::move(*result));
  };
  search.skip = [&](const Function &function, const Node &loop, const Finding &why) {
    report.skipped.push_back({function.name,
                              function.instance,
                              loop.span,
                              {why.where.line ? why.where : loop.span, why.message}});
  };
  for (const Region &region : code)
    searchRegions(region, search);
  return report;
}

} // namespace lw
