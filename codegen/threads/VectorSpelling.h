// Lowers vector operations to those that GCC's and Clang's vector extensions have in C and C++
// alike.
#pragma once

#include "codegen/Printer.h"

namespace lw {

/// Afterwards no vector is chosen by `?:` lane by lane, passed to a function or made by repeating
/// an expression. Passing one would also draw a warning where the compiler's target lacks its
/// width.
Codes spellVectors(const Codes &codes, VariablePool &pool);

/// Defines what the result of `spellVectors` calls on whole vectors.
Lines vectorMacros(const Codes &spelled);

/// Whether it is spelled as a call into support/functions.h.
bool callsOwnFunction(const Expr &expr);

} // namespace lw
