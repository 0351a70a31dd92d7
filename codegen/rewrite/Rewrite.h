// `transform` for one nest, from steps to an edit of the user's file.
#pragma once

#include "codegen/kernels/Outline.h"
#include "polyhedral/Legality.h"
#include "transforms/LoopNames.h"

namespace lw {

/// Throws a Refusal that explains itself when the steps are illegal or cannot be proved legal.
/// With `reassociate`, floating-point reductions may be reordered.
Edit rewriteNest(const SourceFile &file, const NestSteps &nest, bool reassociate = false);

/// The part of that after the legality check. `model` is of the nest's region.
Edit rewriteVerified(const SourceFile &file, const NestSteps &nest, const Model &model,
                     const Constraints &constraints, const VerifiedPlan &verified,
                     bool reassociate);

/// As `rewriteNest`, for steps of which any `needsOutline`.
void rewriteOutlined(const SourceFile &file, const NestSteps &nest, const Target &target,
                     OutlinedFile &output);

/// A refusal from below the legality check knows the construct, and not the request.
Finding inTermsOfSteps(const NestSteps &nest, Finding why);

} // namespace lw
