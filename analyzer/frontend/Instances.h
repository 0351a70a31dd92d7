// The functions that one definition in the text gives rise to.
#pragma once

#include "ir/Tree.h"

namespace clang {
class FunctionDecl;
} // namespace clang

namespace lw {

/// Adds the function to the file, or each instantiation of it if it is a template that has any, and
/// after each the lambdas in it.
void readDefinition(const clang::FunctionDecl &definition, unsigned preambleOffset,
                    SourceFile &file);

} // namespace lw
