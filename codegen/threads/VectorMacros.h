// What kernels call on whole vectors, as the best that the user's compiler and processor offer.
#pragma once

#include "codegen/Printer.h"

namespace lw {

/// Defines all that the result of `spellVectors` uses.
Lines vectorMacros(const Codes &spelled);

} // namespace lw
