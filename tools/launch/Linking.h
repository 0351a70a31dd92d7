// What rewritten code needs of the linker.
#pragma once

#include "tools/launch/Launch.h"

namespace lw {

/// The words to add to a command that links. `hasCopies` tells that it also compiles rewritten
/// code.
Words flagsToLink(const LaunchRequest &request, const CompilerCommand &command, bool hasCopies);

} // namespace lw
