#include "ir/Tree.h"

#include <algorithm>

namespace lw {

unsigned SourceFile::lineAt(unsigned offset) const {
  return 1 + std::count(text.begin(), text.begin() + offset, '\n');
}

Span Region::span() const {
  Span whole = nodes.front()->span;
  whole.end = nodes.back()->span.end;
  return whole;
}

void walk(const Nodes &roots, const std::function<void(const Node &)> &visit) {
  for (const Node *node : roots) {
    visit(*node);
    walk(node->children, visit);
  }
}

void walkExprs(const Nodes &roots, const std::function<void(const ExprPtr &)> &visit) {
  walk(roots, [&](const Node &node) {
    walk(node.start, visit);
    walk(node.stride, visit);
    walk(node.expr, visit);
  });
}

bool encloses(const Node *outer, const Node *inner) {
  while (inner && inner != outer)
    inner = inner->parent;
  return inner != nullptr;
}

bool containsLoop(const Node *node) {
  return node->isLoop || std::ranges::any_of(node->children, containsLoop);
}

namespace {

void noteScalars(const ExprPtr &root, VariableSet &into) {
  walk(root, [&](const ExprPtr &e) {
    if (e->op == Op::Access && e->operands.empty())
      into.insert(e->variable);
  });
}

void gather(const Node &node, VariableSet activeCounters, Usage &usage) {
  auto note = [&](const ExprPtr &e) {
    if (e->op == Op::Assign)
      usage.assigned.insert(e->operands[0]->variable);
    if (e->op != Op::Access)
      return;
    usage.mentioned.insert(e->variable);
    for (const ExprPtr &subscript : e->operands)
      noteScalars(subscript, usage.indexing);
    if (!activeCounters.contains(e->variable))
      usage.strayReads.emplace(e->variable, e->span);
  };
  walk(node.start, note);
  if (node.kind == Node::Loop) {
    activeCounters.insert(node.variable);
    usage.counters.insert(node.variable);
    noteScalars(node.start, usage.indexing);
    noteScalars(node.expr, usage.indexing);
  }
  if (node.variable && (node.kind == Node::Statement || node.declaresCounter))
    usage.declared.insert(node.variable);
  walk(node.expr, note);
  for (const Node *child : node.children)
    gather(*child, activeCounters, usage);
}

} // namespace

Usage usageOf(const Nodes &nodes) {
  Usage usage;
  for (const Node *node : nodes)
    gather(*node, {}, usage);
  std::erase_if(usage.strayReads, [&](auto &read) { return !usage.counters.contains(read.first); });
  return usage;
}

} // namespace lw
