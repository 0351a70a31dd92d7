// The reader moves an assignment or increment out of its expression, to before or after the
// statement. These find where that could change the result, as in `f(*p++, *p++)`.
#pragma once

#include "analyzer/frontend/VariableFlow.h"

namespace lw {

/// Whether `observer` may read or change something that an effect inside `changer` changes.
bool interferes(const clang::Stmt &changer, const clang::Stmt &observer, const VariableFlow &flow);

/// A part of `whole` whose operands interfere, other than those that the reader takes in their
/// order: assignments, braced lists, `,`, `&&`, `||` and `?:`. Null if there is none.
const clang::Stmt *findInterference(const clang::Stmt &whole, const VariableFlow &flow);

/// Whether `target` is a plain variable that occurs nowhere else in `whole`: true of the k in
/// `a[k++] = 0`, and false in `a[k++] = k`.
bool isSoleMention(const clang::Expr &target, const clang::Stmt &whole);

} // namespace lw
