// Witnesses in words, for the checks that share them.
#pragma once

#include "analyzer/faults/Conflicts.h"
#include "tools/checks/Check.h"

namespace lw {

/// One note for each access. With a witness, `ending` is added to the second.
std::vector<Note> notesOn(const Sketch &sketch, const Conflict &conflict,
                          const std::string &ending);

/// For a pragma that the analysis has given up on, where doubts are wanted.
Warning notChecked(const Directive &directive, const Finding &why);

} // namespace lw
