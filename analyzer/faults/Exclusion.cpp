#include "analyzer/faults/Exclusion.h"

#include <algorithm>

namespace lw {
namespace {

bool isAtomic(const Access &access) {
  const Node *block = enclosing(access.node, Directive::Atomic);
  if (!block)
    return false;
  // `atomicTarget` is only one of the mentions of x in `x = x + 1`, so compare the variables.
  Span target = block->directive->atomicTarget;
  bool found = !target.line || !access.reference;
  walkExprs({block}, [&](const ExprPtr &e) {
    found |= e->variable == access.variable() && e->span.contains(target);
  });
  return found;
}

} // namespace

const Node *enclosing(const Node *node, Directive::Kind kind) {
  return nearest(node, [&](const Node &at) { return hasDirective(at, kind); });
}

Exclusion::Exclusion(const Sketch &sketch)
    : locks(sketch.gaps(Gap::Locks)), unlocks(sketch.gaps(Gap::Unlocks)) {
  walk(sketch.model.region.nodes, [&](const Node &node) {
    if (node.directive)
      directives.push_back(&node);
  });
}

bool Exclusion::isLocked(const Access &access) const {
  Span use = access.node->span;
  return std::ranges::any_of(locks, [&](const Gap &lock) {
    auto releases = [&](const Gap &unlock) {
      if (unlock.where.begin < lock.where.end || unlock.where.end > use.begin)
        return false;
      // Only a call that is sure to come before the access counts.
      return nearest(access.node, [&](const Node &outer) {
               return std::ranges::any_of(outer.children, [&](const Node *child) {
                 return child->kind == Node::Statement && child->span.contains(unlock.where);
               });
             }) != nullptr;
    };
    auto isElsewhere = [&](const Node *block) {
      return block->span.contains(lock.where) && !block->span.contains(use);
    };
    return lock.where.begin <= use.end && std::ranges::none_of(directives, isElsewhere) &&
           std::ranges::none_of(unlocks, releases);
  });
}

bool Exclusion::excludes(const Access &a, const Access &b, bool acrossTeams) const {
  if (isAtomic(a) && isAtomic(b))
    return true;
  if (acrossTeams)
    return false;
  for (const Node *first = enclosing(a.node, Directive::Critical); first;
       first = enclosing(first->parent, Directive::Critical))
    for (const Node *second = enclosing(b.node, Directive::Critical); second;
         second = enclosing(second->parent, Directive::Critical))
      if (first->directive->lock == second->directive->lock)
        return true;
  return isLocked(a) && isLocked(b);
}

bool Exclusion::synchronisesByHand(const Node &node) {
  bool found = false;
  walk({&node}, [&](const Node &inner) {
    Directive::Kind kind = inner.directive ? inner.directive->kind : Directive::Region;
    const Node *loop = nearest(&inner, [](const Node &at) { return at.kind == Node::Loop; });
    const Node *source = loop && loop->original ? loop->original : loop;
    bool waits = loop && encloses(&node, loop) && source->variable->implicit;
    found |= kind == Directive::Flush ||
             (waits && (kind == Directive::Atomic || kind == Directive::Critical));
  });
  return found;
}

} // namespace lw
