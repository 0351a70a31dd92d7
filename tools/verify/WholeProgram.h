// Compares versions of a file by running its own `main`.
#pragma once

#include "tools/verify/Comparison.h"

namespace lw::verification {

/// Runs each version under sanitizers, and compares its exit status and output with the original's.
/// Returns a line that says what was shown. Throws a Mismatch at `main`, or UsageError if the
/// original gives nothing to compare or never gets to one of the `callees`.
std::string checkWholeProgram(Workbench &bench, const Function &main,
                              const std::vector<const Function *> &callees,
                              const std::vector<Version> &versions);

Timing timeWholeProgram(Workbench &bench, const Function &main, const Version &version);

} // namespace lw::verification
