// Normalising: counters for all loops, closed forms, and its limits.
#include "analyzer/normalize/Normalize.h"
#include "ir/TreePrinter.h"
#include "tests/unit/Snippet.h"

#include <catch2/catch.hpp>

namespace lw {
namespace {

std::string normalized(const std::string &body) {
  ParsedSnippet snippet(body);
  return toString(normalize(snippet.region).nodes);
}

std::string repeated(const std::string &text, size_t count) {
  std::string all;
  for (size_t at = 0; at < count; ++at)
    all += text;
  return all;
}

std::optional<Cause> causeOfRefusal(const std::string &body) {
  try {
    normalized(body);
    return std::nullopt;
  } catch (const Refusal &refusal) {
    return refusal.finding.cause;
  }
}

TEST_CASE("A counted loop stays as it is") {
  CHECK(normalized("for (int i = n - 1; i >= 0; i -= 2) x[i] += y[i];") ==
        "for (i = n - 1; i >= 0; i -= 2)\n"
        "  x[i] += y[i];\n");
}

TEST_CASE("A while loop gets a counter") {
  CHECK(normalized("while (p < n) { x[p] = 0; p++; }") == "for (p' = p; (int)p' < n; p' += 1)\n"
                                                          "  x[(int)p'] = 0.0;\n");
}

TEST_CASE("Walking pointers and index variables become closed forms") {
  CHECK(normalized("for (int i = 0; i < n; i++) *x++ = y[i];") == "for (i = 0; i < n; i += 1)\n"
                                                                  "  x[i] = y[i];\n");
  CHECK(normalized("for (int i = 0; i < n; i++) { x[p] = y[i]; p += 3; }") ==
        "for (i = 0; i < n; i += 1)\n"
        "  x[(int)(p + 3 * i)] = y[i];\n");
  CHECK(normalized("for (int i = 0; i < n; i++) { double *row = x + i * n; row[p] = 1; }") ==
        "for (i = 0; i < n; i += 1)\n"
        "  x[i * n + p] = 1.0;\n");
}

TEST_CASE("An index that data moves stays a statement") {
  CHECK(normalized("for (int i = 0; i < n; i++) if (y[i] > 0) { x[p] = y[i]; p++; }") ==
        "for (i = 0; i < n; i += 1)\n"
        "  if (y[i] > 0.0)\n"
        "    x[p] = y[i];\n"
        "    p += 1;\n");
}

TEST_CASE("The copy knows its originals, and is not normalised twice") {
  ParsedSnippet snippet("for (int i = 0; i < n; i++) *x++ = 1;");
  Region once = normalize(snippet.region);
  CHECK(once.source() == snippet.region.nodes);
  CHECK(copyOf(once, snippet.region.nodes.front()) == once.nodes.front());
  CHECK(once.resolution->variables.size() == 1);
  CHECK(normalize(once).nodes == once.nodes);
}

TEST_CASE("The limit on statements is lower where there are many loops") {
  const std::string loop = "for (int i = 0; i < n; i++) ", statement = "x[i] += 1;";
  CHECK(!causeOfRefusal(loop + "{" + repeated(statement, 1000) + "}"));
  CHECK(causeOfRefusal(loop + "{" + repeated(statement, 1001) + "}") == Cause::StatementLimit);
  CHECK(!causeOfRefusal(repeated(loop + "{" + repeated(statement, 7) + "}", 48)));
  CHECK(!causeOfRefusal(repeated(loop + statement, 300)));
  CHECK(causeOfRefusal(repeated(loop + "{" + repeated(statement, 7) + "}", 49)) ==
        Cause::StatementLimit);
  CHECK(causeOfRefusal(repeated(loop, 13) + statement) == Cause::Construct);
}

} // namespace
} // namespace lw
