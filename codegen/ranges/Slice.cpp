#include "codegen/ranges/Slice.h"
#include "ir/MathFunctions.h"
#include "ir/Path.h"
#include "ir/Speculation.h"

#include <algorithm>
#include <ranges>

namespace lw {
namespace {

class Slicer {
public:
  Slicer(const Model &model, const Site &site, const ExprPtr &value, VariablePool &pool,
         const std::function<Codes(const ExprPtr &)> &visit)
      : model(model), site(site), value(value), pool(pool), visit(visit),
        isInTest(site.node->kind == Node::Loop && site.root == site.node->expr),
        outcomes(outcomesBefore(site)) {}

  std::optional<Slice> run() {
    if (isInTest) {
      Usage inside = usageOf({site.node});
      auto changes = [&](const Expr &e) {
        return e.variable == site.node->variable || inside.assigned.contains(e.variable);
      };
      std::vector<Outcome> atFirst = outcomes;
      std::erase_if(atFirst, [](auto &each) { return each.holds && onlyTestsJumps(each.test); });
      repeats = anyNode(value, changes) || std::ranges::any_of(atFirst, [&](auto &each) {
                  return anyNode(each.test, changes);
                });
      if (!repeats)
        outcomes = atFirst;
    }
    keep(repeats ? site.node : site.node->parent);
    for (const Node *exit : site.node->exit ? model.exits : Nodes())
      keep(exit->parent);
    need(value, site.node, false);
    for (const Outcome &outcome : outcomes)
      need(outcome.test, site.node, true);
    if (!isPossible)
      return std::nullopt;
    for (auto &[scalar, readers] : scalars) {
      bool isOwn =
          model.usage.declared.contains(scalar) || scalar->implicit || isSetForAll(scalar, nullptr);
      const Variable *copy = pool.scalar(scalar->name, scalar->type);
      result.codes.push_back(declare(copy, isOwn ? integer(0, scalar->type) : access(scalar)));
      copies[scalar] = access(copy);
    }
    append(result.codes, codesFor(model.region.nodes));
    result.nodes = kept;
    return result;
  }

private:
  /// With the loops and branches around it.
  void keep(const Node *node) {
    for (; model.reach.contains(node) && kept.insert(node).second; node = node->parent)
      for (const ExprPtr &own :
           {node->start, node->kind == Node::Statement ? node->expr->operands[1] : node->expr})
        need(own, node, true);
  }

  void need(const ExprPtr &expr, const Node *reader, bool steers) {
    if (!expr)
      return;
    bool isExact = expr->op != Op::Call || (functionOf(*expr).exactness == MathFunction::Exact &&
                                            !functionOf(*expr).isOfCompiler);
    isPossible &=
        hazardOf(*expr) != HasEffect &&
        (!expr->type.isReal() || (site.node->exit ? isExact : expr == value && expr->variable));
    for (const ExprPtr &operand : expr->operands)
      need(operand, reader,
           steers || expr->op == Op::Access || isLazy(expr->op) || hazardOf(*expr) == MayTrap);
    const Variable *read = expr->variable;
    if (!read)
      return;
    mentions.emplace(read, reader);
    if (model.usage.counters.contains(read))
      return;
    bool isChanged =
        model.usage.declared.contains(read) ||
        (model.usage.assigned.contains(read) && !(site.node->exit && comesBeforeItsStores(*expr)));
    isPossible &= std::ranges::none_of(
        model.usage.assigned, [&](const Variable *target) { return areViews(*target, *read); });
    if (!isChanged && steers)
      result.steering.insert(read);
    if (!isChanged)
      return;
    isPossible &= read->kind == Variable::Scalar && !read->root && !read->reachable;
    bool isNew = !scalars.contains(read);
    scalars[read].insert(reader);
    for (const Reference &write : model.references)
      if (isNew && isPossible && write.writes && write.variable() == read) {
        const Node *node = model.statementOf(write).node;
        isPossible &= node->expr->operands[0] == write.expr;
        keep(node);
      }
  }

  /// Whether only later statements of the same iteration store to the element that it loads.
  bool comesBeforeItsStores(const Expr &load) const {
    auto read = std::ranges::find_if(
        model.references, [&](auto &each) { return each.expr.get() == &load && !each.writes; });
    if (read == model.references.end() || !load.variable->isArray() || !read->affine())
      return false;
    return std::ranges::all_of(model.references, [&](const Reference &write) {
      return !write.writes || write.variable() != load.variable ||
             (write.statement > read->statement && sameExpr(*write.expr, load) &&
              model.statementOf(write).loops == model.statementOf(*read).loops &&
              write.elements().unite(read->elements()).is_injective());
    });
  }

  bool isSetForAll(const Variable *scalar, const Node *loop) const {
    return std::ranges::all_of(scalars.at(scalar), [&](const Node *reader) {
      return (loop && !encloses(loop, reader)) || isSetBefore(model, scalar, reader, loop);
    });
  }

