// Which headers `deps` reports on: those that `check` would.
#pragma once

#include <clang-tidy/ClangTidyOptions.h>

namespace lw {

/// clang-tidy's own takes `here/../there/f.c` to lie under `here/.clang-tidy`.
struct OptionsBesideFile : clang::tidy::FileOptionsProvider {
  using FileOptionsProvider::FileOptionsProvider;

  std::vector<OptionsSource> getRawOptions(llvm::StringRef path) override;
};

/// Throws UsageError unless it is a regular expression.
void requireHeaderFilter(const std::string &filter);

/// By `given`, or else by the `.clang-tidy` of the source. Null if no header is wanted.
std::function<bool(const std::string &)> headerFilterFor(const std::string &source,
                                                         const std::optional<std::string> &given);

} // namespace lw
