// Writing, inside a user's function, types and members that its own text does not name.
#pragma once

#include <clang/AST/ASTContext.h>

namespace lw {

/// Whether C++ lets the function use the member's name.
bool canName(const clang::FunctionDecl &user, const clang::Decl &member);
bool canSpell(clang::QualType type, const clang::FunctionDecl &user);

/// From the global namespace on, so that no nearer name hides any part. With a `name`, it is that
/// variable's declarator.
std::string fullName(clang::QualType type, const clang::ASTContext &context, std::string name = "");

} // namespace lw
