// The functions that one definition in the text gives rise to.
#pragma once

#include "ir/Tree.h"

namespace clang {
class FunctionDecl;
} // namespace clang

namespace lw {

/// Adds the function to the file, or each instantiation of it if it is a template that has any, and
/// after each the lambdas in it. `header` holds what is known of it from the code around it.
void readDefinition(const clang::FunctionDecl &definition, Function header, SourceFile &file);

} // namespace lw
