// The lazy analysis, and what the pipeline makes of plans and of long output.
#include "pipeline/Outline.h"
#include "tests/unit/Snippet.h"
#include "transforms/planner/DevicePlanner.h"

#include <catch2/catch.hpp>

namespace lw {
namespace {

constexpr const char *Recurrence = "for (int i = 1; i < n; i++) a[0][i] = a[0][i - 1];";

TEST_CASE("A nest is analysed once") {
  ParsedSnippet snippet(Recurrence);
  Analyses analyses(false);
  NestAnalysis &nest = analyses.of(snippet.region);
  CHECK(&analyses.of(*snippet.region.function, snippet.region.nodes.front()) == &nest);
  const Node *copy = nest.model().region.nodes.front();
  CHECK(nest.constraints().dependences.size() == 1);
  CHECK(nest.constraints().dependences[0].pairs.get() == nest.dependences()[0].pairs.get());
  CHECK(nest.model().region.nodes.front() == copy);
}

TEST_CASE("Every query repeats the refusal of a nest that cannot be modelled") {
  ParsedSnippet snippet("void unseen(void); for (int i = 0; i < n; i++) unseen();");
  NestAnalysis nest(snippet.region);
  CHECK_THROWS_AS(nest.model(), Refusal);
  CHECK_THROWS_AS(nest.constraints(), Refusal);
}

TEST_CASE("Two tests on flags are followed exactly, and more stay conditions") {
  auto conditions = [](const std::string &body) {
    ParsedSnippet snippet("for (int i = 0; i < n; i++) {" + body + "}");
    return buildModel(snippet.region, {.flags = FlagTests::FewAreExact}).dataTests.size();
  };
  const std::string two = "if (p) x[i] = 1; if (q > 1) x[i] = 2; if (p) y[i] = 3;";
  CHECK(conditions(two) == 0);
  CHECK(conditions(two + "if (i < n - 1) y[i] = 4;") == 0);
  CHECK(conditions(two + "if (i < r) y[i] = 4; if (i < n - 1) y[i] = 4;") == 4);
}

TEST_CASE("A plan that the legality check rejects is shown, and is an error in tests") {
  ParsedSnippet snippet(Recurrence);
  Prepared nest = prepare(simplify(*snippet.file, snippet.region, {}), {});
  Plan faulty = originalOrderInKernel(nest.model());
  faulty.root.children[0].children[0].header().role = PlanNode::WorkItem;
  std::string shown;
  StageLog log({Stage::Plan}, "f.c", shown);

  unsetenv("LOOPWRIGHT_STRICT_PLANS");
  CHECK(!isParallel(checkedOrOriginal(nest, faulty, "for threads", log).plan()));
  CHECK_THAT(shown,
             Catch::Contains("for threads, rejected: it races on flow on a: { S1[i] -> S1[") &&
                 Catch::Contains("for i work-item") &&
                 Catch::Contains("for threads, in the original order"));

  setenv("LOOPWRIGHT_STRICT_PLANS", "1", 1);
  CHECK_THROWS_AS(checkedOrOriginal(nest, faulty, "for threads", log), std::logic_error);
  CHECK_NOTHROW(checkedOrOriginal(nest, std::nullopt, "for threads", log));
}

TEST_CASE("New text is refused past its multiple of the nest's size") {
  Snippet snippet(Recurrence);
  CHECK_NOTHROW(checkGrowth(snippet.model, {.definitions = {std::string(50'000, ' ')}}));
  CHECK_THROWS_AS(checkGrowth(snippet.model, {.definitions = {std::string(90'000, ' ')}}), Refusal);
}

} // namespace
} // namespace lw
