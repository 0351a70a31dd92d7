// The declarations and types that a piece of code names. The visitors may be given null.
#pragma once

#include <clang/AST/Expr.h>

namespace lw {

using NameVisitor = llvm::function_ref<void(const clang::Decl *)>;
using TypeVisitor = llvm::function_ref<void(clang::QualType)>;

/// Visits what this one node names, and does not go into its children.
void forNamesIn(const clang::Stmt &statement, NameVisitor onName, TypeVisitor onType);
void forNamesIn(const clang::NestedNameSpecifier *qualifier, NameVisitor onName,
                TypeVisitor onType);
void forNamesIn(const clang::TemplateArgument &argument, NameVisitor onName, TypeVisitor onType);

} // namespace lw
