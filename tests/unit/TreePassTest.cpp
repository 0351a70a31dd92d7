// The tree rewriter, and each pass that is built on it.
#include "analyzer/faults/Sketch.h"
#include "analyzer/normalize/Normalize.h"
#include "ir/TreePrinter.h"
#include "ir/TreeRewriter.h"
#include "tests/unit/Snippet.h"
#include "transforms/InPlace.h"
#include "transforms/LastValues.h"
#include "transforms/Simplify.h"

#include <catch2/catch.hpp>

namespace lw {
namespace {

const std::string OverI = "for (int i = 0; i < n; i++) ";
const std::string OverIj = OverI + "for (int j = 0; j < n; j++) ";

/// Repeats each statement, with all its accesses made anew.
class Repeater : public TreeRewriter {
  Nodes leave(const Node &, Node &copy) override {
    if (copy.kind != Node::Statement)
      return {&copy};
    changeAccesses(copy, [](const Expr &, ExprPtr same) { return same; });
    return {&copy, &make(copy)};
  }
};

std::string simplified(const std::string &body) {
  ParsedSnippet snippet(OverI + "{" + body + "}");
  return toString(simplifyStatements(normalize(snippet.region)).nodes.front()->children);
}

std::string inPlace(const std::string &body) {
  Snippet snippet(body);
  std::optional<Region> moved = accumulateInPlace(snippet.model, snippet.constraints);
  return moved ? toString(moved->nodes) : "unchanged";
}

TEST_CASE("A rewritten region owns its nodes, and leaves the old ones alone") {
  ParsedSnippet snippet(OverI + "x[i] += 1;");
  Region twice = Repeater().run(Repeater().run(snippet.region));
  const Node &loop = *twice.nodes.front(), &old = *snippet.region.nodes.front();
  CHECK(old.children.size() == 1);
  CHECK(loop.parent == old.parent);
  CHECK(loop.children.size() == 4);
  CHECK(std::ranges::count(loop.children, &loop, &Node::parent) == 4);
  const ExprPtr &update = loop.children.back()->expr;
  CHECK(update->operands[0] != old.children[0]->expr->operands[0]);
  CHECK(update->operands[0] == update->operands[1]->operands[0]);
}

TEST_CASE("Simplifying moves a temporary into its one user, and a test into its store") {
  CHECK(simplified("double t = x[i] + y[i]; if (t < a[0][i]) a[0][i] = t;") ==
        "a[0][i] = x[i] + y[i] < a[0][i] ? x[i] + y[i] : a[0][i];\n");
  CHECK(simplified("double t = x[i] * y[i]; x[i] = t + 1;") == "x[i] = x[i] * y[i] + 1.0;\n");
}

TEST_CASE("Simplifying leaves a temporary whose value could change or is not always needed") {
  CHECK(simplified("double t = x[i]; x[i] = 0; y[i] = t;") == "t = x[i];\n"
                                                              "x[i] = 0.0;\n"
                                                              "y[i] = t;\n");
  CHECK(simplified("double t = x[i]; a[0][i] = t; b[0][i] = t;") == "t = x[i];\n"
                                                                    "a[0][i] = t;\n"
                                                                    "b[0][i] = t;\n");
  CHECK(simplified("double t = 1 / x[i]; y[i] = y[i] > 0 ? t : 0;") ==
        "t = 1.0 / x[i];\n"
        "y[i] = y[i] > 0.0 ? t : 0.0;\n");
}

TEST_CASE("A chain of temporaries that are each used twice grows in proportion") {
  auto sizeFor = [](int links) {
    std::string body = "double t0 = x[i];";
    for (int at = 1; at <= links; ++at) {
      std::string last = "t" + std::to_string(at - 1);
      body.append("double t")
          .append(std::to_string(at))
          .append(" = ")
          .append(last)
          .append(" + 1 / ")
          .append(last)
          .append(";");
    }
    return simplified(body + "y[i] = t" + std::to_string(links) + ";").size();
  };
  CHECK(sizeFor(80) < 5 * sizeFor(20));
}

TEST_CASE("An accumulator moves into the element that it is stored to") {
  const std::string sum = "double sum = 0; for (int k = 0; k < n; k++) sum += a[i][k] * b[k][j];";
  CHECK(inPlace(OverIj + "{" + sum + "c[i][j] = sum; }") ==
        "for (i = 0; i < n; i += 1)\n"
        "  for (j = 0; j < n; j += 1)\n"
        "    c[i][j] = 0.0;\n"
        "    for (k = 0; k < n; k += 1)\n"
        "      c[i][j] += a[i][k] * b[k][j];\n");
  CHECK(inPlace(OverIj + "{" + sum + "c[i][j] = sum / 2; }") ==
        "for (i = 0; i < n; i += 1)\n"
        "  for (j = 0; j < n; j += 1)\n"
        "    c[i][j] = 0.0;\n"
        "    for (k = 0; k < n; k += 1)\n"
        "      c[i][j] += a[i][k] * b[k][j];\n"
        "    c[i][j] /= 2.0;\n");
  // The element's old value is still needed, or it is read while the sum is under way.
  CHECK(inPlace(OverIj + "{" + sum + "c[i][j] += sum; }") == "unchanged");
  CHECK(inPlace(OverIj + "{" + sum + "a[i][j] = sum; }") == "unchanged");
}

TEST_CASE("A private scalar that outlives the region gets its last value by itself") {
  Snippet snippet(OverI + "{ kept = a[0][i]; b[0][i] = kept * kept; }");
  CHECK(toString(keepLastValues(snippet.model, snippet.constraints).nodes) ==
        "for (i = 0; i < n; i += 1)\n"
        "  kept' = a[0][i];\n"
        "  if (n == i + 1)\n"
        "    kept = kept';\n"
        "  b[0][i] = kept' * kept';\n");
}

TEST_CASE("A sketch blurs what an unseen call may change, and keeps the rest") {
  std::string messages;
  std::unique_ptr<SourceFile> file = parse({.path = "sketch.c",
                                            .flags = std::vector<std::string>(),
                                            .text = "void unseen(int *); double a[99], b[99];"
                                                    "void work(int n, int p) {" +
                                                    OverI + "{ unseen(&p); a[p] = b[i]; } }",
                                            .forDriver = true},
                                           messages);
  const Function &function = file->functions.front();
  Sketch sketch(function, function.body->children);
  auto isLocated = [&](const char *name) {
    return std::ranges::find(sketch.accesses, name,
                             [](const Access &access) { return access.variable()->name; })
        ->located;
  };
  CHECK(!isLocated("a"));
  CHECK(isLocated("b"));
}

} // namespace
} // namespace lw
