// Translates the command that compiles a file, so that Clang reads it as the user's compiler does.
#pragma once

#include "analyzer/frontend/CompileDatabase.h"
#include "analyzer/frontend/UnfollowedFlags.h"

namespace lw {

struct ClangCommand : CompileCommand {
  ClangCommand(const CompileCommand &command, Unfollowed unfollowed)
      : CompileCommand(command), unfollowed(std::move(unfollowed)) {}

  /// Why code must not be rewritten, if the command has flags that Clang cannot follow.
  Unfollowed unfollowed;
  /// The user's flags that may bear on what code does, as written.
  std::string semanticFlags;
};

/// Flags that Clang does not know are dropped. Each adds a warning to `messages`, once per process.
ClangCommand commandFor(const ParseRequest &request, std::string &messages);

/// Throws UsageError when the file cannot be read.
std::string textOf(const ParseRequest &request);

} // namespace lw
