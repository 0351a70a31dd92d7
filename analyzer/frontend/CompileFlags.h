// How a project compiles a file, in flags that Clang takes.
#pragma once

#include "analyzer/frontend/Frontend.h"

#include <clang/Tooling/CompilationDatabase.h>

namespace lw {

/// Adds a warning to `messages` for each flag that it has to drop, once in a process.
clang::tooling::CompileCommand commandFor(const ParseRequest &request,
                                          const std::string &absolutePath, std::string &messages);

} // namespace lw
