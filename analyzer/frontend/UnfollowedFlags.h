// Finds the flags and targets under which GCC gives code a meaning that Clang cannot reproduce.
#pragma once

#include <llvm/TargetParser/Triple.h>

#include <string>
#include <vector>

namespace lw {

/// Why code must not be rewritten under some command. Empty where it may be.
struct Unfollowed {
  std::string inAllCode, inFloatingPoint;

  const std::string &reason() const { return inAllCode.empty() ? inFloatingPoint : inAllCode; }
};

/// `words` are the user's command, and `target` is what Clang will read the file for.
Unfollowed unfollowedIn(const std::vector<std::string> &words, const llvm::Triple &target);

} // namespace lw
