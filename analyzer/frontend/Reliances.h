// Follows a function's code to the declarations, macros and `#if`s that give it its meaning.
#pragma once

#include "analyzer/frontend/Preprocessing.h"
#include "analyzer/frontend/VariableFlow.h"
#include "ir/Tree.h"

namespace lw {

using Callees = std::set<const clang::FunctionDecl *>;

/// Adds to `function.reliances`. Call it after the tree is read, with the `callees` whose bodies
/// were read into the tree.
void findReliances(const clang::FunctionDecl &definition, clang::FileID file,
                   const Callees &callees, const VariableFlow &flow,
                   const Preprocessing &preprocessing, Function &function);

} // namespace lw
