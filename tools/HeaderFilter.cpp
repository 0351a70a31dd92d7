#include "tools/HeaderFilter.h"
#include "ir/Finding.h"
#include "tools/Process.h"
#include "tools/tidy/Headers.h"

#include <llvm/Support/Path.h>

namespace lw {

std::vector<OptionsBesideFile::OptionsSource>
OptionsBesideFile::getRawOptions(llvm::StringRef path) {
  llvm::SmallString<256> plain(path);
  llvm::sys::path::remove_dots(plain, true);
  return FileOptionsProvider::getRawOptions(plain);
}

void requireHeaderFilter(const std::string &filter) {
  if (std::string why; !filter.empty() && !llvm::Regex(filter).isValid(why))
    throw UsageError("the header filter '" + filter + "' is no regular expression: " + why);
}

std::function<bool(const std::string &)> headerFilterFor(const std::string &source,
                                                         const std::optional<std::string> &given) {
  clang::tidy::ClangTidyOptions overrides;
  overrides.HeaderFilterRegex = given;
  clang::tidy::ClangTidyOptions options =
      OptionsBesideFile({}, {}, overrides).getOptions(realPath(source));
  if (options.HeaderFilterRegex.value_or("").empty())
    return nullptr;
  requireHeaderFilter(*options.HeaderFilterRegex);
  return [options](const std::string &header) { return wantsHeader(options, header); };
}

} // namespace lw
