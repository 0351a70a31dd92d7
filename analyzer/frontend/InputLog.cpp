#include "analyzer/frontend/InputLog.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/FileSystem.h>

namespace lw {

void InputLog::add(const std::string &path) {
  std::lock_guard held(lock);
  paths.insert(path);
}

bool InputLog::contains(const std::string &path) const {
  std::lock_guard held(lock);
  return llvm::sys::fs::is_regular_file(path) && llvm::any_of(paths, [&](const std::string &input) {
           return llvm::sys::fs::equivalent(input, path);
         });
}

} // namespace lw
