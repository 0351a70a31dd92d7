// What the code before a region, and the clauses around it, say of its sizes.
#pragma once

#include "polyhedral/Model.h"

namespace lw {

/// Narrows the model's context by tests such as `if (n > 8) return;` and `if (n > 8) n = 8;` before
/// `first`, and by the conditions on which the directives around it start several threads. `first`
/// is the region's first node in the tree of a lenient function.
void addPreconditions(Model &model, const Node &first);

} // namespace lw
