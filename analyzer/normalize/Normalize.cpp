#include "analyzer/normalize/Normalize.h"
#include "analyzer/normalize/FixedSubscripts.h"
#include "analyzer/normalize/Resolver.h"

#include <algorithm>

namespace lw {
namespace {

struct StatementLimit {
  size_t count;
  std::string scope;
};

StatementLimit statementLimitOf(const Region &region) {
  size_t loops = 0;
  walk(region.nodes, [&](const Node &node) { loops += node.kind == Node::Loop; });
  const StatementLimits &limits = region.function->lenient ? LenientLimits : ExactLimits;
  if (loops <= limits.manyLoops)
    return {limits.statements, "a region"};
  return {limits.statementsInManyLoops,
          "a region of more than " + std::to_string(limits.manyLoops) + " loops"};
}

/// Refuses what no arithmetic could help with, before any is done.
void checkForm(const Nodes &nodes, size_t depth, size_t &statements, const StatementLimit &limit,
               bool keepsExits) {
  for (const Node *node : nodes) {
    if (node->kind == Node::Opaque && !(keepsExits && node->exit))
      throw unknown(node->obstacle.where, node->obstacle.message);
    if (node->breaks && depth < 2)
      throw unknown(node->span, "'break' leaves the loop early, which fixes its order");
    if (node->kind == Node::Statement && node->expr && ++statements > limit.count)
      throw unknown(node->span,
                    "this is past the limit of " + std::to_string(limit.count) + " statements in " +
                        limit.scope,
                    Cause::StatementLimit);
    if (node->kind == Node::Loop && depth == MaxLoopDepth)
      throw unknown(node->span,
                    "this is past the limit of " + std::to_string(MaxLoopDepth) + " nested loops");
    checkForm(node->setup, depth, statements, limit, keepsExits);
    checkForm(node->children, depth + (node->kind == Node::Loop), statements, limit, keepsExits);
  }
}

/// The integers that loops change, and that decide a subscript or a bound. Other scalars stay
/// statements, with dependences of their own.
VariableSet indexVariables(const Region &region) {
  Usage usage = usageOf(region.nodes);
  VariableSet wanted = usage.indexing, changing;
  auto noteReads = [&](const ExprPtr &expr) {
    walk(expr, [&](const ExprPtr &e) {
      if (e->variable)
        wanted.insert(e->variable);
    });
  };
  std::multimap<const Variable *, ExprPtr> assignments;
  walk(region.nodes, [&](const Node &node) {
    if (node.kind == Node::Loop)
      changing.merge(usageOf({&node}).assigned);
    if (node.kind == Node::Statement && node.expr)
      assignments.emplace(node.expr->operands[0]->variable, node.expr->operands[1]);
  });
  // A name for an affine value, such as `int last = n - 1`, should not turn a test into data.
  walkExprs(region.nodes, [&](const ExprPtr &e) {
    if (isComparison(e->op))
      walk(e, [&](const ExprPtr &part) {
        if (usage.declared.contains(part->variable) && assignments.count(part->variable) == 1)
          wanted.insert(part->variable);
      });
  });
  std::erase_if(wanted, [&](auto *v) { return !changing.contains(v) && !v->implicit; });
  // A counter that also serves as a plain variable is one throughout.
  for (const Variable *counter : usage.counters)
    if (usage.assigned.contains(counter) || usage.strayReads.contains(counter)) {
      wanted.insert(counter);
      usage.assigned.insert(counter);
    }
  for (size_t known = 0; std::exchange(known, wanted.size()) != wanted.size();)
    for (auto &[target, value] : assignments)
      if (wanted.contains(target))
        noteReads(value);
  std::erase_if(wanted, [&](const Variable *v) {
    return v->kind != Variable::Scalar || v->root || v->isReference || v->type.isReal() ||
           !usage.assigned.contains(v);
  });
  return wanted;
}

} // namespace

Region normalize(const Region &region, bool keepsExits) {
  if (region.resolution)
    return region;
  size_t statements = 0;
  checkForm(region.nodes, 0, statements, statementLimitOf(region), keepsExits);
  Region result = Resolver(region, indexVariables(region)).run();
  fixSubscripts(result);
  return result;
}

const Node *copyOf(const Region &normalized, const Node *original) {
  const auto &copies = normalized.resolution->storage;
  auto found = std::ranges::find(copies, original, &Node::original);
  invariant(found != copies.end(), "a node was not copied");
  return &*found;
}

} // namespace lw
