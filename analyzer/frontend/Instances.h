// The functions that one definition in the text gives rise to.
#pragma once

#include "ir/Tree.h"

namespace clang {
class FunctionDecl;
} // namespace clang

namespace lw {

/// Adds the function to the file, followed by the lambdas in it. For a template with
/// instantiations, it does so for each of those. Each starts as a copy of `header`, which has what
/// is known before the body is read.
void readDefinition(const clang::FunctionDecl &definition, Function header, SourceFile &file);

} // namespace lw
