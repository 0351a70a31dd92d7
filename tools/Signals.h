// How the process ends when it cannot go on.
#pragma once

namespace lw {

/// A crash then prints the stack and exits with `Fault`. Input that is too deep even for
/// `onDeepStack`, and a write past `ulimit -f`, are errors like any other.
void handleSignals(const char *program);

} // namespace lw
