// The solver, and the legality check on plans that no step or planner made.
#include "polyhedral/Legality.h"
#include "tests/unit/Snippet.h"

#include <catch2/catch.hpp>
#include <isl/version.h>

namespace lw {
namespace {

using namespace std::chrono_literals;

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
  auto verdict = verify(snippet.model, snippet.constraints, plan);
  const auto *violation = std::get_if<Violation>(&verdict);
  return violation ? std::optional(*violation) : std::nullopt;
}

TEST_CASE("isl is the system's GMP build and not the copy inside LLVM") {
  CHECK_THAT(isl_version(), Catch::StartsWith("isl-0.2") && Catch::Contains("-GMP"));
}

TEST_CASE("Running out of time is a refusal, after which the solver still works") {
  auto giveUpAt = std::chrono::steady_clock::now() + 20s;
  auto endless = [&] {
    while (std::chrono::steady_clock::now() < giveUpAt)
      isl::set(solver(), "{ [i, j] : 0 <= 3i <= 7j <= 100 }").lexmax();
  };
  try {
    withinBudget({.line = 7}, endless, 20ms);
    FAIL("the work was not stopped");
  } catch (const Refusal &refusal) {
    CHECK(refusal.finding.tag == "unknown");
    CHECK(refusal.finding.where.line == 7);
    CHECK_THAT(refusal.finding.message, Catch::Contains("ran past its limit"));
  }
  CHECK(std::chrono::steady_clock::now() < giveUpAt);
  withinBudget({}, [] { CHECK(isl::set(solver(), "{ [i] : 0 < 2i < 2 }").is_empty()); });
}

TEST_CASE("An overrun shortens the limit within its region, and only there") {
  SolverBudgets budgets(90ms);
  auto endless = [] {
    for (;;)
      isl::set(solver(), "{ [i, j] : 0 <= 3i <= 7j <= 100 }").lexmax();
  };
  const Span nest{10, 90}, inner{20, 80};
  for (auto left : {30ms, 10ms, 3ms, 3ms}) {
    CHECK_THROWS_AS(budgets.run(nest, endless), Refusal);
    CHECK(budgets.limitFor(inner) == left);
  }
  CHECK(budgets.limitFor({90, 99}) == 90ms);
}

TEST_CASE("Other failures pass through the time limit") {
  CHECK_THROWS_AS(withinBudget({}, [] { throw UsageError("bad"); }), UsageError);
}

TEST_CASE("verify judges each loop's direction and role") {
  Snippet snippet(Skewed);
  Plan plan = planOf(snippet);
  PlanNode &outer = plan.root.children.at(0), &inner = outer.children.at(0);
  REQUIRE_FALSE(violationOf(snippet, plan).has_value());

  SECTION("the carrying loop cannot fall") {
    outer.falling = true;
    Violation violation = violationOf(snippet, plan).value();
    CHECK(violation.kind == Violation::Reversed);
    CHECK(violation.dependence->kind == DependenceKind::Flow);
    CHECK(violation.loop->variable->name == "i");
  }
  SECTION("the carrying loop cannot be unordered") {
    outer.role = GENERATE(PlanNode::Parallel, PlanNode::WorkItem, PlanNode::Vector);
    CHECK(violationOf(snippet, plan).value().kind == Violation::Unordered);
  }
  SECTION("the inner loop can be both") {
    inner.falling = true;
    inner.role = PlanNode::Vector;
    CHECK_FALSE(violationOf(snippet, plan).has_value());
  }
  SECTION("the loops change places only once skewed") {
    std::swap(outer.values, inner.values);
    CHECK(violationOf(snippet, plan).value().kind == Violation::Reversed);
    outer.values.at(0) = outer.values.at(0).add(inner.values.at(0));
    CHECK_FALSE(violationOf(snippet, plan).has_value());
  }
  SECTION("two instances cannot share a time") {
    inner.values.at(0) = constant(0);
    CHECK_THROWS_WITH(violationOf(snippet, plan), "a plan gives two instances one time");
  }
}

TEST_CASE("verify judges the order and the number of statements") {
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
  loop->role = role;
  loop->lanes = 4;
  return *loop;
}

bool isUnsafe(const Snippet &snippet, const Plan &plan) {
  std::optional<Violation> violation = violationOf(snippet, plan);
  return violation && violation->kind == Violation::Unsafe;
}

TEST_CASE("Lanes may not load, store or call what only some iterations do") {
  auto [statement, isSafe] = GENERATE(table<std::string, bool>({
      {"a[0][i] = b[0][i] > 0 ? b[0][i] : 0;", true},
      {"a[0][i] = b[0][i] > 0 ? c[0][i] : 0;", false},
      {"a[0][i] = i > 0 ? c[0][i - 1] : 0;", false},
      {"if (b[0][i] > 0) a[0][i] = 1;", false},
      {"a[0][i] = b[0][i] = 1;", false},
      {"a[0][i] = __builtin_log(b[0][i]);", false},
  }));
  CAPTURE(statement);
  Snippet snippet("for (int i = 0; i < n; i++) " + statement);
  Plan plan = planOf(snippet);
  innermostAs(plan, PlanNode::Vector);
  CHECK(isUnsafe(snippet, plan) == !isSafe);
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
  plan.root.children = {
      {.kind = PlanNode::Registers, .children = plan.root.children, .tiling = tiling}};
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
  loop.accumulations = sums;
  CHECK(isUnsafe(snippet, plan));
  snippet.constraints.accumulations = sums;
  CHECK(!violationOf(snippet, plan));

  SECTION("with the same operation") {
    loop.accumulations.front().operation = "*";
    CHECK(isUnsafe(snippet, plan));
  }
  SECTION("on a loop that combines") {
    loop.role = PlanNode::Parallel;
    CHECK(isUnsafe(snippet, plan));
  }
  SECTION("into one element") {
    plan.root.children.front().role = PlanNode::Combining;
    plan.root.children.front().accumulations = sums;
    CHECK(isUnsafe(snippet, plan));
  }
}

} // namespace
} // namespace lw