  bool repeatsItself(const Node &loop) const {
    auto [first, end] = mentions.equal_range(loop.variable);
    VariableSet changed = usageOf({&loop}).assigned;
    return !(repeats && &loop == site.node) && std::all_of(first, end, [&](auto &use) {
      return use.second == &loop || !encloses(&loop, use.second);
    }) && std::ranges::all_of(scalars, [&](auto &entry) {
      return !changed.contains(entry.first) || isSetForAll(entry.first, &loop);
    });
  }

  ExprPtr copied(const ExprPtr &expr) const { return substitute(expr, copies); }

  /// In a loop's test, with `counter` for that loop's.
  Codes visitSite(const ExprPtr &counter = nullptr) const {
    auto own = [&](const ExprPtr &expr) {
      Substitution values = copies;
      if (counter)
        values[site.node->variable] = counter;
      return substitute(expr, values);
    };
    Codes codes = visit(own(value));
    for (const Outcome &outcome : outcomes | std::views::reverse)
      codes = onlyIf(outcome.holds ? own(outcome.test)
                                   : operation(Op::Not, IntType, {own(outcome.test)}),
                     codes);
    return codes;
  }

  Codes codesForLoop(const Node &loop) {
    ExprPtr start = convert(copied(loop.start), loop.variable->type);
    if (repeatsItself(loop)) {
      copies[loop.variable] = start;
      return onlyIf(copied(loop.expr), codesFor(loop.children));
    }
    const Variable *counter = pool.scalar(loop.variable->name, loop.variable->type);
    copies[loop.variable] = access(counter);
    Code own{Code::For, counter, copied(loop.expr), start, loop.step, codesFor(loop.children)};
    if (repeats && &loop == site.node)
      append(own.body,
             visitSite(binary(Op::Add, convert(access(counter), IndexType), integer(loop.step))));
    return {own};
  }

  Codes codesFor(const Nodes &nodes) {
    Codes codes;
    for (const Node *node : nodes) {
      if (site.node->exit && std::ranges::count(model.exits, node))
        codes.push_back({.kind = Code::Slot});
      else if (node == site.node)
        append(codes, visitSite(repeats ? copied(node->start) : nullptr));
      if (!kept.contains(node))
        continue;
      if (node->kind == Node::Statement)
        codes.push_back({.kind = Code::Evaluate, .expr = copied(node->expr)});
      else if (node->kind == Node::If)
        codes.push_back({.kind = Code::If,
                         .expr = copied(node->expr),
                         .body = codesFor({node->children[0]}),
                         .otherwise = codesFor({node->children[1]})});
      else
        append(codes, node->kind == Node::Loop ? codesForLoop(*node) : codesFor(node->children));
    }
    return codes;
  }

  const Model &model;
  const Site &site;
  const ExprPtr &value;
  VariablePool &pool;
  const std::function<Codes(const ExprPtr &)> &visit;
  /// The site is in a loop's test; and what it gives may differ each time that the test runs.
  bool isInTest, repeats = false;
  std::vector<Outcome> outcomes;
  bool isPossible = true;
  std::set<const Node *> kept;
  /// The scalars that the region sets and the slice needs, each with the nodes that read it.
  std::map<const Variable *, std::set<const Node *>, ByOrder> scalars;
  std::multimap<const Variable *, const Node *> mentions;
  Substitution copies;
  Slice result;
};

} // namespace

Site siteOf(const Model &model, const Reference &reference) {
  const Node *node = model.statementOf(reference).node;
  bool isInExpr = anyNode(node->expr, [&](const Expr &e) { return &e == reference.expr.get(); });
  return {node, isInExpr ? node->expr : node->start, reference.expr.get()};
}

std::vector<Outcome> outcomesBefore(const Site &site) {
  std::vector<Outcome> outcomes;
  for (ExprPtr at = site.root; at.get() != site.part;) {
    auto inner = std::ranges::find_if(at->operands, [&](const ExprPtr &operand) {
      return anyNode(operand, [&](const Expr &e) { return &e == site.part; });
    });
    invariant(inner != at->operands.end(), "a site is not in its expression");
    if (auto position = inner - at->operands.begin(); position > 0 && isLazy(at->op))
      outcomes.push_back({at->operands[0], position == 1 && at->op != Op::Or});
    at = *inner;
  }
  return outcomes;
}

bool isSetBefore(const Model &model, const Variable *scalar, const Node *node, const Node *loop) {
  for (; node != loop && model.reach.contains(node); node = node->parent) {
    const Nodes &siblings =
        model.reach.contains(node->parent) ? node->parent->children : model.region.nodes;
    if (std::any_of(siblings.begin(), std::ranges::find(siblings, node), [&](const Node *earlier) {
          return earlier->kind == Node::Statement && variableSetBy(*earlier) == scalar &&
                 !earlier->expr->conditional;
        }))
      return true;
  }
  return false;
}

std::optional<Slice> sliceToExits(const Model &model, VariablePool &pool) {
  return sliceAt(model, {model.exits.front()}, nullptr, pool, {});
}

std::optional<Slice> sliceAt(const Model &model, const Site &site, const ExprPtr &value,
                             VariablePool &pool,
                             const std::function<Codes(const ExprPtr &)> &visit) {
  return Slicer(model, site, value, pool, visit).run();
}

} // namespace lw
