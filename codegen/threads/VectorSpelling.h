// Lowers vector operations to those that GCC's and Clang's vector extensions have in C and C++
// alike.
#pragma once

#include "codegen/Printer.h"

namespace lw {

/// Afterwards no vector is chosen by `?:` lane by lane, passed to a function other than a macro of
/// VectorMacros.h, or made by repeating an expression. Passing one would draw a warning where the
/// compiler's target lacks its width. With `hasVectorMath`, results of math functions may change.
Codes spellVectors(const Codes &codes, bool hasVectorMath, VariablePool &pool);

/// Whether it is spelled as a call into support/functions.h.
bool callsOwnFunction(const Expr &expr);

} // namespace lw
