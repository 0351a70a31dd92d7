// The files that a compiler gets in place of a source and its headers.
//
// A copy has the user's text at its old lines and columns, under its old name. New code lies in
// files of its own, which count as system headers and so draw no warnings. Headers that need no
// copy are included where they are.
#pragma once

#include "codegen/SourceText.h"

namespace lw {

struct Copy {
  /// All lie in one folder.
  std::string name;
  /// What the compiler would call the file that it stands for; empty for new code.
  std::string original;
  std::string text;
};

/// What stands in front of a relative path where a copy includes a file by it. The compiler must be
/// told to leave that out of the names that it records.
std::string pathMarker();

/// The edits for each of `main.userFiles` that has any, as from completeEdits. Their texts are new
/// code, and `originalIn` lines.
using UnitEdits = std::map<size_t, std::vector<Edit>>;

/// The first is that of the main file. Throws UsageError for a path that no `#include` can spell.
std::vector<Copy> makeCopies(const SourceFile &main, const UnitEdits &edits, bool isClang);

} // namespace lw
