// Generated code in a user's function may need types and members that the function never names.
// These tell whether it can name them, and how.
#pragma once

#include <clang/AST/ASTContext.h>

namespace lw {

/// Whether C++ lets the function use the member's name.
bool canName(const clang::FunctionDecl &user, const clang::Decl &member);
bool canSpell(clang::QualType type, const clang::FunctionDecl &user);

/// The type's name from `::` on, so that no local name can hide a part of it. With a `name`, a
/// declaration of that variable, such as `::ns::Point *p`.
std::string fullName(clang::QualType type, const clang::ASTContext &context, std::string name = "");

} // namespace lw
