// What the compiler's flags, the target, pragmas and attributes mean for one function's loops.
#pragma once

#include "analyzer/frontend/Preprocessing.h"
#include "ir/Tree.h"

namespace clang {
class FunctionDecl;
} // namespace clang

namespace lw {

/// Fills in `function.semantics`, and adds an Obstacle to its reliances for each setting that rules
/// out some or all rewrites. `function.span` must be set.
void applySettings(const clang::FunctionDecl &definition, clang::FileID file,
                   const Preprocessing &preprocessing, Function &function);

/// An Obstacle for each pragma or attribute that holds for only one of the two functions, so that
/// the callee's body could mean something else as part of the caller's.
std::vector<Reliance> obstaclesInCallee(const clang::FunctionDecl &callee,
                                        const clang::FunctionDecl &caller,
                                        const Preprocessing &preprocessing);

} // namespace lw
