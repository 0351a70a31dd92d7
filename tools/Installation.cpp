#include "tools/Installation.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

namespace lw {
namespace {

std::string prefix() {
  std::string binary =
      llvm::sys::fs::getMainExecutable("loopwright", reinterpret_cast<void *>(&prefix));
  return llvm::sys::path::parent_path(llvm::sys::path::parent_path(binary)).str();
}

} // namespace

std::string runtimeIncludePath() {
  return prefix() + "/include";
}

std::vector<std::string> runtimeCompileFlags() {
  return {"-I" + runtimeIncludePath()};
}

std::vector<std::string> runtimeLinkFlags() {
  return {"-L" + prefix() + "/lib", "-lloopwright-runtime", "-lOpenCL", "-lpthread"};
}

} // namespace lw
