#include "analyzer/frontend/FunctionReader.h"

#include <llvm/ADT/ScopeExit.h>

namespace lw {
namespace {

using clang::dyn_cast;
using clang::isa;

const Expr &underIntegerCasts(const Expr &expr) {
  return expr.op == Op::Cast && !expr.operands[0]->type.isReal()
             ? underIntegerCasts(*expr.operands[0])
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

template <class More> void extend(Nodes &list, const More &more) {
  list.insert(list.end(), more.begin(), more.end());
}

/// The parts that loops of all forms have, each of which may be null.
struct LoopParts {
  const clang::Stmt *init = nullptr;
  const clang::Expr *test = nullptr, *increment = nullptr;
  const clang::Stmt *body = nullptr;
  bool declaresInTest = false;
};

LoopParts partsOf(const clang::Stmt &statement) {
  if (const auto *loop = dyn_cast<clang::ForStmt>(&statement))
    return {loop->getInit(), loop->getCond(), loop->getInc(), loop->getBody(),
            loop->getConditionVariable() != nullptr};
  if (const auto *loop = dyn_cast<clang::WhileStmt>(&statement))
    return {nullptr, loop->getCond(), nullptr, loop->getBody(),
            loop->getConditionVariable() != nullptr};
  const auto &loop = clang::cast<clang::DoStmt>(statement);
  return {nullptr, loop.getCond(), nullptr, loop.getBody()};
}

const clang::VarDecl *variableNamedBy(const clang::Stmt *expr) {
  const auto *reference = llvm::dyn_cast_or_null<clang::DeclRefExpr>(expr);
  return reference ? dyn_cast<clang::VarDecl>(reference->getDecl()) : nullptr;
}

bool changes(const clang::Stmt *code, const clang::VarDecl *variable) {
  return anyWithin(code, [&](const clang::Stmt &statement) {
    const clang::Expr *target = targetOf(statement);
    return target && variableNamedBy(target->IgnoreParens()) == variable;
  });
}

/// The first variable of the test that the loop changes, or else of the increment.
const clang::VarDecl *testedVariable(const LoopParts &loop) {
  const clang::VarDecl *found = nullptr;
  for (const clang::Stmt *part : {loop.test, loop.increment})
    if (anyWithin(part, [&](const clang::Stmt &statement) {
          found = variableNamedBy(&statement);
          return found && (changes(loop.increment, found) || changes(loop.test, found) ||
                           changes(loop.body, found));
        }))
      return found;
  return nullptr;
}

} // namespace

void FunctionReader::nameLoop(const clang::Stmt &loop, Node &node) {
  const auto *range = dyn_cast<clang::CXXForRangeStmt>(&loop);
  const clang::VarDecl *namesake = range ? range->getLoopVariable() : testedVariable(partsOf(loop));
  node.variable = &function.add(
      {.name = namesake && namesake->getIdentifier() ? namesake->getNameAsString() : "loop",
       .type = IndexType,
       .automatic = true,
       .implicit = true});
  node.declaresCounter = true;
  node.start = integer(0);
  node.step = 1;
  node.stride = nullptr;
  node.stepWraps = false;
}

bool FunctionReader::readStep(const clang::Expr &increment, Node &node) {
  if (!targetOf(*increment.IgnoreParens()))
    return false;
  ExprPtr update = assignment(*increment.IgnoreParens());
  const Expr &next = underIntegerCasts(*update->operands[1]);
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
  // In C a `const int` is no constant expression, though it has only one value.
  if (const clang::VarDecl *named =
          step || !node.stride ? nullptr : declarations.lookup(node.stride->variable);
      named && named->getType().isConstQualified() && !named->isWeak() &&
      !isa<clang::ParmVarDecl>(named) && named->getInit() && node.stride->operands.empty())
    if (ExprPtr number = literal(*named->getInit()); number && number->type == node.stride->type) {
      step = editable(node.stride->variable).onlyValue = constantOf(*number);
      node.stride = number;
    }
  if (!step || *step == 0)
    return false;
  node.step = next.op == Op::Add ? *step : -*step;
  node.stepWraps = &stored != &next;
  return true;
}

/// Reads `for (i = start; test; i += constant)`, where nothing else changes the integer i.
bool FunctionReader::readCountedHeader(const clang::ForStmt &loop, Node &node) {
  const auto *group = llvm::dyn_cast_or_null<clang::DeclStmt>(loop.getInit());
  const auto *setting = llvm::dyn_cast_or_null<clang::BinaryOperator>(loop.getInit());
  const clang::VarDecl *counter = nullptr;
  const clang::Expr *start = nullptr;
  if (group && group->isSingleDecl()) {
    counter = dyn_cast<clang::VarDecl>(group->getSingleDecl());
    start = counter ? counter->getInit() : nullptr;
  } else if (setting && setting->getOpcode() == clang::BO_Assign) {
    counter = variableNamedBy(setting->getLHS()->IgnoreParens());
    start = setting->getRHS();
  }
  if (!counter || !start || !loop.getCond() || !loop.getInc() || loop.getConditionVariable() ||
      !counter->getType()->isIntegerType() || counter->getType()->isBooleanType() ||
      changes(loop.getBody(), counter) || changes(loop.getCond(), counter))
    return false;
  try {
    typeOf(counter->getType(), counter->getSourceRange());
    if (group && frame) {
      Variable &own = function.add(describe(counter->getNameAsString(), counter->getType()));
      own.implicit = true;
      frame->bound[counter] = {.place = Place{&own}};
    }
    Place cell = group && frame ? *frame->bound[counter].place
                 : group        ? Place{variable(*counter, counter->getSourceRange())}
                                : place(*setting->getLHS());
    node.variable = cell.root;
    node.declaresCounter = group != nullptr;
    node.start = value(*start);
    node.expr = test(*loop.getCond());
    if (function.lenient)
      for (ExprPtr *bound : {&node.start, &node.expr})
        *bound = withExtremes(*bound);
    node.header = header(loop.getForLoc(), loop.getRParenLoc());
    return cell.path.empty() && cell.root->spelling.empty() && !mentions(node.start, cell.root) &&
           readStep(*loop.getInc(), node) &&
           !(node.step == -1 && endsByWrapping(*node.expr, *access(cell.root)));
  } catch (const Refusal &) {
    return false;
  }
}

/// The statements that a part of a loop's header comes to.
Nodes FunctionReader::headerPart(const clang::Stmt *part, Node &loop) {
  Node &holder = function.nodes.emplace_back();
  if (const auto *group = llvm::dyn_cast_or_null<clang::DeclStmt>(part))
    appendDeclarations(*group, holder);
  else if (const auto *expr = llvm::dyn_cast_or_null<clang::Expr>(part))
    for (Node *node : gather(*expr, [&] { perform(*expr); }))
      adopt(holder, *node);
  else if (part)
    throw obstacle(*part, "this kind of statement is not modelled");
  for (const Node *node : holder.children) {
    const_cast<Node *>(node)->parent = &loop;
    const_cast<Node *>(node)->inHeader = true;
  }
  return holder.children;
}

void FunctionReader::readBody(const clang::Stmt &body, Node &node) {
  node.body = add(Node::Block, body).span;
  node.braced = isa<clang::CompoundStmt>(body) && body.getBeginLoc().isFileID();
  appendAll(contentsOf(&body), node, Exit::Continue);
}

/// A counter that outlives a loop with a jump must stop where the jump is taken. The loop then gets
/// a counter of its own, and the user's follows that.
void FunctionReader::readCountedBody(const clang::ForStmt &loop, Node &node) {
  const clang::Stmt &body = *loop.getBody();
  const Variable *users = node.variable;
  const auto *setting = dyn_cast<clang::BinaryOperator>(loop.getInit());
  const clang::VarDecl *counter =
      setting ? variableNamedBy(setting->getLHS()->IgnoreParens()) : nullptr;
  if (!counter || !goesOnAfter(body) || presentFlow().deadAfter(loop, *counter)) {
    readBody(body, node);
    return endOnJumps(body, {}, node);
  }
  if (users->reachable || node.stepWraps || users->type.bits < IntType.bits ||
      !presentFlow().owns(*counter))
    throw obstacle(loop, "a jump leaves this loop, and other code may see its counter; declare "
                         "that in the loop's header");
  auto setUsers = [&](const ExprPtr &to) {
    Node &statement = add(Node::Statement, loop);
    statement.expr = binary(Op::Assign, access(users), to);
    statement.parent = &node;
    statement.inHeader = true;
    return &statement;
  };
  const Variable *own = node.variable = &function.add(*users);
  node.declaresCounter = true;
  node.setup.push_back(setUsers(clone(node.start)));
  auto rebind = [&](const Variable *to) {
    if (frame)
      frame->bound[counter] = {.place = Place{to}};
    else
      variables[counter->getCanonicalDecl()] = to;
  };
  rebind(own);
  auto restore = llvm::make_scope_exit([&] { rebind(users); });
  node.expr = test(*loop.getCond());
  readBody(body, node);
  endOnJumps(body,
             {setUsers(arithmetic(binary(node.step > 0 ? Op::Add : Op::Sub, access(own),
                                         integer(std::abs(node.step), own->type))))},
             node);
}

/// Sets the loop's test, and gives the effects of evaluating it once.
FunctionReader::Effects FunctionReader::readTest(const clang::Expr &condition, Node &loop) {
  Effects own{&condition};
  llvm::SaveAndRestore collecting(effects, &own);
  bool modelled = true;
  const auto *both = dyn_cast<clang::BinaryOperator>(condition.IgnoreParenImpCasts());
  if (both && both->getOpcode() == clang::BO_LAnd && !both->getLHS()->HasSideEffects(context) &&
      anyWithin(both->getRHS(), [](auto &part) { return targetOf(part) != nullptr; })) {
    // As in `i > 0 && i--`.
    own.expression = both->getRHS();
    own.laterIf = truthOf(test(*both->getLHS()));
    loop.expr = binary(Op::And, clone(own.laterIf), truthOf(test(*both->getRHS())));
    modelled = own.now.empty() && own.later.size() == 1 &&
               own.later.front()->expr->operands[1]->op != Op::Address;
  } else {
    loop.expr = test(condition);
  }
  for (const NewNodes &list : {own.now, own.later})
    for (Node *effect : list) {
      modelled &= effect->kind == Node::Statement && !effect->variable;
      effect->parent = &loop;
      effect->inHeader = true;
    }
  if (!modelled || (loop.testsAfter && !own.later.empty()))
    throw obstacle(condition, "the effects of this test are not modelled; "
                              "move them into the loop's body");
  return own;
}

/// Reads any loop that is not a counted `for` or a range-for. Its test runs once more than its
/// body, so the test's effects are read twice: for the body, and for before or after the loop.
void FunctionReader::readOtherLoop(const clang::Stmt &loop, Node &node) {
  LoopParts parts = partsOf(loop);
  if ((!parts.test && !goesOnAfter(*parts.body)) || parts.declaresInTest)
    throw obstacle(loop, parts.test ? "a loop that declares a variable in its test is not modelled"
                                    : "the loop has no test, so only a jump can end it");
  nameLoop(loop, node);
  node.header = {};
  node.testsAfter = isa<clang::DoStmt>(loop);
  extend(node.setup, headerPart(parts.init, node));
  if (!parts.test) {
    node.expr = integer(1, IntType);
    Nodes increment = headerPart(parts.increment, node);
    readBody(*parts.body, node);
    return endOnJumps(*parts.body, increment, node);
  }
  if (const clang::VarDecl *tested = testedVariable(parts)) {
    std::optional<Place> cell = frame ? lookUp(*tested, *parts.test).place
                                      : Place{variable(*tested, loop.getSourceRange())};
    node.follows = cell && cell->path.empty() ? cell->root : nullptr;
  }
  Effects first = readTest(*parts.test, node), again = readTest(*parts.test, node);
  if (!node.testsAfter)
    extend(node.setup, first.now);
  if (first.laterIf) {
    ExprPtr &change = first.later.front()->expr;
    const ExprPtr &target = change->operands[0];
    change =
        binary(Op::Assign, target,
               operation(Op::Select, target->type, {first.laterIf, change->operands[1], target}));
  }
  extend(node.finish, first.later);
  extend(node.children, again.later);
  Nodes increment = headerPart(parts.increment, node);
  readBody(*parts.body, node);
  extend(increment, again.now);
  endOnJumps(*parts.body, increment, node);
}

/// A class of the user's is read as C++ defines the loop, through its `begin` and `end`.
void FunctionReader::readOwnRange(const clang::CXXForRangeStmt &loop, Node &node) {
  for (const clang::Stmt *part : {loop.getRangeStmt(), loop.getBeginStmt(), loop.getEndStmt()})
    extend(node.setup, headerPart(part, node));
  node.expr = test(*loop.getCond());
  node.children = headerPart(loop.getLoopVarStmt(), node);
  readBody(*loop.getBody(), node);
  endOnJumps(*loop.getBody(), headerPart(loop.getInc(), node), node);
}

void FunctionReader::readRangeFor(const clang::CXXForRangeStmt &loop, Node &node) {
  const clang::Expr &range = *loop.getRangeInit();
  if (!loop.getBeginStmt() || range.isInstantiationDependent())
    throw obstacle(range, "this depends on a template parameter");
  nameLoop(loop, node);
  extend(node.setup, headerPart(loop.getInit(), node));
  if (!range.getType()->isArrayType() && standardName(range.getType()).empty())
    return readOwnRange(loop, node);
  Place whole;
  for (Node *effect :
       gather(range, [&] { whole = pinned(place(range), range.getType(), range); })) {
    effect->parent = &node;
    effect->inHeader = true;
    node.setup.push_back(effect);
  }
  std::optional<Place> element = firstElement(whole, range.getType());
  if (!element)
    throw obstacle(range, "only arrays, std::vector, std::array and std::span are modelled as "
                          "ranges");
  node.expr = binary(Op::Lt, access(node.variable),
                     narrowed(lengthOf(whole, range.getType(), range), IndexType));
  element->advance(access(node.variable));
  iterators[clang::cast<clang::ValueDecl>(loop.getBeginStmt()->getSingleDecl())] = *element;
  node.children = headerPart(loop.getLoopVarStmt(), node);
  readBody(*loop.getBody(), node);
  endOnJumps(*loop.getBody(), {}, node);
  // After a swap the hidden iterator still walks the old elements, but the tree would read the new.
  walkExprs(node.children, [&](const ExprPtr &e) {
    if (e->swaps && !function.lenient &&
        (whole.root->implicit || e->operands[0]->variable->object() == whole.root))
      throw obstacle(range, "the loop may swap the vector that it runs through");
  });
}

Node &FunctionReader::readLoop(const clang::Stmt &loop) {
  Node &node = add(Node::Loop, loop);
  node.isLoop = !frame;
  const auto *counted = dyn_cast<clang::ForStmt>(&loop);
  const auto *range = dyn_cast<clang::CXXForRangeStmt>(&loop);
  llvm::SaveAndRestore ownBreak(stop, static_cast<const Variable *>(nullptr));
  if (!function.lenient && breaksOut(range ? range->getBody() : partsOf(loop).body)) {
    Node &flag = newFlag("stop", loop);
    flag.parent = &node;
    flag.inHeader = true;
    node.setup = {&flag};
    stop = flag.variable;
  }
  if (range)
    readRangeFor(*range, node);
  else if (counted && readCountedHeader(*counted, node))
    readCountedBody(*counted, node);
  else
    readOtherLoop(loop, node);
  if (frame)
    return node;
  Usage usage = usageOf({&node});
  usage.assigned.merge(usage.counters);
  for (const Variable *written : usage.assigned)
    if (const clang::VarDecl *declaration = declarations.lookup(written->object());
        declaration && (isDirect(*written) || !written->root) && flow.deadAfter(loop, *declaration))
      node.deadAfter.insert(written->object());
  for (const Variable *used : usage.mentioned)
    if (const clang::VarDecl *declaration = declarations.lookup(used->object());
        declaration && used->isArray() && flow.elementsDeadAfter(loop, *declaration))
      node.lastUses.insert(used->object());
  return node;
}

} // namespace lw
