// Gives each variable its shape, and each reference its subscripts in that shape.
#pragma once

#include "analyzer/AffineReader.h"

namespace lw {

/// Sets the subscripts and elements of all references. A Shape's `declaredIn` must be set already.
///
/// A flat subscript such as `i*n + j` becomes `[i][j]` in rows of `n`, which assumes 0 <= j < n.
void readSubscripts(Model &model, AffineReader &reader);

} // namespace lw
