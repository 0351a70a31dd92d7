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

} // namespace
} // namespace lw
