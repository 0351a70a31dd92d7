#include "analyzer/frontend/StatementReader.h"
#include "analyzer/frontend/ExpressionReader.h"

#include <clang/AST/Attr.h>
#include <clang/AST/StmtCXX.h>
#include <clang/AST/StmtOpenMP.h>

namespace lw {
namespace {

using clang::dyn_cast;
using clang::dyn_cast_or_null;
using clang::isa;

/// The statement that supplies the last token of `statement`.
const clang::Stmt *lastStatementOf(const clang::Stmt *statement) {
  if (const auto *loop = dyn_cast<clang::ForStmt>(statement))
    return lastStatementOf(loop->getBody());
  if (const auto *choice = dyn_cast<clang::IfStmt>(statement))
    return lastStatementOf(choice->getElse() ? choice->getElse() : choice->getThen());
  return statement;
}

std::string describeControl(const clang::Stmt &statement) {
  switch (statement.getStmtClass()) {
  case clang::Stmt::BreakStmtClass:
    return "'break' leaves the loop early, which fixes its order";
  case clang::Stmt::ReturnStmtClass:
    return "'return' leaves the loop early, which fixes its order";
  case clang::Stmt::ContinueStmtClass:
    return "'continue' is not modelled; an 'if' around the rest of the body would be";
  case clang::Stmt::GotoStmtClass:
  case clang::Stmt::LabelStmtClass:
    return "jumps and labels fix the order of the code around them";
  case clang::Stmt::WhileStmtClass:
  case clang::Stmt::DoStmtClass:
  case clang::Stmt::CXXForRangeStmtClass:
    return "only 'for' loops with a counter are modelled";
  case clang::Stmt::SwitchStmtClass:
    return "'switch' is not modelled; 'if' would be";
  default:
    return isa<clang::OMPExecutableDirective, clang::AttributedStmt>(statement)
               ? "this code is under a pragma or attribute"
               : "this kind of statement is not modelled";
  }
}

const Expr &withoutCasts(const Expr &expr) {
  return expr.op == Op::Cast && !expr.operands[0]->type.isReal() ? withoutCasts(*expr.operands[0])
                                                                 : expr;
}

/// The value of a small integer constant, unless a conversion in it could change the value.
std::optional<int64_t> constantOf(const Expr &expr) {
  std::optional<int64_t> value;
  if (expr.op == Op::Integer)
    value = expr.integer;
  else if (expr.op == Op::Access && expr.variable->kind == Variable::Constant)
    value = constantOf(*expr.variable->definition);
  else if (expr.op == Op::Cast || expr.op == Op::Negate)
    value = constantOf(*expr.operands[0]);
  int64_t limit = expr.type.bits < 32 ? INT8_MAX : INT32_MAX;
  if (!value || expr.type.isReal() || *value < -limit || *value > limit)
    return std::nullopt;
  if (expr.op == Op::Negate)
    value = -*value;
  if (*value < 0 && expr.type.kind == Type::Unsigned && expr.type.bits < 64)
    return std::nullopt;
  return value;
}

class StatementReader {
public:
  StatementReader(const clang::FunctionDecl &definition, Function &function)
      : spelling(definition.getASTContext()), flow(definition),
        expressions(definition.getASTContext(), flow, function), function(function) {}

  /// A Block of the statements of `statement`, braced or not.
  Node &block(const clang::Stmt *statement) {
    Node &result = statement ? add(Node::Block, *statement) : function.nodes.emplace_back();
    result.braced = llvm::isa_and_nonnull<clang::CompoundStmt>(statement);
    appendContents(statement, result);
    return result;
  }

private:
  Node &add(Node::Kind kind, const clang::Stmt &statement) {
    Node &node = function.nodes.emplace_back();
    node.kind = kind;
    node.span = spelling.expansionSpan(statement.getSourceRange());
    std::optional<Span> exact = spelling.exactSpan(statement.getSourceRange());
    node.ownsText = exact && exact->begin == node.span.begin && exact->end == node.span.end;
    if (isa<clang::Expr>(lastStatementOf(&statement))) {
      std::optional<unsigned> end = spelling.afterSemicolon(statement.getEndLoc());
      node.span.end = end.value_or(node.span.end);
      node.ownsText &= end.has_value();
    }
    return node;
  }

  static void adopt(Node &parent, Node &child) {
    child.parent = &parent;
    parent.children.push_back(&child);
  }

  void appendContents(const clang::Stmt *statement, Node &parent) {
    if (const auto *braces = dyn_cast_or_null<clang::CompoundStmt>(statement))
      for (const clang::Stmt *member : braces->body())
        append(*member, parent);
    else if (statement)
      append(*statement, parent);
  }

