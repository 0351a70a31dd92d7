// A block of iterations that lies wholly on one side of each edge, and so needs no test of one:
//
//     for (v = -1; v <= 1; v++)                      if (x - 1 >= 0)      // for all of the block
//       sum += a[x + v < 0 ? 0 : x + v];      =>       for (v = -1; v <= 1; v++)
//                                                        sum += a[x + v];
//
// What is linear in each counter has its extremes at the corners of their ranges. So a comparison,
// or the quotient behind `x % n`, is the same throughout if it is the same at the corners.
#pragma once

#include "codegen/Code.h"

namespace lw {

struct Interior {
  /// Declares what `test` and `body` use. It loads nothing and cannot trap.
  Codes before;
  ExprPtr test;
  /// Does what the loop's body does, in each of the block's iterations, if `test` is true.
  Codes body;
};

/// For `width` iterations from the counter's present value on. Nothing if the body has no edges.
std::optional<Interior> interiorOf(const Codes &body, const Variable *counter, int width,
                                   VariablePool &pool);

} // namespace lw
