// Finds how the user's files include each other.
#pragma once

#include "analyzer/frontend/Preprocessing.h"

namespace lw {

/// Each file once, and the main file first. Paths are real ones.
std::vector<UserFile> userFilesOf(const clang::SourceManager &sources,
                                  const Preprocessing &preprocessing);

} // namespace lw
