#include "transforms/Simplify.h"
#include "ir/MathFunctions.h"
#include "ir/Path.h"
#include "ir/Speculation.h"

#include <algorithm>

namespace lw {
namespace {

/// Bounds the growth of a statement through a chain of temporaries that are each used twice.
constexpr size_t MaxInlinedNodes = 40;

bool isSingleAssignment(const Node &node) {
  return node.kind == Node::Statement && node.expr &&
         !anyNode(node.expr->operands[1], [](const Expr &e) { return e.op == Op::Assign; });
}

/// `if (test) x = y;` becomes `x = test ? y : x;` where the test has read x anyway. Unless x is the
/// function's own, the assignment stays `conditional`: x may be read-only, or another thread's.
void mergeTest(Node &node) {
  if (node.kind != Node::If || !isPredicate(node.expr->op) ||
      node.children[0]->children.size() != 1 || !node.children[1]->children.empty())
    return;
  const Node &update = *node.children[0]->children.front();
  if (!isSingleAssignment(update) || update.variable)
    return;
  const ExprPtr &target = update.expr->operands[0];
  if (!alwaysEvaluates(node.expr, *target))
    return;
  const Variable &stored = *target->variable;
  bool isShared = stored.reachable || !isDirect(stored);
  Expr choice{
      .op = Op::Select,
      .type = target->type,
      .operands = {node.expr, clone(update.expr->operands[1]), isShared ? target : clone(target)},
      .span = node.span};
  node.expr = std::make_shared<Expr>(Expr{.op = Op::Assign,
                                          .type = target->type,
                                          .operands = {target, std::make_shared<Expr>(choice)},
                                          .conditional = isShared});
  node.kind = Node::Statement;
  node.children.clear();
}

/// Moves the value that `definition` declares into its one user among the `later` siblings.
bool moveIntoUser(const Node &definition, const Nodes &later, bool ordersErrors) {
  if (!definition.variable || !isSingleAssignment(definition) ||
      (ordersErrors && errorsOf(definition.expr)))
    return false;
  const Variable *temporary = definition.variable;
  const ExprPtr &value = definition.expr->operands[1];
  Nodes users;
  walk(later, [&](const Node &node) {
    if (mentions(node.expr, temporary) || mentions(node.start, temporary))
      users.push_back(&node);
  });
  if (users.size() != 1 || !isSingleAssignment(*users[0]) || mentions(value, temporary) ||
      mentions(users[0]->expr->operands[0], temporary) ||
      !alwaysEvaluates(users[0]->expr, *access(temporary)))
    return false;

  // A statement reads before it writes, so only a user inside a loop can spoil its own operands.
  auto holder = std::ranges::find_if(later, [&](auto *node) { return encloses(node, users[0]); });
  Usage between = usageOf({later.begin(), *holder == users[0] ? holder : holder + 1});
  bool movable = true;
  walk(value, [&](const ExprPtr &e) {
    movable &= !e->variable ||
               (!between.assigned.contains(e->variable) && !between.counters.contains(e->variable));
    // What is slow should not move into a loop.
    movable &= *holder == users[0] || (e->op != Op::Call && e->op != Op::Div && e->op != Op::Rem);
  });
  if (!movable || nodeCount(value) > MaxInlinedNodes)
    return false;
  // The nodes are the copy's own.
  const_cast<Node *>(users[0])->expr = rewrite(users[0]->expr, [&](const ExprPtr &e) {
    return e->variable == temporary ? roundedByItself(clone(value)) : nullptr;
  });
  return true;
}

const Node *simplified(const Node &original, const Node *parent, bool ordersErrors,
                       std::deque<Node> &storage) {
  Node &node = storage.emplace_back(original);
  node.parent = parent;
  std::erase_if(node.children, [](const Node *child) {
    return child->kind == Node::Statement && !child->expr && !child->variable;
  });
  for (const Node *&child : node.children)
    child = simplified(*child, &node, ordersErrors, storage);
  // Last first, so that a chain of temporaries finds its one user.
  for (size_t at = node.children.size(); at-- > 0;)
    if (moveIntoUser(*node.children[at], {node.children.begin() + at + 1, node.children.end()},
                     ordersErrors))
      node.children.erase(node.children.begin() + at);
  mergeTest(node);
  return &node;
}

} // namespace

Region simplifyStatements(const Region &region, std::deque<Node> &storage) {
  Region result{region.function, {}, region.resolution};
  bool ordersErrors = errorsOf(region.nodes) == EitherError;
  for (const Node *node : region.nodes)
    result.nodes.push_back(simplified(*node, node->parent, ordersErrors, storage));
  return result;
}

} // namespace lw
