// What `clang-tidy -load` opens. clang-tidy's libLLVM exports an isl of its own, which a module
// opened in the usual way would get in place of ours. So this opens the real module to look in its
// own libraries first. Those do not include LLVM, which it still finds in clang-tidy.
#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>

namespace {

// clang-tidy would go on without a module that fails to load, and seem to find nothing.
[[gnu::constructor]] void openModule() {
  if (dlopen(LOOPWRIGHT_MODULE, RTLD_NOW | RTLD_LOCAL | RTLD_DEEPBIND))
    return;
  std::fprintf(stderr, "loopwright: error: %s\n", dlerror());
  std::exit(2);
}

} // namespace
