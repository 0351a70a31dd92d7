#include "analyzer/frontend/TypeNames.h"

#include <clang/AST/DeclTemplate.h>
#include <clang/AST/QualTypeNames.h>
#include <clang/Basic/SourceManager.h>

namespace lw {

using namespace clang;

bool canName(const FunctionDecl &user, const Decl &member) {
  return member.getAccess() == AS_public || member.getAccess() == AS_none ||
         member.getDeclContext()->Encloses(&user);
}

bool canSpell(QualType type, const FunctionDecl &user) {
  const clang::Type *element = type.getNonReferenceType().getTypePtr();
  while (element != element->getPointeeOrArrayElementType())
    element = element->getPointeeOrArrayElementType();
  const TagDecl *tag = element->getAsTagDecl();
  if (!tag)
    return true;
  const auto *instance = dyn_cast<ClassTemplateSpecializationDecl>(tag);
  const Decl *named =
      instance ? static_cast<const Decl *>(instance->getSpecializedTemplate()) : tag;
  const SourceManager &sources = user.getASTContext().getSourceManager();
  return tag->hasNameForLinkage() && canName(user, *tag) &&
         (tag->isDefinedOutsideFunctionOrMethod() || tag->getDeclContext()->Encloses(&user)) &&
         sources.isBeforeInTranslationUnit(named->getCanonicalDecl()->getLocation(),
                                           user.getEndLoc()) &&
         (!instance || llvm::all_of(instance->getTemplateArgs().asArray(), [&](auto &argument) {
           return argument.getKind() != TemplateArgument::Type ||
                  canSpell(argument.getAsType(), user);
         }));
}

std::string fullName(QualType type, const ASTContext &context, std::string name) {
  PrintingPolicy policy = context.getPrintingPolicy();
  policy.SuppressUnwrittenScope = true;
  type = type.getCanonicalType();
  const TagDecl *tag = type.getNonReferenceType()->getPointeeOrArrayElementType()->getAsTagDecl();
  if (tag && tag->isDefinedOutsideFunctionOrMethod())
    type = TypeName::getFullyQualifiedType(type, context, true);
  type.getAsStringInternal(name, policy);
  return name;
}

} // namespace lw
