#include "analyzer/frontend/NamesUsed.h"
#include "analyzer/frontend/ClangQueries.h"

#include <clang/AST/ExprCXX.h>

using namespace clang;

namespace lw {

void forNamesIn(const NestedNameSpecifier *qualifier, NameVisitor onName, TypeVisitor onType) {
  for (; qualifier; qualifier = qualifier->getPrefix())
    if (qualifier->getAsType())
      onType(QualType(qualifier->getAsType(), 0));
    else
      onName(qualifier->getAsNamespaceAlias());
}

void forNamesIn(const TemplateArgument &argument, NameVisitor onName, TypeVisitor onType) {
  if (argument.getKind() == TemplateArgument::Type)
    onType(argument.getAsType());
  else if (argument.getKind() == TemplateArgument::Expression)
    anyWithin(argument.getAsExpr(), [&](const Stmt &part) {
      forNamesIn(part, onName, onType);
      return false;
    });
}

void forNamesIn(const Stmt &statement, NameVisitor onName, TypeVisitor onType) {
  auto spelling = [&](const auto &reference) {
    forNamesIn(reference.getQualifier(), onName, onType);
    for (const TemplateArgumentLoc &argument : reference.template_arguments())
      forNamesIn(argument.getArgument(), onName, onType);
  };
  if (const auto *reference = dyn_cast<DeclRefExpr>(&statement)) {
    onName(reference->getDecl());
    if (isa<UsingShadowDecl>(reference->getFoundDecl()))
      onName(reference->getFoundDecl());
    spelling(*reference);
  } else if (const auto *member = dyn_cast<MemberExpr>(&statement)) {
    onName(member->getMemberDecl());
    spelling(*member);
  } else if (const auto *making = dyn_cast<CXXConstructExpr>(&statement)) {
    onName(making->getConstructor());
  } else if (const auto *group = dyn_cast<DeclStmt>(&statement)) {
    llvm::for_each(group->decls(), onName);
  }
  if (const auto *query = dyn_cast<UnaryExprOrTypeTraitExpr>(&statement))
    onType(query->getTypeOfArgument());
  else if (isa<ExplicitCastExpr, CompoundLiteralExpr, CXXConstructExpr, CallExpr>(statement))
    onType(cast<clang::Expr>(statement).getType());
}

} // namespace lw
