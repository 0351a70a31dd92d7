// The legality check on plans that no step or planner made.
#include "polyhedral/Legality.h"
#include "polyhedral/ModelPrinter.h"
#include "polyhedral/NodeSafety.h"
#include "tests/unit/Snippet.h"

#include <catch2/catch.hpp>

namespace lw {
namespace {

constexpr const char *Skewed = R"(
  for (int i = 1; i < n; i++)
    for (int j = 0; j < n; j++)
      a[i][j] = a[i - 1][j + 1];)";

constexpr const char *TwoStatements = R"(
  for (int i = 0; i < n; i++) {
    a[0][i] = 1;
    b[0][i] = a[0][i];
  })";

Plan planOf(const Snippet &snippet) {
  return finestPlan(snippet.model);
}

std::optional<Violation> violationOf(const Snippet &snippet, const Plan &plan) {
  auto verdict = checkLegality(snippet.model, snippet.constraints, plan);
  const auto *violation = std::get_if<Violation>(&verdict);
  return violation ? std::optional(*violation) : std::nullopt;
}

TEST_CASE("The check judges each loop's direction and role") {
  Snippet snippet(Skewed);
  Plan plan = planOf(snippet);
  PlanNode &outer = plan.root.children.at(0), &inner = outer.children.at(0);
  REQUIRE_FALSE(violationOf(snippet, plan).has_value());

  SECTION("the carrying loop cannot fall") {
    outer.header().falling = true;
    Violation violation = violationOf(snippet, plan).value();
    CHECK(violation.kind == Violation::Reversed);
    CHECK(violation.dependence->kind == DependenceKind::Flow);
    CHECK(violation.loop->header().variable->name == "i");
  }
  SECTION("the carrying loop cannot be unordered") {
    outer.header().role = GENERATE(PlanNode::Parallel, PlanNode::WorkItem, PlanNode::Vector);
    CHECK(violationOf(snippet, plan).value().kind == Violation::Unordered);
  }
  SECTION("the inner loop can be both") {
    inner.header().falling = true;
    inner.header().role = PlanNode::Vector;
    CHECK_FALSE(violationOf(snippet, plan).has_value());
  }
  SECTION("the loops change places only once skewed") {
    std::swap(outer.header().values, inner.header().values);
    CHECK(violationOf(snippet, plan).value().kind == Violation::Reversed);
    outer.header().values.at(0) = outer.header().values.at(0).add(inner.header().values.at(0));
    CHECK_FALSE(violationOf(snippet, plan).has_value());
  }
  SECTION("two instances cannot share a time") {
    inner.header().values.at(0) = constant(0);
    CHECK_THROWS_WITH(violationOf(snippet, plan), "a plan gives two instances one time");
  }
}

TEST_CASE("The check judges the order and the number of statements") {
  Snippet snippet(TwoStatements);
  Plan plan = planOf(snippet);
  std::vector<PlanNode> &body = plan.root.children.at(0).children;
  REQUIRE(toString(snippet.model, plan) == "for i\n  S1;\n  S2;\n");

  SECTION("swapped") {
    std::swap(body[0], body[1]);
    Violation violation = violationOf(snippet, plan).value();
    CHECK(violation.kind == Violation::Reversed);
    CHECK_FALSE(violation.loop.has_value());
  }
  SECTION("left out") {
    body.pop_back();
    CHECK_THROWS_WITH(violationOf(snippet, plan), "a plan does not run each instance once");
  }
  SECTION("repeated") {
    body.push_back(leafNode(1));
    CHECK_THROWS_WITH(violationOf(snippet, plan), "a plan runs a unit twice");
  }
}

/// Gives the innermost loop of the first nest a role.
PlanNode &innermostAs(Plan &plan, PlanNode::Role role) {
  PlanNode *loop = &plan.root.children.front();
  while (loop->children.front().isLoop())
    loop = &loop->children.front();
  loop->header().role = role;
  loop->header().lanes = 4;
  return *loop;
}

bool isUnsafe(const Snippet &snippet, const Plan &plan) {
  std::optional<Violation> violation = violationOf(snippet, plan);
  return violation && violation->kind == Violation::Unsafe;
}

