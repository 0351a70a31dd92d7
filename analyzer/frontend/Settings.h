// What the compiler's flags, the target, pragmas and attributes mean for one function's loops.
#pragma once

#include "analyzer/frontend/Preprocessing.h"
#include "ir/Tree.h"

namespace clang {
class FunctionDecl;
} // namespace clang

namespace lw {

/// Completes the function's semantics, and adds what keeps any or all rewrites from it. Its span
/// must be set.
void applySettings(const clang::FunctionDecl &definition, const Preprocessing &preprocessing,
                   Function &function);

/// What keeps the callee's body from being taken for part of the caller's.
std::vector<Reliance> obstaclesInCallee(const clang::FunctionDecl &callee,
                                        const clang::FunctionDecl &caller,
                                        const Preprocessing &preprocessing);

} // namespace lw
