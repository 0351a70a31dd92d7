// The user's files in a translation unit, as far as it takes to compile copies in their place.
#pragma once

#include "ir/Finding.h"

#include <optional>

namespace lw {

struct UserFile {
  /// The name in an `#include` or a `__has_include`, also in skipped code.
  struct Include {
    /// With the quotes or brackets, which `written` lacks.
    Span where;
    std::string written;
    bool isQuoted = false;
    /// Which of the user's files it led to, and the folder of the search path that has that.
    std::optional<size_t> target;
    std::string folder;
  };

  std::string path, text;
  std::vector<Include> includes;
  /// Why no copy can stand in for it; empty if one can.
  std::string noCopy;
};

/// Names a function as one reading of its file has it. That file's object defines `marker` as an
/// alias of `symbol`, so a caller in another file can test that it was linked with that very code.
struct BodyMark {
  std::string symbol, marker;
};

} // namespace lw
