// `transform` for one nest, from steps to an edit of the user's file.
#pragma once

#include "codegen/SourceText.h"
#include "transforms/LoopNames.h"

namespace lw {

/// Throws a Refusal that explains itself when the steps are illegal or cannot be proved legal.
/// With `reassociate`, floating-point reductions may be reordered.
Edit rewriteNest(const SourceFile &file, const NestSteps &nest, bool reassociate = false);

} // namespace lw
