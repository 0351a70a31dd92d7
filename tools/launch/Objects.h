// Keeps the objects of rewritten sources, which take longer to compile than their originals.
#pragma once

#include "tools/launch/Cache.h"

namespace lw {

/// Whether the command's flags are all known to read nothing but headers, and to write nothing but
/// the object and a depfile. Behind another launcher, keeping objects is left to that.
bool canKeepObjects(const CompilerCommand &command);

struct Compilation {
  /// The command, and one that prints what it compiles after preprocessing.
  Words words, preprocess;
  /// Beside those two, all that tells it from others.
  std::string key;
  /// The files that it writes.
  Words products;
};

/// As runInPlace, unless the cache has the products.
int compileOrReuse(const Cache &cache, const Compilation &compilation, std::string &errors);

} // namespace lw
