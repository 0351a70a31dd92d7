// Rewrites one source of a compiler's command, with its headers.
#pragma once

#include "analyzer/frontend/InputLog.h"
#include "tools/launch/Copies.h"
#include "tools/launch/Launch.h"

namespace lw {

struct PreparedSource {
  /// None if the source is compiled as it is.
  std::vector<Copy> copies;
  /// What the object depends on, beside the files that the compiler reads.
  Words otherInputs;
  /// For standard error.
  std::string remarks;
  /// Why Loopwright gave up on it, if it did.
  std::string failure;
};

/// Throws UsageError only for a profile that cannot be used. `inputs` gets all that the result
/// depends on, beside the request and the command.
PreparedSource prepareSource(const LaunchRequest &request, const CompilerCommand &command,
                             const CompilerCommand::Source &source, InputLog &inputs);

} // namespace lw
