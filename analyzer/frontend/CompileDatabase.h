// Finds the command with which the user's own compiler builds a file.
#pragma once

#include "analyzer/frontend/Frontend.h"

#include <clang/Tooling/CompilationDatabase.h>
#include <llvm/Option/ArgList.h>
#include <llvm/Support/VirtualFileSystem.h>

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

/// Its first word is the compiler, and its response files are expanded. A file that is built
/// several ways gets the first. Throws UsageError if the database or the command is unusable.
CompileCommand findCommand(const ParseRequest &request);

/// The result points into `arguments`, of which the first is the compiler.
llvm::opt::InputArgList parseFlags(const std::vector<std::string> &arguments);

/// The real files, with a working directory apart from the process's. Those that are opened go into
/// the log, if there is one.
llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> loggedDisk(InputLog *log);

} // namespace lw
