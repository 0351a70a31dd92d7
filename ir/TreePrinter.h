// A region's tree as text that looks like C, for `--show-stage` and tests.
#pragma once

#include "ir/Tree.h"

namespace lw {

/// One line for each statement and header. A variable that the user's code has no name for ends
/// in a prime, as in `i'`.
std::string toString(const Nodes &nodes);
std::string toString(const ExprPtr &expr);

} // namespace lw
