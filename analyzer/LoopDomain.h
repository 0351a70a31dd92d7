// The iterations of a `for` loop.
#pragma once

#include "analyzer/AffineReader.h"

namespace lw {

/// The loop's counter must be the last of the reader's. Throws a Refusal when the header is not
/// affine, or when the counter has to wrap around.
LoopDomain readLoopDomain(const Node &loop, const isl::set &entries, AffineReader &reader);

} // namespace lw
