#include "analyzer/frontend/CallSites.h"
#include "analyzer/frontend/ClangQueries.h"

#include <clang/AST/DeclTemplate.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Basic/SourceManager.h>

using namespace clang;

namespace lw {
namespace {

void addDefinitions(const Decl &declared, FunctionSet &found) {
  if (declared.getASTContext().getSourceManager().isInSystemHeader(declared.getLocation()))
    return;
  if (const auto *function = dyn_cast<FunctionDecl>(&declared)) {
    if (function->doesThisDeclarationHaveABody() && !function->isDependentContext())
      found.insert(function);
  } else if (const auto *generic = dyn_cast<FunctionTemplateDecl>(&declared)) {
    for (const FunctionDecl *instance : generic->specializations())
      addDefinitions(*instance, found);
  } else if (const auto *generic = dyn_cast<ClassTemplateDecl>(&declared)) {
    for (const Decl *instance : generic->specializations())
      addDefinitions(*instance, found);
  } else if (const auto *scope = dyn_cast<DeclContext>(&declared)) {
    for (const Decl *member : scope->decls())
      addDefinitions(*member, found);
  }
}

bool isAssigned(const ParmVarDecl &parameter, const FunctionDecl &function) {
  return anyWithin(function.getBody(), [&](const Stmt &part) {
    const clang::Expr *target = targetOf(part);
    const auto *name = target ? dyn_cast<DeclRefExpr>(target->IgnoreParens()) : nullptr;
    return name && name->getDecl() == &parameter;
  });
}

std::optional<int64_t> greatestArgument(const std::vector<const CallExpr *> &calls, unsigned index,
                                        const ASTContext &context) {
  std::optional<int64_t> greatest;
  for (const CallExpr *call : calls) {
    clang::Expr::EvalResult result;
    if (index >= call->getNumArgs() || call->getArg(index)->isValueDependent() ||
        !call->getArg(index)->EvaluateAsInt(result, context) || !result.Val.getInt().tryExtValue())
      return std::nullopt;
    greatest = std::max(greatest, result.Val.getInt().tryExtValue());
  }
  return greatest;
}

} // namespace

FunctionSet definitionsIn(const ASTContext &context) {
  FunctionSet found;
  addDefinitions(*context.getTranslationUnitDecl(), found);
  return found;
}

GivenSizes sizesGivenByCallers(const ASTContext &context) {
  struct Uses {
    std::vector<const CallExpr *> calls;
    size_t mentions = 0;
  };
  std::map<const Decl *, Uses> uses;
  FunctionSet definitions = definitionsIn(context);
  auto note = [&](const Stmt &part) {
    if (const auto *call = dyn_cast<CallExpr>(&part); call && call->getDirectCallee())
      uses[call->getDirectCallee()->getCanonicalDecl()].calls.push_back(call);
    else if (const auto *name = dyn_cast<DeclRefExpr>(&part);
             name && isa<FunctionDecl>(name->getDecl()))
      ++uses[name->getDecl()->getCanonicalDecl()].mentions;
    return false;
  };
  for (const FunctionDecl *function : definitions)
    anyWithin(function->getBody(), note);
  for (const Decl *declared : context.getTranslationUnitDecl()->decls())
    if (const auto *global = dyn_cast<VarDecl>(declared))
      anyWithin(global->getInit(), note);

  GivenSizes given;
  for (const FunctionDecl *function : definitions) {
    const Uses &own = uses[function->getCanonicalDecl()];
    if (function->isExternallyVisible() || isa<CXXMethodDecl>(function) ||
        own.mentions != own.calls.size())
      continue;
    for (const ParmVarDecl *parameter : function->parameters())
      if (auto value = greatestArgument(own.calls, parameter->getFunctionScopeIndex(), context);
          value && !isAssigned(*parameter, *function))
        given[function][parameter->getNameAsString()] = *value;
  }
  return given;
}

} // namespace lw
