#include "analyzer/frontend/VariableFlow.h"
#include "analyzer/frontend/ClangQueries.h"
#include "analyzer/frontend/Iterators.h"
#include "analyzer/frontend/NamesUsed.h"

#include <clang/AST/Attr.h>
#include <clang/AST/Expr.h>
#include <clang/AST/StmtCXX.h>
#include <clang/AST/StmtOpenMP.h>
#include <clang/Basic/SourceManager.h>
#include <llvm/Support/SaveAndRestore.h>

using namespace clang;

namespace lw {

namespace {

bool isStandardArray(const clang::Expr &expr) {
  const CXXRecordDecl *record = expr.getType()->getAsCXXRecordDecl();
  return record && record->isInStdNamespace() && record->getName() == "array";
}

/// The operand that is read or written whenever the expression is: `s` for `(s)` and for `s.x`.
/// Null if there is none.
const Stmt *wholeOf(const Stmt &statement) {
  if (const auto *parenthesised = dyn_cast<ParenExpr>(&statement))
    return parenthesised->getSubExpr();
  if (const auto *cast = dyn_cast<ImplicitCastExpr>(&statement))
    return cast->getCastKind() == CK_NoOp && cast->isGLValue() ? cast->getSubExpr() : nullptr;
  const auto *member = dyn_cast<MemberExpr>(&statement);
  return member && !member->isArrow() && isa<FieldDecl>(member->getMemberDecl()) ? member->getBase()
                                                                                 : nullptr;
}

/// std::min and the like return a reference to one of their arguments.
bool choosesArgument(const CallExpr &call) {
  const FunctionDecl *callee = call.getDirectCallee();
  return callee && callee->isInStdNamespace() && callee->getIdentifier() &&
         (callee->getName() == "min" || callee->getName() == "max" || callee->getName() == "clamp");
}

} // namespace

VariableFlow::VariableFlow(const FunctionDecl &function, bool lenient)
    : function(function), lenient(lenient) {
  scope = function.getBody();
  for (const ParmVarDecl *parameter : function.parameters()) {
    ++declarations[parameter->getIdentifier()];
    declare(*parameter);
  }
  if (const auto *constructor = dyn_cast<CXXConstructorDecl>(&function))
    for (const CXXCtorInitializer *part : constructor->inits())
      scan(part->getInit(), Use::Other);
  scan(function.getBody(), Use::Other);
}

void VariableFlow::declare(const VarDecl &variable) {
  const SourceManager &sources = function.getASTContext().getSourceManager();
  seenNames.insert(sources.getSpellingLoc(variable.getLocation()));
  if (scope)
    scopes.emplace_back(
        &variable,
        sources.getExpansionRange({variable.getLocation(), scope->getEndLoc()}).getAsRange());
  // A constructor, a destructor and a cleanup function are each given its address.
  const auto *making = dyn_cast_or_null<CXXConstructExpr>(
      variable.getInit() ? variable.getInit()->IgnoreImplicit() : nullptr);
  const CXXRecordDecl *record =
      variable.getType()->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
  if (variable.hasAttr<CleanupAttr>() ||
      (!lenient && record && record->hasDefinition() &&
       (!record->hasTrivialDestructor() || (making && !making->getConstructor()->isTrivial() &&
                                            !isFromLibrary(*making->getConstructor())))))
    escaping.insert(&variable);
}

void VariableFlow::noteUnseenUses(const std::vector<Preprocessing::Mention> &mentions) {
  using Mention = Preprocessing::Mention;
  for (auto [place, token, where] : mentions) {
    StringRef before = token[-1].text, after = token[1].text;
    if (seenNames.contains(token->where) || before == "." || before == "->" || before == "::")
      continue;
    bool isSet = before == "++" || before == "--" || after == "++" || after == "--" ||
                 (after.ends_with("=") && !llvm::is_contained({"==", "!=", "<=", ">="}, after));
    // A macro may do anything with an argument, and a C++ function may bind a reference to it.
    bool isHandedOver =
        (before == "(" || before == ",") && (after == ")" || after == ",") &&
        (place == Mention::InMacroArgument ||
         (place == Mention::Skipped && function.getASTContext().getLangOpts().CPlusPlus));
    for (auto [variable, range] : scopes) {
      if (!variable->getIdentifier() || variable->getName() != token->text ||
          !range.fullyContains(where))
        continue;
      readUnseen.insert(variable);
      if (isSet || before == "&" || isHandedOver ||
          (!variable->getType()->isScalarType() && place != Mention::InPragma)) {
        escaping.insert(variable);
        written.insert(variable);
      }
    }
  }
}

void VariableFlow::notePragma(SourceLocation where) {
  const SourceManager &sources = function.getASTContext().getSourceManager();
  anyWithin(function.getBody(), [&](const Stmt &part) {
    if (part.getBeginLoc().isInvalid() || isa<OMPExecutableDirective>(part) ||
        !sources.isBeforeInTranslationUnit(where, sources.getExpansionLoc(part.getBeginLoc())))
      return false;
    constructs.push_back(&part);
    return true;
  });
}

bool VariableFlow::holds(const Stmt &outer, const Stmt &inner) const {
  const SourceManager &sources = function.getASTContext().getSourceManager();
  return sources.getExpansionRange(outer.getSourceRange())
      .getAsRange()
      .fullyContains(sources.getExpansionLoc(inner.getBeginLoc()));
}

const Stmt *VariableFlow::constructAround(const Stmt &inner, const Stmt &loop) const {
  const Stmt *found = nullptr;
  for (const Stmt *construct : constructs)
    if (holds(*construct, inner) && !holds(*construct, loop) &&
        (!found || holds(*construct, *found)))
      found = construct;
  return found;
}

void VariableFlow::buildGraph() const {
  if (std::exchange(graphIsBuilt, true) || hiddenPaths || function.isDependentContext())
    return;
  CFG::BuildOptions options;
  options.setAllAlwaysAdd();
  // A condition that is constant here may not be under other macro settings.
  options.PruneTriviallyFalseEdges = false;
  graph = CFG::buildCFG(&function, function.getBody(), &function.getASTContext(), options);
  if (graph)
    for (const CFGBlock *block : *graph)
      if (isLoopStatement(block->getTerminatorStmt()))
        loopTests[block->getTerminatorStmt()] = block;
}

void VariableFlow::noteTypeQueries(const Stmt &statement) {
  auto noteAll = [&](const Stmt *operand) {
    anyWithin(operand, [&](const Stmt &part) {
      if (const auto *reference = dyn_cast<DeclRefExpr>(&part))
        typed.insert(dyn_cast<VarDecl>(reference->getDecl()));
      return false;
    });
  };
  auto noteType = [&](QualType type) {
    for (; !type.isNull(); type = type->isArrayType()
                                      ? type->getAsArrayTypeUnsafe()->getElementType()
                                      : type->getPointeeType())
      if (const auto *query = type->getAs<DecltypeType>())
        noteAll(query->getUnderlyingExpr());
      else if (const auto *gnuQuery = type->getAs<TypeOfExprType>())
        noteAll(gnuQuery->getUnderlyingExpr());
  };
  if (isa<UnaryExprOrTypeTraitExpr, GenericSelectionExpr>(statement))
    noteAll(&statement);
  forNamesIn(
      statement,
      [&](const Decl *named) {
        if (const auto *value = dyn_cast_or_null<ValueDecl>(named))
          noteType(value->getType());
        else if (const auto *alias = dyn_cast_or_null<TypedefNameDecl>(named))
          noteType(alias->getUnderlyingType());
      },
      noteType);
}

void VariableFlow::scan(const Stmt *statement, Use use) {
  if (!statement)
    return;
  if (loopDepth > 0)
    noteTypeQueries(*statement);
  if (const auto *reference = dyn_cast<DeclRefExpr>(statement)) {
    if (const auto *variable = dyn_cast<VarDecl>(reference->getDecl())) {
      seenNames.insert(
          function.getASTContext().getSourceManager().getSpellingLoc(reference->getLocation()));
      if (use == Use::Other)
        escaping.insert(variable);
      if (use == Use::Other && loopDepth > 0)
        typed.insert(variable);
      if (inType)
        readUnseen.insert(variable);
      if (use != Use::Read)
        written.insert(variable);
    }
    return;
  }
  if (const Stmt *whole = wholeOf(*statement))
    return scan(whole, use);
  if (const auto *choice = dyn_cast<ConditionalOperator>(statement);
      choice && choice->isGLValue()) {
    scan(choice->getCond(), Use::Read);
    scan(choice->getTrueExpr(), use);
    return scan(choice->getFalseExpr(), use);
  }
  if (const auto *call = dyn_cast<CallExpr>(statement); call && choosesArgument(*call)) {
    for (const clang::Expr *argument : call->arguments())
      scan(argument, use);
    return;
  }
  if (const auto *call = dyn_cast<CXXOperatorCallExpr>(statement);
      call && call->getOperator() == OO_Subscript && isStandardArray(*call->getArg(0))) {
    scan(call->getArg(0), use);
    return scan(call->getArg(1), Use::Other);
  }
  if (const CXXOperatorCallExpr *call = asIteratorOperator(*statement)) {
    for (const clang::Expr *operand : call->arguments()) {
      bool moved = operand == call->getArg(0) && movesIterator(*call);
      scan(operand, !moved                                   ? Use::Read
                    : call->isGLValue() && use == Use::Other ? Use::Other
                                                             : Use::Write);
    }
    return;
  }
  if (const auto *copying = dyn_cast<CXXConstructExpr>(statement);
      copying && copying->getNumArgs() == 1 && !iteratedType(copying->getType()).isNull())
    return scan(copying->getArg(0), Use::Read);
  if (const auto *cast = dyn_cast<ImplicitCastExpr>(statement);
      cast && cast->getCastKind() == CK_LValueToRValue)
    return scan(cast->getSubExpr(), Use::Read);
  if (const auto *subscript = dyn_cast<ArraySubscriptExpr>(statement)) {
    const auto *decay = dyn_cast<ImplicitCastExpr>(subscript->getBase()->IgnoreParens());
    if (decay && decay->getCastKind() == CK_ArrayToPointerDecay) {
      scan(decay->getSubExpr(), use);
      return scan(subscript->getIdx(), Use::Other);
    }
  }
  // In C++ an assignment is an lvalue, which could be bound to a reference.
  auto scanTarget = [&](const clang::Expr *whole, const clang::Expr *target) {
    scan(target, whole->isGLValue() && use == Use::Other ? Use::Other : Use::Write);
  };
  if (const auto *binary = dyn_cast<BinaryOperator>(statement)) {
    if (binary->isAssignmentOp()) {
      if (binary->getOpcode() == BO_Assign)
        overwrites.insert(binary->getLHS()->IgnoreParens());
      scanTarget(binary, binary->getLHS());
      return scan(binary->getRHS(), Use::Other);
    }
    if (binary->isCommaOp()) {
      scan(binary->getLHS(), Use::Read);
      return scan(binary->getRHS(), use);
    }
  }
  if (const auto *unary = dyn_cast<UnaryOperator>(statement);
      unary && unary->isIncrementDecrementOp())
    return scanTarget(unary, unary->getSubExpr());

  if (const auto *group = dyn_cast<DeclStmt>(statement))
    for (const Decl *declaration : group->decls())
      if (const auto *named = dyn_cast<NamedDecl>(declaration)) {
        ++declarations[named->getIdentifier()];
        if (const auto *value = dyn_cast<ValueDecl>(named))
          scanType(value->getType());
        if (const auto *alias = dyn_cast<TypedefNameDecl>(named))
          scanType(alias->getUnderlyingType());
        if (loopDepth > 0)
          inLoops.insert(named);
        if (const auto *variable = dyn_cast<VarDecl>(named))
          declare(*variable);
      }
  if (const auto *cast = dyn_cast<ExplicitCastExpr>(statement))
    scanType(cast->getTypeAsWritten());
  if (const auto *query = dyn_cast<UnaryExprOrTypeTraitExpr>(statement);
      query && query->isArgumentType())
    scanType(query->getArgumentType());
  if (const auto *call = dyn_cast<CallExpr>(statement); call && call->getDirectCallee())
    hiddenPaths |= call->getDirectCallee()->hasAttr<ReturnsTwiceAttr>();
  // What Clang captures for it has not escaped. A guard would take the address of such a variable,
  // and compilers would then no longer keep it in each thread's registers.
  if (!lenient && isPlainDirective(*statement))
    return scan(underPragma(*statement), Use::Read);
  hiddenPaths |= isa<CXXTryStmt, OMPExecutableDirective>(statement);
  if (isa<OMPExecutableDirective>(statement)) {
    scan(underPragma(*statement), Use::Read);
    if (lenient)
      return;
  }

  // The value of a full expression is dropped, so nothing can bind to it.
  bool dropsValues = isa<CompoundStmt, ForStmt, WhileStmt, DoStmt, IfStmt, SwitchCase>(statement) ||
                     isa<UnaryExprOrTypeTraitExpr, LabelStmt, CXXForRangeStmt>(statement);
  if (const auto *full = dyn_cast<FullExpr>(statement))
    return scan(full->getSubExpr(), use);
  llvm::SaveAndRestore inside(
      scope, isa<CompoundStmt>(statement) || isLoopStatement(statement) ? statement : scope);
  loopDepth += isLoopStatement(statement);
  for (const Stmt *child : statement->children())
    scan(child, dropsValues ? Use::Read : Use::Other);
  loopDepth -= isLoopStatement(statement);
}

void VariableFlow::scanType(QualType type) {
  if (!type->isVariablyModifiedType())
    return;
  if (type->isPointerType())
    return scanType(type->getPointeeType());
  const ArrayType *array = type->getAsArrayTypeUnsafe();
  if (const auto *sized = dyn_cast_or_null<VariableArrayType>(array)) {
    llvm::SaveAndRestore inside(inType, true);
    scan(sized->getSizeExpr(), Use::Read);
  }
  if (array)
    scanType(array->getElementType());
}

bool VariableFlow::neverChanges(const VarDecl &variable) const {
  return owns(variable) && !variable.getType()->isReferenceType() && !written.contains(&variable);
}

bool VariableFlow::hasUniqueName(const VarDecl &variable) const {
  return declarations.lookup(variable.getIdentifier()) == 1;
}

bool VariableFlow::deadAfter(const Stmt &loop, const VarDecl &variable) const {
  return owns(variable) && !variable.getType()->isReferenceType() && !escapes(variable) &&
         !readUnseen.contains(&variable) &&
         !isReadAfter(loop, variable, [&](auto &use) { return !overwrites.contains(&use); });
}

bool VariableFlow::elementsDeadAfter(const Stmt &loop, const VarDecl &variable) const {
  if (!owns(variable) || isa<ParmVarDecl>(variable))
    return false;
  if (variable.getType()->isArrayType())
    return variable.getType()->getBaseElementTypeUnsafe()->isArithmeticType() &&
           deadAfter(loop, variable);
  if (!blocks)
    blocks = findOwnedBlocks(*function.getBody());
  return blocks->owners.contains(&variable) && !readUnseen.contains(&variable) &&
         !isReadAfter(loop, variable,
                      [&](auto &use) { return blocks->elementUses.contains(&use); });
}

bool VariableFlow::isReadAfter(const Stmt &loop, const VarDecl &variable,
                               llvm::function_ref<bool(const DeclRefExpr &)> reads) const {
  buildGraph();
  const CFGBlock *test = loopTests.lookup(&loop);
  if (!test)
    return true;
  enum class First { Nothing, Read, Write };
  // A write under a pragma may be to a thread's copy. It hides the value only within that
  // construct.
  auto firstUse = [&](const CFGBlock &block, const Stmt *&hiddenIn) {
    for (const CFGElement &element : block) {
      std::optional<CFGStmt> step = element.getAs<CFGStmt>();
      const Stmt *statement = step ? step->getStmt() : nullptr;
      if (!statement || (hiddenIn && holds(*hiddenIn, *statement)))
        continue;
      if (const auto *reference = dyn_cast<DeclRefExpr>(statement);
          reference && reference->getDecl() == &variable && reads(*reference))
        return First::Read;
      if (const auto *assignment = dyn_cast<BinaryOperator>(statement);
          assignment && assignment->getOpcode() == BO_Assign)
        if (const auto *target = dyn_cast<DeclRefExpr>(assignment->getLHS()->IgnoreParens());
            target && target->getDecl() == &variable) {
          hiddenIn = constructAround(*statement, loop);
          if (!hiddenIn)
            return First::Write;
        }
      if (const auto *group = dyn_cast<DeclStmt>(statement);
          group && llvm::is_contained(group->decls(), &variable))
        return First::Write;
    }
    return First::Nothing;
  };
  using Visit = std::pair<const CFGBlock *, const Stmt *>;
  // The second successor of a loop's test is its exit.
  std::vector<Visit> pending{{test->succ_begin()[1], nullptr}};
  llvm::DenseSet<Visit> seen;
  while (!pending.empty()) {
    auto [block, hiddenIn] = pending.back();
    pending.pop_back();
    if (!block || !seen.insert({block, hiddenIn}).second)
      continue;
    First first = firstUse(*block, hiddenIn);
    if (first == First::Read)
      return true;
    if (first == First::Nothing)
      for (const CFGBlock *next : block->succs())
        pending.emplace_back(next, hiddenIn);
  }
  return false;
}

} // namespace lw
