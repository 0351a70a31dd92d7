// Writes files so that nothing is lost. All of these throw UsageError, having changed nothing, when
// they cannot.
#pragma once

#include "analyzer/frontend/InputLog.h"

namespace lw {

/// Replaces the file at `path` atomically, keeping its mode and any symbolic link to it. A
/// read-only file is refused. "-" is standard output.
void writeOutput(const std::string &path, const std::string &text);

/// The same for a user's source, which must still hold `oldText`. It also keeps its owner, group
/// and extended attributes, and one with other hard links is refused.
void replaceSource(const std::string &path, const std::string &oldText, const std::string &newText);

/// Whether both lead to one file, which need not exist yet. A device such as /dev/null is none.
bool isSameFile(const std::string &first, const std::string &second);

/// Throws if `option` would write over a file that was read.
void requireNoInput(const std::string &option, const std::string &path, const InputLog &inputs);

} // namespace lw
