// Small questions about Clang's tree, which need no reader.
#pragma once

#include "ir/Expr.h"

#include <clang/AST/ASTContext.h>

namespace lw {

/// 0 where that is not a constant.
int64_t bytesOf(clang::QualType type, const clang::ASTContext &context);
/// The name of a class template of the standard library that `type` instantiates, or nothing.
llvm::StringRef standardName(clang::QualType type);
bool isFromLibrary(const clang::FunctionDecl &callee);
/// Empty unless it is a free function of the C or C++ library.
llvm::StringRef libraryName(const clang::FunctionDecl *callee);
/// Whether `test` is true of the statement or of anything inside it.
bool anyWithin(const clang::Stmt *statement, const std::function<bool(const clang::Stmt &)> &test);
/// The operand that an assignment or increment changes, or null.
const clang::Expr *targetOf(const clang::Stmt &statement);
/// `for`, `while` or `do`; false for null.
bool isLoopStatement(const clang::Stmt *statement);
bool isClosure(clang::QualType type);
/// What a node that only C++'s bookkeeping adds stands for, or null.
const clang::Expr *unwrapped(const clang::Expr &expr);
std::optional<Op> binaryOp(clang::BinaryOperatorKind kind);
/// The code that an OpenMP directive, a loop hint or another attribute applies to, or null.
const clang::Stmt *underPragma(const clang::Stmt &statement);

} // namespace lw
