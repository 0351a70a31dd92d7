// The reader moves an assignment or increment inside an expression out in front of the statement,
// or behind it. These find where another part of the expression could tell.
#pragma once

#include "analyzer/frontend/VariableFlow.h"

namespace lw {

/// Whether `observer` may read or change something that an effect inside `changer` changes.
bool interferes(const clang::Stmt &changer, const clang::Stmt &observer, const VariableFlow &flow);

/// A part of `whole` whose operands interfere, other than those that the reader takes in their
/// order: assignments, braced lists, `,`, `&&`, `||` and `?:`. Null if there is none.
const clang::Stmt *findInterference(const clang::Stmt &whole, const VariableFlow &flow);

/// Whether `whole` names what `target` does nowhere else.
bool isSoleMention(const clang::Expr &target, const clang::Stmt &whole);

} // namespace lw
