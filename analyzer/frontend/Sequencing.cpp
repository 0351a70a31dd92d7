#include "analyzer/frontend/Sequencing.h"
#include "analyzer/frontend/ClangQueries.h"

#include <clang/AST/ExprCXX.h>

using namespace clang;

namespace lw {
namespace {

const Decl *declarationNamedBy(const Stmt &statement) {
  const auto *expr = dyn_cast<clang::Expr>(&statement);
  const auto *reference =
      dyn_cast_or_null<DeclRefExpr>(expr ? expr->IgnoreParenImpCasts() : nullptr);
  return reference ? reference->getDecl() : nullptr;
}

/// Whether it is a local variable that no pointer or reference can reach.
bool isSealed(const clang::Expr &lvalue, const VariableFlow &flow) {
  const auto *variable = dyn_cast_or_null<VarDecl>(declarationNamedBy(lvalue));
  return variable && flow.owns(*variable) && !variable->getType()->isReferenceType() &&
         !flow.escapes(*variable);
}

bool runsUsersCode(const Stmt &statement) {
  if (const auto *making = dyn_cast<CXXConstructExpr>(&statement))
    return !making->getConstructor()->isTrivial() && !isFromLibrary(*making->getConstructor());
  const auto *call = dyn_cast<CallExpr>(&statement);
  return call && (!call->getDirectCallee() || !isFromLibrary(*call->getDirectCallee()));
}

/// `mayAlias` also counts accesses that could meet through a pointer. Pass false where the two are
/// unsequenced, since such a meeting would be undefined.
bool interferes(const Stmt &changer, const Stmt &observer, const VariableFlow &flow,
                bool mayAlias) {
  return anyWithin(&changer, [&](const Stmt &effect) {
    const clang::Expr *target = targetOf(effect);
    if (!target)
      return false;
    const Decl *name = declarationNamedBy(*target);
    bool isExposed = !isSealed(*target, flow);
    return anyWithin(&observer, [&](const Stmt &part) {
      if (name && isa<DeclRefExpr>(part) && declarationNamedBy(part) == name)
        return true;
      const auto *load = dyn_cast<ImplicitCastExpr>(&part);
      const clang::Expr *used =
          load && load->getCastKind() == CK_LValueToRValue ? load->getSubExpr() : targetOf(part);
      return isExposed && (runsUsersCode(part) || (mayAlias && used && !isSealed(*used, flow) &&
                                                   used->getType()->isPointerType() ==
                                                       target->getType()->isPointerType()));
    });
  });
}

bool isReadInOrder(const Stmt &statement) {
  if (const auto *pair = dyn_cast<BinaryOperator>(&statement))
    return pair->isAssignmentOp() || pair->isCommaOp() || pair->isLogicalOp();
  if (const auto *making = dyn_cast<CXXConstructExpr>(&statement))
    return making->isListInitialization();
  return isa<InitListExpr, ConditionalOperator>(statement) || !isa<clang::Expr>(statement);
}

} // namespace

bool interferes(const Stmt &changer, const Stmt &observer, const VariableFlow &flow) {
  return interferes(changer, observer, flow, true);
}

const Stmt *findInterference(const Stmt &whole, const VariableFlow &flow) {
  const Stmt *found = nullptr;
  anyWithin(&whole, [&](const Stmt &part) {
    if (isReadInOrder(part))
      return false;
    // C++17 runs the left operand of `[]`, `<<` and `>>` first. The reader keeps that order among
    // effects, but would move an effect on the right ahead of a read on the left.
    const auto *pair = dyn_cast<BinaryOperator>(&part);
    bool leftFirst = isa<ArraySubscriptExpr>(part) || (pair && pair->isShiftOp());
    bool isCall = isa<CallExpr, CXXConstructExpr>(part);
    for (const Stmt *changer : part.children())
      for (const Stmt *observer : part.children())
        if (changer && observer && changer != observer &&
            interferes(*changer, *observer, flow,
                       isCall || (leftFirst && observer == *part.child_begin())))
          found = &part;
    return found != nullptr;
  });
  return found;
}

bool isSoleMention(const clang::Expr &target, const Stmt &whole) {
  const Decl *name = declarationNamedBy(target);
  return name && !anyWithin(&whole, [&](const Stmt &part) {
           return isa<DeclRefExpr>(part) && &part != target.IgnoreParenImpCasts() &&
                  declarationNamedBy(part) == name;
         });
}

} // namespace lw
