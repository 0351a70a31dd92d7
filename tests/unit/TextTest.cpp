// The parts that read and write text: steps, index expressions, names, literals and edits.
#include "codegen/SourceText.h"
#include "ir/IndexAlgebra.h"
#include "transforms/Step.h"

#include <catch2/catch.hpp>

namespace lw {
namespace {

std::string text(const ExprPtr &expr) {
  return Printer(Dialect::C, Names(nullptr)).expr(expr);
}

TEST_CASE("A step's loops have a counter, a line, a tile level and a number") {
  Step step = parseStep(" tile( i@12.tile.tile : 32 , j:4 ) ");
  CHECK(step.name == "tile");
  REQUIRE(step.loops.size() == 2);
  CHECK(step.loops[0].counter == "i");
  CHECK(step.loops[0].line == 12);
  CHECK(step.loops[0].suffix == ".tile.tile");
  CHECK(step.loops[0].number == 32);
  CHECK(step.loops[1].line == 0);
  CHECK(toString(step) == "tile(i@12.tile.tile:32,j:4)");
}

TEST_CASE("Steps print as they are written") {
  for (const char *step : {"interchange(i,j)", "permute(k,i,j)", "skew(j,i:-2)", "reverse(row_2)",
                           "parallel(i.tile)", "tile(i:1048576)"})
    CHECK(toString(parseStep(step)) == step);
}

TEST_CASE("Malformed steps are usage errors") {
  for (const char *step :
       {"", "rotate(i)", "reverse", "reverse()", "reverse(i", "reverse(i)x", "reverse(i,j)",
        "reverse(i:2)", "reverse(2i)", "reverse(i@)", "interchange(i)", "interchange(i,,j)",
        "permute(i)", "skew(j,i)", "skew(j,i:0)", "tile(i)", "tile(i:-4)", "tile(i:1048577)",
        "tile(i:99999999999999999999)"}) {
    CAPTURE(step);
    CHECK_THROWS_AS(parseStep(step), UsageError);
  }
}

TEST_CASE("Index arithmetic collects like terms") {
  Variable row{"i", IndexType}, column{"j", IndexType};
  ExprPtr i = access(&row), j = access(&column);
  CHECK(text(plus(minus(plus(j, 8), i), 1)) == "j - i + 9");
  CHECK(text(minus(plus(i, j), plus(j, i))) == "0");
  CHECK(text(times(plus(i, -1), 3)) == "3 * i - 3");
  CHECK(text(minus(integer(5), i)) == "5 - i");
  CHECK(sameExpr(*minus(integer(1), binary(Op::Min, i, j)),
                 *binary(Op::Max, minus(integer(1), i), minus(integer(1), j))));
}

TEST_CASE("Index arithmetic leaves the user's types alone") {
  Variable count{"count", {Type::Unsigned, 32}};
  ExprPtr wraps = binary(Op::Sub, access(&count), integer(1, count.type));
  CHECK(simplifyIndex(wraps) == wraps);
}

TEST_CASE("A slope is a constant or nothing") {
  Variable row{"i", IndexType}, column{"j", IndexType}, size{"n", IndexType};
  ExprPtr flat = minus(binary(Op::Mul, access(&row), access(&size)), times(access(&column), 2));
  CHECK(slope(flat, &column) == -2);
  CHECK_FALSE(slope(flat, &row).has_value());
  CHECK(slope(access(&size), &row) == 0);
}

TEST_CASE("String literals escape what C would misread") {
  CHECK(lw::quoted("a\"b\\c\n") == R"("a\"b\\c\n")");
  CHECK_THAT(lw::quoted("?\?/"), !Catch::Contains("?\?/"));
  CHECK(lw::quoted("\0011") == R"("\0011")");
}

TEST_CASE("Names avoid reserved words and one another until their scope closes") {
  Names names([](const std::string &name) { return name == "taken"; });
  Variable outer{"i", IntType}, inner{"i", IntType};
  CHECK(names.fresh("taken") == "taken_v");
  CHECK(names.fresh("taken") == "taken_v2");
  CHECK(names.declare(&outer) == "i");
  names.open();
  CHECK(names.declare(&inner) == "i_v");
  CHECK(names.of(&outer) == "i");
  CHECK(names.of(&inner) == "i_v");
  names.close();
  CHECK(names.fresh("i") == "i_v");
}

TEST_CASE("Names in kernels end in an underscore, and stay apart") {
  Names names = namesInKernel();
  for (std::string name : {"kernel", "float4", "M_PI", "barrier", "weights"})
    CHECK(names.fresh(name) == name + "_");
  CHECK(names.fresh("weights_") == "weights_v_");
  CHECK(names.fresh("_x") == "v_x_");
}

TEST_CASE("Edits apply by position, and insertions keep their order") {
  CHECK(applyEdits("abcdef", {{4, 6, "X"}, {1, 1, "1"}, {1, 3, ""}, {1, 1, "2"}}) == "a12dX");
  CHECK_THROWS_AS(applyEdits("abcdef", {{0, 3, ""}, {2, 4, ""}}), std::logic_error);
}

TEST_CASE("New text follows the file's indents and line ends") {
  SourceFile file{.text = "{\r\n\tfor (;;)\r\n\t\tx;\r\n}\r\n"};
  Span loop{4, 18};
  Layout layout = layoutAt(file, loop);
  CHECK(linesOf(file, loop) == Lines{"for (;;)", "\tx;"});
  CHECK(placed(braced("if (y)", {"z;"}, layout), layout) == "if (y) {\r\n\t\tz;\r\n\t}");
}

} // namespace
} // namespace lw
