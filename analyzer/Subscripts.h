// Gives each variable its shape, and each reference its subscripts in that shape.
#pragma once

#include "analyzer/AffineReader.h"

namespace lw {

/// `references` are all those to one variable. Sets their subscripts and elements.
///
/// A flat subscript such as `i*n + j` becomes `[i][j]` in rows of `n`, which assumes 0 <= j < n.
void readSubscripts(Model &model, AffineReader &reader, const std::vector<Reference *> &references);

} // namespace lw
