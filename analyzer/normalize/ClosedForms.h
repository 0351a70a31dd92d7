// Turns the user's integer expressions into index expressions: 64-bit ones that do not wrap, so
// that their terms may be reordered and combined.
#pragma once

#include "ir/Tree.h"

namespace lw {

/// Whether no wrapping arithmetic or conversion decides the value.
bool neverWraps(const ExprPtr &value);
/// The closed form `index` with the index expression `value` in place of a counter.
ExprPtr withCounter(const ExprPtr &index, const Variable *counter, const ExprPtr &value);
ExprPtr product(const ExprPtr &a, const ExprPtr &b);

/// How many iterations have gone before the present one.
ExprPtr iterationOf(const Node &loop);
/// How often the loop runs, provided that its test does not wrap around and that it ends, which the
/// model sees to. Null unless the test is linear in the counter.
ExprPtr tripCountOf(const Node &loop);

} // namespace lw
