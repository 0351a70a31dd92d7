// Subscripts that a region never varies become part of the variable.
#pragma once

#include "ir/Tree.h"

namespace lw {

/// `w[0].count` becomes the scalar `w->count`, `rows[k][j]` an element of the array `rows[k]`, and
/// a bound such as `dims[1]` a size. Also gives every access that lacks one a text. It changes the
/// region's own nodes.
void fixSubscripts(const Region &normalized);

} // namespace lw
