// isl as it is linked, and the limits on its work.
#include "polyhedral/Solver.h"
#include "polyhedral/Isl.h"

#include <catch2/catch.hpp>
#include <gmp.h>
#include <isl/version.h>

namespace lw {
namespace {

using namespace std::chrono_literals;

void solveOnce() {
  isl::set(solver(), "{ [i, j] : 0 <= 3i <= 7j <= 100 }").lexmax();
}

void solveForEver() {
  for (;;)
    solveOnce();
}

/// How many problems a new solver finishes, with `between` after each.
int roundsWithin(Operations budget, const std::function<void()> &between = [] {}) {
  restartSolver();
  int rounds = 0;
  auto work = [&] {
    for (;; ++rounds) {
      solveOnce();
      between();
    }
  };
  CHECK_THROWS_AS(withinBudget({}, work, budget), Refusal);
  return rounds;
}

TEST_CASE("isl is the system's GMP build and not the copy inside LLVM") {
  CHECK_THAT(isl_version(), Catch::StartsWith("isl-0.2") && Catch::Contains("-GMP"));
}

TEST_CASE("Running out of work is a refusal, after which the solver still works") {
  try {
    withinBudget({.line = 7}, solveForEver, 20'000);
    FAIL("the work was not stopped");
  } catch (const Refusal &refusal) {
    CHECK(refusal.finding.cause == Cause::WorkLimit);
    CHECK(refusal.finding.tag == "unknown");
    CHECK(refusal.finding.where.line == 7);
  }
  withinBudget({}, [] { CHECK(isl::set(solver(), "{ [i] : 0 < 2i < 2 }").is_empty()); });
}

TEST_CASE("The same work stops at the same point, however long it takes") {
  int rounds = roundsWithin(20'000);
  CHECK(rounds > 5);
  CHECK(roundsWithin(20'000, [] { std::this_thread::sleep_for(1ms); }) == rounds);
  CHECK(roundsWithin(20'000, [] { outsideBudget(solveOnce); }) > rounds * 2 / 3);
  CHECK(roundsWithin(20'000, [] { spend(5'000); }) == 3);
  setEffort(4);
  int more = roundsWithin(20'000);
  setEffort(1);
  CHECK(more > 3 * rounds);
}

TEST_CASE("An inner budget counts against the outer one") {
  int refused = 0;
  auto attempts = [&] {
    for (;;)
      try {
        withinBudget({.line = 2}, solveForEver, 10'000);
      } catch (const Refusal &inner) {
        CHECK(inner.finding.where.line == 2);
        ++refused;
      }
  };
  CHECK_THROWS_AS(withinBudget({.line = 1}, attempts, 35'000), Refusal);
  CHECK(refused == 3);
}

TEST_CASE("The clock gives an error, and never a refusal") {
  CHECK_THROWS_AS(withinBudget({}, solveForEver, RegionBudget, 5ms), TimedOut);
  withinBudget({}, solveOnce);
}

TEST_CASE("An overrun shrinks the budget within its nest, and only there") {
  Budgets budgets(64'000);
  const Span nest{10, 90}, inner{20, 80};
  CHECK_THROWS_AS(budgets.run(nest, false, solveForEver), Refusal);
  CHECK(budgets.budgetFor(inner) == 64'000);
  for (Operations left : {16'000, 4'000, 1'000, 1'000}) {
    CHECK_THROWS_AS(budgets.run(nest, true, solveForEver), Refusal);
    CHECK(budgets.budgetFor(inner) == left);
  }
  CHECK(budgets.budgetFor({90, 99}) == 64'000);
}

TEST_CASE("Other failures pass through a budget") {
  CHECK_THROWS_AS(withinBudget({}, [] { throw UsageError("bad"); }), UsageError);
}

TEST_CASE("Relations that are written alike are one object") {
  auto shared = [](const char *text) { return remembered::shared(isl::map(solver(), text)); };
  isl::map next = shared("{ [i] -> [i + 1] }");
  CHECK(shared("{ [j] -> [k] : k - 1 = j }").get() == next.get());
  CHECK(shared("{ [i] -> [i + 2] }").get() != next.get());
  CHECK(shared("{ S[i] -> [i + 1] }").get() != next.get());
}

/// A GMP integer that has not allocated anything yet.
struct Integer {
  explicit Integer(const char *text = nullptr) {
    mpz_init(value);
    if (text)
      mpz_set_str(value, text, 10);
  }
  Integer(const Integer &) = delete;
  ~Integer() { mpz_clear(value); }
  mpz_t value;
};

using Binary = void(mpz_ptr, mpz_srcptr, mpz_srcptr);
// The linker gives GMP's own functions these names, and the plain ones to SmallIntegers.cpp.
extern "C" Binary __real___gmpz_add, __real___gmpz_sub, __real___gmpz_mul, __real___gmpz_addmul,
    __real___gmpz_submul, __real___gmpz_gcd;

TEST_CASE("The short cuts for small integers agree with GMP") {
  const std::vector<const char *> numbers{nullptr,
                                          "0",
                                          "1",
                                          "-1",
                                          "6",
                                          "-15",
                                          "2147483647",
                                          "-2147483647",
                                          "2147483648",
                                          "-2147483648",
                                          "4294967297",
                                          "-9223372036854775808",
                                          "18446744073709551615",
                                          "18446744073709551621",
                                          "-36893488147419103232"};
  const std::vector<std::pair<Binary *, Binary *>> operations{
      {mpz_add, __real___gmpz_add},       {mpz_sub, __real___gmpz_sub},
      {mpz_mul, __real___gmpz_mul},       {mpz_addmul, __real___gmpz_addmul},
      {mpz_submul, __real___gmpz_submul}, {mpz_gcd, __real___gmpz_gcd}};
  for (const char *left : numbers)
    for (const char *right : numbers) {
      INFO((left ? left : "unset") << " and " << (right ? right : "unset"));
      Integer a(left), b(right), copy(right), product, quotient(right);
      for (auto [ours, theirs] : operations) {
        for (const char *before : numbers) {
          Integer got(before), wanted(before);
          ours(got.value, a.value, b.value);
          theirs(wanted.value, a.value, b.value);
          REQUIRE(mpz_cmp(got.value, wanted.value) == 0);
        }
        Integer got(left), wanted(left);
        ours(got.value, got.value, b.value);
        theirs(wanted.value, wanted.value, b.value);
        REQUIRE(mpz_cmp(got.value, wanted.value) == 0);
      }
      mpz_set(copy.value, a.value);
      REQUIRE(mpz_cmp(copy.value, a.value) == 0);
      if (mpz_sgn(b.value) == 0)
        continue;
      __real___gmpz_mul(product.value, a.value, b.value);
      mpz_divexact(quotient.value, product.value, b.value);
      REQUIRE(mpz_cmp(quotient.value, a.value) == 0);
    }
  Integer least("5");
  mpz_set_si(least.value, LONG_MIN);
  CHECK(mpz_cmp(least.value, Integer("-9223372036854775808").value) == 0);
}

} // namespace
} // namespace lw
