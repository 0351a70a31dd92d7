// clang-tidy's rule for the headers on which it reports.
#pragma once

#include <clang-tidy/ClangTidyOptions.h>
#include <llvm/Support/Regex.h>

namespace lw {

inline bool wantsHeader(const clang::tidy::ClangTidyOptions &options, llvm::StringRef path) {
  auto matches = [&](const std::optional<std::string> &pattern) {
    return pattern && !pattern->empty() && llvm::Regex(*pattern).match(path);
  };
  return matches(options.HeaderFilterRegex) && !matches(options.ExcludeHeaderFilterRegex);
}

} // namespace lw
