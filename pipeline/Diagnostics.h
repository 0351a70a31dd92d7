// Findings in the form that compilers print them.
#pragma once

#include "ir/Tree.h"

namespace lw {

/// One line for the finding, under `severity`, and one for each note.
std::string format(const SourceFile &file, const std::string &severity, const Finding &finding);

} // namespace lw
