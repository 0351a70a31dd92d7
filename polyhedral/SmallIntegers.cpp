// isl does all its arithmetic in GMP, and nearly all of its numbers fit one word. The linker sends
// isl's commonest calls here, where such numbers take a few instructions and the rest go on to GMP.
// The fields of mpz_t are those of "Integer Internals" in GMP's manual.
#include "polyhedral/SmallIntegers.h"

#include <gmp.h>

#include <cstdint>
#include <numeric>

namespace {

static_assert(sizeof(mp_limb_t) == sizeof(int64_t) && sizeof(long) == sizeof(int64_t) &&
              GMP_NAIL_BITS == 0);

/// Below this, a product and a sum still fit 64 bits.
constexpr mp_limb_t Small = mp_limb_t(1) << 31;

bool isSmall(mpz_srcptr number) {
  return number->_mp_size == 0 || (mpz_size(number) == 1 && number->_mp_d[0] < Small);
}

int64_t valueOf(mpz_srcptr small) {
  return small->_mp_size == 0 ? 0 : small->_mp_size * int64_t(small->_mp_d[0]);
}

bool countProduct() {
  if (++lw::uncountedProducts == lw::ProductsPerCount) {
    lw::uncountedProducts = 0;
    lw::countProducts();
  }
  return true;
}

} // namespace

extern "C" {

#define WRAPS(name) decltype(__gmpz_##name) __real___gmpz_##name, __wrap___gmpz_##name
WRAPS(set_si);
WRAPS(set);
WRAPS(add);
WRAPS(sub);
WRAPS(mul);
WRAPS(addmul);
WRAPS(submul);
WRAPS(divexact);
WRAPS(gcd);

void __wrap___gmpz_set_si(mpz_ptr to, long value) {
  if (value == 0) {
    to->_mp_size = 0;
  } else if (to->_mp_alloc > 0) {
    to->_mp_d[0] = value < 0 ? -mp_limb_t(value) : mp_limb_t(value);
    to->_mp_size = value < 0 ? -1 : 1;
  } else {
    __real___gmpz_set_si(to, value);
  }
}

void __wrap___gmpz_set(mpz_ptr to, mpz_srcptr from) {
  isSmall(from) ? __wrap___gmpz_set_si(to, valueOf(from)) : __real___gmpz_set(to, from);
}

/// `result` is of x and y, the operands' values.
#define BINARY(name, condition, result)                                                            \
  void __wrap___gmpz_##name(mpz_ptr to, mpz_srcptr a, mpz_srcptr b) {                              \
    if (!(condition) || !isSmall(a) || !isSmall(b))                                                \
      return __real___gmpz_##name(to, a, b);                                                       \
    int64_t x = valueOf(a), y = valueOf(b);                                                        \
    __wrap___gmpz_set_si(to, result);                                                              \
  }

BINARY(add, true, (x + y))
BINARY(sub, true, (x - y))
BINARY(mul, countProduct(), (x * y))
BINARY(addmul, isSmall(to), (valueOf(to) + x * y))
BINARY(submul, isSmall(to), (valueOf(to) - x * y))
BINARY(divexact, b->_mp_size != 0, (x / y))
BINARY(gcd, true, std::gcd(x, y))
}
