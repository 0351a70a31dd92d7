#include "analyzer/frontend/FunctionReader.h"

#include <llvm/Support/Regex.h>

namespace lw {
namespace {

using clang::dyn_cast;
using clang::isa;

/// A case that falls through is read again for each case that reaches it.
constexpr size_t MaxCases = 32;

bool hasReturn(const clang::Stmt *statement) {
  return anyWithin(statement, [](auto &inner) { return isa<clang::ReturnStmt>(inner); });
}

ExprPtr isClear(const Variable *flag) {
  return operation(Op::Not, IntType, {access(flag)});
}

ExprPtr either(const ExprPtr &a, const ExprPtr &b) {
  return a ? binary(Op::Or, a, b) : b;
}

/// Labels that stand together, and the index of the statement that they lead to.
struct Entry {
  std::vector<const clang::CaseStmt *> labels;
  bool isDefault = false;
  size_t start = 0;
};

} // namespace

bool FunctionReader::breaksOut(const clang::Stmt *statement) {
  if (!statement || isLoopStatement(statement) || isa<clang::SwitchStmt, clang::Expr>(statement))
    return false;
  return isa<clang::BreakStmt>(statement) || llvm::any_of(statement->children(), breaksOut);
}

bool FunctionReader::returnsFromWithin(const clang::Stmt *body) {
  return anyWithin(body, [](const clang::Stmt &inner) {
    return (isLoopStatement(&inner) || isa<clang::SwitchStmt>(inner)) && hasReturn(&inner);
  });
}

Node &FunctionReader::newFlag(const std::string &name, const clang::Stmt &where) {
  Variable &flag = function.add(describe(name, context.IntTy));
  flag.implicit = flag.isJumpFlag = true;
  Node &node = add(Node::Statement, where);
  node.variable = &flag;
  node.expr = binary(Op::Assign, access(&flag), integer(0, IntType));
  return node;
}

bool FunctionReader::appendFlaggedJump(const clang::Stmt &jump, Node &parent) {
  bool isBreak = isa<clang::BreakStmt>(jump);
  const Variable *flag = isBreak                                 ? stop
                         : isa<clang::ReturnStmt>(jump) && frame ? frame->returned
                                                                 : nullptr;
  if (!flag)
    return false;
  if (!isBreak)
    appendJump(jump, parent);
  Node &node = add(Node::Statement, jump);
  node.expr = binary(Op::Assign, access(flag), integer(1, IntType));
  node.breaks = isBreak && !frame;
  adopt(parent, node);
  return true;
}

ExprPtr FunctionReader::goesOnAfter(const clang::Stmt &statement) const {
  ExprPtr test = stop && breaksOut(&statement) ? isClear(stop) : nullptr;
  if (!frame || !frame->returned || !hasReturn(&statement))
    return test;
  return test ? binary(Op::And, test, isClear(frame->returned)) : isClear(frame->returned);
}

Node &FunctionReader::appendTest(ExprPtr test, const clang::Stmt &from, const clang::Stmt &to,
                                 Node &parent) {
  Node &node = add(Node::If, from), &taken = add(Node::Block, from);
  node.span.end = taken.span.end = add(Node::Block, to).span.end;
  node.expr = std::move(test);
  node.ownsText = false;
  taken.braced = true;
  adopt(node, taken);
  adopt(node, block(nullptr));
  adopt(parent, node);
  return taken;
}

void FunctionReader::endOnJumps(const clang::Stmt &body, const Nodes &tail, Node &loop) {
  ExprPtr goesOn = goesOnAfter(body);
  if (!goesOn) {
    loop.children.insert(loop.children.end(), tail.begin(), tail.end());
    return;
  }
  if (!loop.finish.empty())
    throw obstacle(body, "a jump out of a loop whose test has effects is not modelled");
  loop.expr = binary(Op::And, goesOn, truthOf(loop.expr));
  if (tail.empty())
    return;
  Node &rest = appendTest(clone(goesOn), body, body, loop);
  const_cast<Node *>(rest.parent)->inHeader = true;
  for (const Node *node : tail)
    adopt(rest, *const_cast<Node *>(node));
}

void FunctionReader::appendSwitch(const clang::SwitchStmt &choice, Node &parent) {
  auto refusal = [&](const std::string &what) {
    return obstacle(choice, "a 'switch' " + what + " is not modelled; 'if' would be");
  };
  if (choice.getInit() || choice.getConditionVariable() ||
      choice.getCond()->isInstantiationDependent())
    throw refusal("that declares a variable, or depends on a template parameter,");
  // Steps could name such a loop, and move its text out of the case.
  if (!frame && anyWithin(choice.getBody(), isLoop))
    throw refusal("around a loop");
  Statements statements;
  std::vector<Entry> entries;
  for (const clang::Stmt *statement : contentsOf(choice.getBody())) {
    if (isa<clang::SwitchCase>(statement))
      entries.push_back({.start = statements.size()});
    while (const auto *label = dyn_cast<clang::SwitchCase>(statement)) {
      if (const auto *numbered = dyn_cast<clang::CaseStmt>(label))
        entries.back().labels.push_back(numbered);
      entries.back().isDefault |= isa<clang::DefaultStmt>(label);
      statement = label->getSubStmt();
    }
    if (isa<clang::DeclStmt>(statement))
      throw refusal("whose cases share a declaration");
    statements.push_back(statement);
  }
  size_t labels = 0;
  for (const clang::SwitchCase *label = choice.getSwitchCaseList(); label;
       label = label->getNextSwitchCase())
    ++labels;
  for (const Entry &entry : entries)
    labels -= entry.labels.size() + entry.isDefault;
  if (labels > 0 || entries.size() > MaxCases)
    throw refusal(labels > 0 ? "with a case inside another statement"
                             : "with over " + std::to_string(MaxCases) + " cases");

  ExprPtr subject;
  NewNodes parts = gather(choice, [&] {
    effects->expression = choice.getCond();
    effects->mayDefer = false;
    subject = held("subject", value(*choice.getCond()), *choice.getCond());
  });
  llvm::SaveAndRestore noBreak(stop, static_cast<const Variable *>(nullptr));
  Node *rest = parts.emplace_back(&add(Node::Block, choice));
  std::ranges::stable_partition(entries, std::not_fn(&Entry::isDefault));
  for (const Entry &entry : entries) {
    ExprPtr matches;
    for (const clang::CaseStmt *label : entry.labels) {
      auto compared = [&](Op op, const clang::Expr *with) {
        return binary(op, clone(subject), convert(value(*with), subject->type));
      };
      matches = either(matches, label->getRHS() ? binary(Op::And, compared(Op::Ge, label->getLHS()),
                                                         compared(Op::Le, label->getRHS()))
                                                : compared(Op::Eq, label->getLHS()));
    }
    Statements own;
    for (const clang::Stmt *statement : llvm::drop_begin(statements, entry.start)) {
      Statements inside = contentsOf(statement);
      auto end = llvm::find_if(inside, llvm::IsaPred<clang::BreakStmt>);
      bool ends = end != inside.end() || (!inside.empty() && isa<clang::ReturnStmt>(inside.back()));
      own.insert(own.end(), inside.begin(), end);
      if (ends)
        break;
    }
    if (llvm::any_of(own, breaksOut))
      throw refusal("with a 'break' under a test");
    Node &body = entry.isDefault ? *rest : appendTest(matches, choice, choice, *rest);
    appendAll(own, body, Exit::None);
    if (!entry.isDefault)
      rest = const_cast<Node *>(body.parent->children[1]);
  }
  appendAsOne(parts, choice, parent);
}

bool FunctionReader::isUnusedLabel(const clang::Stmt &statement) {
  const auto *label = dyn_cast<clang::LabelStmt>(&statement);
  if (!label || function.lenient || label->getDecl()->isUsed() ||
      definition.isTemplateInstantiation() || !label->getIdentLoc().isFileID())
    return false;
  // Code that an #if has switched off may jump there.
  const clang::SourceManager &sources = context.getSourceManager();
  const clang::FunctionDecl &owner = frame ? *frame->callee : definition;
  llvm::StringRef text = clang::Lexer::getSourceText(
      sources.getExpansionRange(owner.getSourceRange()), sources, context.getLangOpts());
  llvm::Regex word("(^|[^[:alnum:]_])" + llvm::Regex::escape(label->getName()) + "[^[:alnum:]_]");
  llvm::SmallVector<llvm::StringRef> first;
  if (!word.match(text, &first) || word.match(text.substr(first[0].end() - text.begin())))
    return false;
  if (!frame)
    function.unusedLabels.insert(label->getName());
  return true;
}

} // namespace lw
