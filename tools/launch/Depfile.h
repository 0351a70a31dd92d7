// Puts the user's files back into the rule for Make that a compiler wrote for their copies.
#pragma once

#include "tools/launch/CompilerCommand.h"

#include <map>

namespace lw {

/// `originals` has the name that each copy's path stands for, or "" for one that is left out. A
/// rule that names a copy gets `otherInputs` too. Any other is returned as it is.
std::string withOriginalNames(const std::string &rules,
                              const std::map<std::string, std::string> &originals,
                              const Words &otherInputs);

} // namespace lw
