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

/// As "work-item 3" or "work-item (3,1)", and in C "lane 3".
std::string laneText(const lanes::Fault &fault, int lane);
/// The object of the fault, with its subscripts if they are known.
std::string elementText(const lanes::Program &program, const lanes::Fault &fault);
/// The launch that shows the fault, as in ", in a group of 16".
std::string launchText(const lanes::Fault &fault);

} // namespace lw
