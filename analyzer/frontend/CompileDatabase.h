// Finds the command with which the user's own compiler builds a file.
#pragma once

#include "analyzer/frontend/Frontend.h"

#include <clang/Tooling/CompilationDatabase.h>
#include <llvm/Option/ArgList.h>
#include <llvm/Support/VirtualFileSystem.h>

namespace lw {

/// The command for one file. It is also a database with that one entry, since ClangTool needs one.
struct CompileCommand : clang::tooling::CompilationDatabase {
  std::string absolutePath;
  clang::tooling::CompileCommand command;
  /// Neither the user nor a compile_commands.json gave flags.
  bool isGuess = false;

  std::vector<clang::tooling::CompileCommand> getCompileCommands(llvm::StringRef) const override {
    return {command};
  }
};

/// The command's first word is the compiler, and its response files are expanded. Of several
/// commands for the file, this is the first. Throws UsageError if the database or the command is
/// unusable.
CompileCommand findCommand(const ParseRequest &request);

/// The result points into `arguments`, of which the first is the compiler.
llvm::opt::InputArgList parseFlags(const std::vector<std::string> &arguments);

/// The real file system, with a working directory of its own, so that threads do not share one.
/// Each file that is opened is added to `log`, unless that is null.
llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> loggedDisk(InputLog *log);

} // namespace lw
