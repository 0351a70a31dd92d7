#include "analyzer/frontend/FunctionReader.h"

namespace lw {
namespace {

using clang::dyn_cast;
using clang::isa;

/// The call or `throw` that the statement is, if that never comes back; otherwise null.
const clang::Expr *asFailure(const clang::Stmt *statement) {
  const auto *expr = llvm::dyn_cast_or_null<clang::Expr>(statement);
  if (!expr)
    return nullptr;
  expr = expr->IgnoreImplicit()->IgnoreParens();
  const auto *call = dyn_cast<clang::CallExpr>(expr);
  bool fails = isa<clang::CXXThrowExpr>(expr) ||
               (call && call->getDirectCallee() && call->getDirectCallee()->isNoReturn());
  return fails ? expr : nullptr;
}

/// The last statement, also of the blocks and `do ... while (0)` that macros put around it.
const clang::Stmt *lastOf(const clang::Stmt *statement) {
  if (const auto *marked = dyn_cast<clang::AttributedStmt>(statement))
    return lastOf(marked->getSubStmt());
  if (const auto *once = dyn_cast<clang::DoStmt>(statement); once && !isLoop(*once))
    return lastOf(once->getBody());
  const auto *braces = dyn_cast<clang::CompoundStmt>(statement);
  return braces && !braces->body_empty() ? lastOf(braces->body_back()) : statement;
}

} // namespace

Node &FunctionReader::exitBlock(const clang::Stmt &statement, Node::Exit kind, const Note &why) {
  Node &holder = add(Node::Block, statement), &exit = add(Node::Opaque, statement);
  exit.exit = kind;
  exit.obstacle = why;
  adopt(holder, exit);
  return holder;
}

Node &FunctionReader::branch(const clang::Stmt *statement) {
  if (!statement || function.lenient || (!frame && breakable.empty()) ||
      anyWithin(statement, [&](const clang::Stmt &inner) {
        return isLoop(inner) ||
               isa<clang::LabelStmt, clang::SwitchCase, clang::BreakStmt, clang::ContinueStmt>(
                   inner) ||
               (frame && isa<clang::ReturnStmt>(inner));
      }))
    return block(statement);
  const clang::Stmt *last = lastOf(statement);
  auto leaving = [&](Node::Exit kind, const std::string &what) -> Node & {
    return exitBlock(
        *statement, kind,
        {spanOf(last->getSourceRange()), what + " leaves the loop early, which fixes its order"});
  };
  if (const clang::Expr *failure = asFailure(last)) {
    const auto *call = dyn_cast<clang::CallExpr>(failure);
    return leaving(Node::Fails,
                   call ? "the call to '" + call->getDirectCallee()->getNameAsString() + "'"
                        : "'throw'");
  }
  if (isa<clang::ReturnStmt>(last))
    return leaving(Node::Returns, "'return'");
  if (const auto *jump = dyn_cast<clang::GotoStmt>(last);
      jump && !frame && !anyWithin(breakable.front(), [&](const clang::Stmt &inner) {
        return &inner == jump->getLabel()->getStmt();
      }))
    return leaving(Node::Returns, "'goto'");
  return block(statement);
}

const clang::Expr *FunctionReader::assertedBy(const clang::Stmt &statement) const {
  const clang::SourceManager &sources = context.getSourceManager();
  clang::SourceLocation begin = statement.getBeginLoc();
  if (function.lenient || !begin.isMacroID() || spelling.outermostMacro(begin) != "assert" ||
      !sources.isInSystemMacro(begin) ||
      sources.getExpansionLoc(begin) != sources.getExpansionLoc(statement.getEndLoc()))
    return nullptr;
  // Libraries write it with `if` or with `?:`.
  const clang::Expr *condition = nullptr;
  anyWithin(&statement, [&](const clang::Stmt &inner) {
    if (const auto *choice = dyn_cast<clang::IfStmt>(&inner);
        choice && asFailure(choice->getElse()))
      condition = choice->getCond();
    if (const auto *choice = dyn_cast<clang::ConditionalOperator>(&inner);
        choice && asFailure(choice->getFalseExpr()))
      condition = choice->getCond();
    return condition != nullptr;
  });
  return condition;
}

bool FunctionReader::appendAssertion(const clang::Stmt &statement, Node &parent) {
  const clang::Expr *condition = frame || !breakable.empty() ? assertedBy(statement) : nullptr;
  if (!condition)
    return false;
  ExprPtr holds;
  NewNodes parts = gather(statement, [&] {
    effects->expression = condition;
    effects->mayDefer = false;
    holds = test(*condition);
  });
  Node &node = *parts.emplace_back(&add(Node::If, statement));
  node.expr = holds;
  adopt(node, block(nullptr));
  adopt(node,
        exitBlock(statement, Node::Fails, {spanOf(statement.getSourceRange()), AssertionObstacle}));
  appendAsOne(parts, statement, parent);
  return true;
}

} // namespace lw
