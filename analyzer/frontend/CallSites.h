// The functions of a translation unit, and what their callers pass them.
#pragma once

#include <llvm/ADT/SetVector.h>

#include <map>
#include <string>

namespace clang {
class ASTContext;
class FunctionDecl;
} // namespace clang

namespace lw {

using FunctionSet = llvm::SetVector<const clang::FunctionDecl *>;

/// Those in the user's files, with the instances of templates.
FunctionSet definitionsIn(const clang::ASTContext &context);

/// `Function::givenSizes` for the functions that no other file can call, by their definitions.
using GivenSizes = std::map<const clang::FunctionDecl *, std::map<std::string, int64_t>>;
GivenSizes sizesGivenByCallers(const clang::ASTContext &context);

} // namespace lw
