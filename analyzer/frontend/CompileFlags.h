// Finds the command that compiles a file, in a form that Clang takes.
#pragma once

#include "analyzer/frontend/Frontend.h"

#include <clang/Tooling/CompilationDatabase.h>

namespace lw {

/// As a database, it has this one command.
struct CompileCommand : clang::tooling::CompilationDatabase {
  std::string absolutePath;
  clang::tooling::CompileCommand command;
  /// Neither the user nor a compile_commands.json gave flags.
  bool isGuess = false;

  std::vector<clang::tooling::CompileCommand> getCompileCommands(llvm::StringRef) const override {
    return {command};
  }
};

/// Flags that Clang does not know are dropped, each with one warning in `messages` for the process.
CompileCommand commandFor(const ParseRequest &request, std::string &messages);

/// Throws UsageError when the file cannot be read.
std::string textOf(const ParseRequest &request);

} // namespace lw
