// Room for recursion. Clang and the analysis recurse over expressions, and generated sources have
// sums of many thousand terms.
#pragma once

#include <functional>

namespace lw {

/// Runs `work` on a large stack, and passes its exception on. The thread stays the same, since
/// isl's objects belong to theirs.
void onDeepStack(const std::function<void()> &work);

/// Whether a fault at the address means that this thread has used that stack up. A signal handler
/// may call it, and has a stack of its own under SA_ONSTACK.
bool overflowsDeepStack(const void *address);

} // namespace lw
