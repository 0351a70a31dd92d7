// Clang's statements as a tree of `ir` nodes.
#pragma once

#include "ir/Tree.h"

namespace clang {
class FunctionDecl;
} // namespace clang

namespace lw {

/// Fills in `function` from a definition. Code that `ir` cannot express becomes Opaque nodes, so
/// no Refusal gets back into Clang, which is built without exceptions.
void readFunction(const clang::FunctionDecl &definition, Function &function);

} // namespace lw
