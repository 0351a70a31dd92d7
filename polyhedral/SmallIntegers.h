// How isl's arithmetic, which passes through SmallIntegers.cpp, is counted as work.
#pragma once

namespace lw {

inline constexpr unsigned ProductsPerCount = 4096;
inline constinit thread_local unsigned uncountedProducts = 0;

/// Charges the present budget for ProductsPerCount multiplications. It does not throw.
void countProducts();

} // namespace lw