TEST_CASE("Lanes need masks for what only some iterations do, and cannot order errno") {
  enum Verdict { Plain, Masked, Unsafe };
  auto [statement, verdict] = GENERATE(table<std::string, Verdict>({
      {"a[0][i] = b[0][i] > 0 ? b[0][i] : 0;", Plain},
      {"a[0][i] = b[0][i] > 0 ? c[0][i] : 0;", Masked},
      {"a[0][i] = i > 0 ? c[0][i - 1] : 0;", Masked},
      {"if (b[0][i] > 0) a[0][i] = 1;", Masked},
      {"a[0][i] = b[0][i] = 1;", Unsafe},
      {"a[0][i] = __builtin_log(b[0][i]);", Unsafe},
  }));
  CAPTURE(statement);
  Snippet snippet("for (int i = 0; i < n; i++) " + statement);
  Plan plan = planOf(snippet);
  innermostAs(plan, PlanNode::Vector);
  CHECK(isUnsafe(snippet, plan) == (verdict == Unsafe));
  CHECK(needsMasks(snippet.model, snippet.constraints, plan, unitsOf(plan.root)) ==
        (verdict != Plain));
}

TEST_CASE("A register tile may compute only what is harmless in cells that do not exist") {
  auto [term, isSafe] = GENERATE(table<std::string, bool>({
      {"a[i][k] / b[k][j]", true},
      {"__builtin_sqrt(a[i][k] - b[k][j])", false},
      {"(int)(a[i][k] * b[k][j])", false},
      {"(a[i][k] + b[k][j] > 0 ? a[i][k] / b[k][j] : 0)", false},
      {"a[i][k] * b[k][j] * d[i][j]", false},
  }));
  CAPTURE(term);
  Snippet snippet("for (int i = 0; i < n; i++) for (int j = 0; j < n; j++)"
                  " for (int k = 0; k < n; k++) c[i][j] += " +
                  term + ";");
  Plan plan = planOf(snippet);
  const Statement &statement = snippet.model.statements.front();
  auto tiling = std::make_shared<RegisterTiling>(
      RegisterTiling{.assignment = statement.node->expr,
                     .accumulator = statement.node->expr->operands[0],
                     .rows = {statement.loops[0]->variable},
                     .columns = {statement.loops[1]->variable},
                     .depths = {{statement.loops[2]->variable, constant(0)}}});
  walk(statement.node->expr, [&](const ExprPtr &e) {
    if (e->variable && (e->variable->name == "a" || e->variable->name == "b"))
      (e->variable->name == "a" ? tiling->rows : tiling->columns).operands.push_back(e);
  });
  plan.root.children = {{PlanNode::Registers{{tiling}}, plan.root.children}};
  CHECK(isUnsafe(snippet, plan) == !isSafe);

  std::swap(tiling->rows.operands, tiling->columns.operands);
  CHECK(isUnsafe(snippet, plan));
}

TEST_CASE("Partial results need an accumulation that the analysis has granted") {
  Snippet snippet("for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) a[0][i] += b[i][j];");
  Plan plan = planOf(snippet);
  std::vector<Accumulation> sums = findAccumulations(snippet.model, true);
  REQUIRE(sums.size() == 1);
  PlanNode &loop = innermostAs(plan, PlanNode::Combining);
  loop.header().accumulations = sums;
  CHECK(isUnsafe(snippet, plan));
  snippet.constraints.accumulations = sums;
  CHECK(!violationOf(snippet, plan));

  SECTION("with the same operation") {
    loop.header().accumulations.front().operation = Combiner::Product;
    CHECK(isUnsafe(snippet, plan));
  }
  SECTION("on a loop that combines") {
    loop.header().role = PlanNode::Parallel;
    CHECK(isUnsafe(snippet, plan));
  }
  SECTION("into one element") {
    plan.root.children.front().header().role = PlanNode::Combining;
    plan.root.children.front().header().accumulations = sums;
    CHECK(isUnsafe(snippet, plan));
  }
}

} // namespace
} // namespace lw
