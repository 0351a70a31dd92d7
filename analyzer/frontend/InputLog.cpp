#include "analyzer/frontend/InputLog.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/xxhash.h>

namespace lw {

std::string digestOfText(llvm::StringRef text) {
  llvm::XXH128_hash_t hash = llvm::xxh3_128bits(llvm::arrayRefFromStringRef(text));
  return llvm::utohexstr(hash.high64, true, 16) + llvm::utohexstr(hash.low64, true, 16);
}

std::string stateOf(const std::string &path) {
  llvm::sys::fs::file_status status;
  if (llvm::sys::fs::status(path, status))
    return "";
  auto contents = llvm::sys::fs::is_regular_file(status)
                      ? llvm::MemoryBuffer::getFile(path)
                      : std::make_error_code(std::errc::io_error);
  return contents ? digestOfText((*contents)->getBuffer()) : "unread";
}

void InputLog::add(const std::string &path) {
  std::lock_guard held(lock);
  if (paths.insert(path).second && takesStates)
    seen[path] = stateOf(path);
}

void InputLog::addMissing(const std::string &path) {
  std::lock_guard held(lock);
  if (takesStates && !seen.contains(path))
    seen[path] = llvm::sys::fs::is_directory(path) ? stateOf(path) : "";
}

bool InputLog::contains(const std::string &path) const {
  std::lock_guard held(lock);
  return llvm::sys::fs::is_regular_file(path) && llvm::any_of(paths, [&](const std::string &input) {
           return llvm::sys::fs::equivalent(input, path);
         });
}

} // namespace lw