  void append(const clang::Stmt &statement, Node &parent) {
    size_t before = parent.children.size();
    try {
      if (const auto *braces = dyn_cast<clang::CompoundStmt>(&statement))
        adopt(parent, block(braces));
      else if (const auto *loop = dyn_cast<clang::ForStmt>(&statement))
        adopt(parent, readLoop(*loop));
      else if (const auto *choice = dyn_cast<clang::IfStmt>(&statement))
        adopt(parent, readIf(*choice));
      else if (const auto *group = dyn_cast<clang::DeclStmt>(&statement))
        appendDeclarations(*group, parent);
      else if (const auto *expr = dyn_cast<clang::Expr>(&statement))
        appendEffects(*expr, statement, parent);
      else if (const auto *empty = dyn_cast<clang::NullStmt>(&statement);
               empty && empty->hasLeadingEmptyMacro())
        throw obstacle(statement,
                       "a macro that is empty here may do something under other settings");
      else if (!isa<clang::NullStmt>(statement))
        throw obstacle(statement, describeControl(statement));
    } catch (const Refusal &refusal) {
      parent.children.resize(before);
      adopt(parent, opaque(statement, refusal.finding));
    }
  }

  Node &opaque(const clang::Stmt &statement, const Finding &why) {
    Node &node = add(Node::Opaque, statement);
    node.obstacle = {why.where, why.message};
    // Code under a pragma must keep the form that the pragma asks for.
    if (isa<clang::Expr, clang::DeclStmt, clang::OMPExecutableDirective, clang::AttributedStmt>(
            statement))
      return node;
    const auto *loop = dyn_cast<clang::ForStmt>(&statement);
    node.isLoop = loop || isa<clang::WhileStmt, clang::DoStmt, clang::CXXForRangeStmt>(statement);
    // Steps can then name the loop, and learn what is in their way.
    try {
      if (loop)
        readStart(*loop, node);
    } catch (const Refusal &) { // NOLINT(bugprone-empty-catch): `why` has it already.
    }
    for (const clang::Stmt *child : statement.children())
      if (child && !isa<clang::Expr, clang::DeclStmt>(child))
        adopt(node, block(child));
    return node;
  }

  void appendEffects(const clang::Expr &expr, const clang::Stmt &whole, Node &parent) {
    if (const auto *comma = dyn_cast<clang::BinaryOperator>(expr.IgnoreParens());
        comma && comma->isCommaOp()) {
      appendEffects(*comma->getLHS(), whole, parent);
      return appendEffects(*comma->getRHS(), whole, parent);
    }
    Node &node = add(Node::Statement, whole);
    node.expr = expressions.effect(expr);
    adopt(parent, node);
  }

  void appendDeclarations(const clang::DeclStmt &group, Node &parent) {
    for (const clang::Decl *declaration : group.decls()) {
      const auto *local = dyn_cast<clang::VarDecl>(declaration);
      if (!local || !local->hasLocalStorage() || local->hasAttr<clang::CleanupAttr>())
        throw obstacle(group, "only declarations of automatic variables are modelled");
      Node &node = add(Node::Statement, group);
      node.variable = expressions.variable(*local, local->getSourceRange());
      if (node.variable->kind == Variable::Pointer)
        throw obstacle(group, "pointers set inside the code under analysis are not modelled; " +
                                  std::string("subscript the original array instead"));
      if (local->getType()->isVariablyModifiedType() ||
          (node.variable->isArray() && local->hasInit()))
        throw obstacle(group, "a local array needs a constant size and no initialiser");
      if (local->hasInit())
        node.expr = binary(Op::Assign, named(*local), expressions.value(*local->getInit()));
      adopt(parent, node);
    }
  }

  ExprPtr named(const clang::VarDecl &local) {
    auto target = std::make_shared<Expr>(*access(expressions.variable(local, local.getLocation())));
    target->text = target->variable->name;
    target->span = spelling.spanOf(local.getLocation());
    return target;
  }

  Span header(clang::SourceLocation keyword, clang::SourceLocation closing) const {
    return keyword.isFileID() && closing.isFileID() ? spelling.spanOf({keyword, closing}) : Span{};
  }

  Node &readIf(const clang::IfStmt &choice) {
    if (choice.getInit() || choice.getConditionVariable() || choice.isConsteval())
      throw obstacle(choice, "an 'if' that declares a variable is not modelled");
    Node &node = add(Node::If, choice);
    node.expr = expressions.value(*choice.getCond());
    node.header = header(choice.getIfLoc(), choice.getRParenLoc());
    adopt(node, block(choice.getThen()));
    adopt(node, block(choice.getElse()));
    return node;
  }

