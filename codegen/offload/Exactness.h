// The arithmetic that a device cannot be trusted to do as the host does.
#pragma once

#include "codegen/kernels/KernelLowering.h"

namespace lw {

/// A note at the first call of each math function that the region's kernels may round otherwise.
std::vector<Note> inexactCalls(const Region &region);

/// Throws a Refusal unless kernels can report the errno that the plan's statements would leave.
void checkErrnoCanBeKept(const Plan &plan);

/// Throws a Refusal if the region computes in floating point, and the file looks at the exception
/// flags in a way that the runtime cannot notice.
void checkFlagsAreUnread(const SourceFile &file, const Region &region);

} // namespace lw
