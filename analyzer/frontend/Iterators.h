// The iterators of std::vector and std::span, which are pointers in a class.
#pragma once

#include <clang/AST/ExprCXX.h>

namespace lw {

/// What such an iterator points at; null for any other type.
clang::QualType iteratedType(clang::QualType type);

/// The statement as a library operator that has such an iterator for an operand, or null.
const clang::CXXOperatorCallExpr *asIteratorOperator(const clang::Stmt &statement);

/// Whether the operator changes the iterator, as `++`, `+=` and `=` do.
bool movesIterator(const clang::CXXOperatorCallExpr &call);

} // namespace lw