  void readStart(const clang::ForStmt &loop, Node &node) {
    const auto *group = dyn_cast_or_null<clang::DeclStmt>(loop.getInit());
    const auto *counter =
        group && group->isSingleDecl() ? dyn_cast<clang::VarDecl>(group->getSingleDecl()) : nullptr;
    const auto *assignment = dyn_cast_or_null<clang::BinaryOperator>(loop.getInit());
    if (counter && counter->hasInit()) {
      node.variable = expressions.variable(*counter, counter->getSourceRange());
      node.start = expressions.value(*counter->getInit());
      node.declaresCounter = true;
    } else if (assignment && assignment->getOpcode() == clang::BO_Assign) {
      node.variable = expressions.effect(*assignment)->operands[0]->variable;
      node.start = expressions.value(*assignment->getRHS());
    } else {
      throw obstacle(loop, "the loop's header must set one counter");
    }
    if (node.variable->kind != Variable::Scalar || node.variable->type.isReal() ||
        !node.variable->spelling.empty() ||
        expressions.declarationOf(node.variable)->getType()->isBooleanType())
      throw obstacle(loop, "the loop's counter must be a plain integer variable");
  }

  void readStep(const clang::ForStmt &loop, Node &node) {
    ExprPtr update = expressions.effect(*loop.getInc());
    const Expr &next = withoutCasts(*update->operands[1]);
    std::optional<int64_t> step;
    auto isCounter = [&](const Expr &e) {
      bool narrowed = e.type.bits < node.variable->type.bits;
      return !narrowed && (e.op == Op::Cast ? *e.operands[0] : e).variable == node.variable;
    };
    const Expr &stored = *update->operands[1];
    if (update->operands[0]->variable == node.variable &&
        (&stored == &next || stored.operands[0].get() == &next) &&
        (next.op == Op::Add || next.op == Op::Sub)) {
      if (isCounter(*next.operands[0]))
        step = constantOf(*(node.stride = next.operands[1]));
      else if (next.op == Op::Add && isCounter(*next.operands[1]))
        step = constantOf(*(node.stride = next.operands[0]));
    }
    if (!step || *step == 0)
      throw obstacle(*loop.getInc(), "the counter '" + node.variable->name +
                                         "' must change by a constant in each iteration");
    node.step = next.op == Op::Add ? *step : -*step;
    node.stepWraps = &stored != &next;
  }

  Node &readLoop(const clang::ForStmt &loop) {
    Node &node = add(Node::Loop, loop);
    node.isLoop = true;
    readStart(loop, node);
    if (!loop.getCond() || !loop.getInc() || loop.getConditionVariable())
      throw obstacle(loop, "the loop's header must test and step its counter");
    node.expr = expressions.value(*loop.getCond());
    readStep(loop, node);
    node.header = header(loop.getForLoc(), loop.getRParenLoc());
    const Node &body = add(Node::Block, *loop.getBody());
    node.body = body.span;
    node.braced =
        isa<clang::CompoundStmt>(loop.getBody()) && loop.getBody()->getBeginLoc().isFileID();
    appendContents(loop.getBody(), node);

    Usage usage = usageOf({&node});
    usage.assigned.merge(usage.counters);
    for (const Variable *written : usage.assigned)
      if (!written->isArray() && (usage.declared.contains(written) ||
                                  flow.deadAfter(loop, *expressions.declarationOf(written))))
        node.deadAfter.insert(written);
    return node;
  }

  Refusal obstacle(const clang::Stmt &statement, const std::string &message) const {
    return unknown(spelling.spanOf(statement.getSourceRange()), message);
  }

  Spelling spelling;
  VariableFlow flow;
  ExpressionReader expressions;
  Function &function;
};

} // namespace

void readFunction(const clang::FunctionDecl &definition, Function &function) {
  function.name = definition.getNameAsString();
  function.span = Spelling(definition.getASTContext()).expansionSpan(definition.getSourceRange());
  if (definition.isConstexpr())
    function.noHostCalls = "it is in a constexpr function";
  else if (definition.isInlineSpecified() && definition.isExternallyVisible() &&
           !definition.getASTContext().getLangOpts().CPlusPlus)
    function.noHostCalls = "C does not let an extern inline function call a static one";
  function.body = &StatementReader(definition, function).block(definition.getBody());
}

} // namespace lw
