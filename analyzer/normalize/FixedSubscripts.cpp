#include "analyzer/normalize/FixedSubscripts.h"
#include "ir/ExprPrinter.h"
#include "ir/Path.h"
#include "ir/Speculation.h"

#include <algorithm>

namespace lw {
namespace {

/// The first Index of the path, which takes the first subscript.
Path::iterator firstIndex(Place &place) {
  return std::ranges::find(place.path, Selector::Index, &Selector::kind);
}

void fixFirst(Place &place) {
  Selector &step = *firstIndex(place);
  const ExprPtr &subscript = place.subscripts.front();
  step.kind = Selector::Fixed;
  step.value = subscript->op == Op::Integer ? integer(subscript->integer) : subscript;
  place.subscripts.erase(place.subscripts.begin());
}

ExprPtr withoutIntegerCasts(const ExprPtr &expr) {
  return replaceParts(expr, [](const ExprPtr &e) {
    return e->op == Op::Cast && !e->operands[0]->type.isReal() ? withoutIntegerCasts(e->operands[0])
                                                               : nullptr;
  });
}

class Fixer {
public:
  explicit Fixer(const Region &region) : region(region), usage(usageOf(region.nodes)) {}

  void run() {
    while (fixOnTheWay())
      usage = usageOf(region.nodes);
    findSizes(region.nodes, false);
    for (auto &[variable, value] : region.resolution->finals)
      findSizes(value, true, false);
    auto isSize = [&](const Expr &access) {
      return std::ranges::any_of(sizes, [&](auto &size) { return sameExpr(*size, access); });
    };
    change(isSize, [](Place &place) {
      while (!place.subscripts.empty())
        fixFirst(place);
    });
    change([](const Expr &access) { return access.text.empty(); }, [](Place &) {}, true);
  }

private:
  bool isInvariant(const ExprPtr &subscript) const {
    return canSpeculate(subscript, Overflows) && !anyNode(subscript, [&](const Expr &e) {
             const Variable *v = e.variable;
             return e.type.isReal() || e.op == Op::Unknown ||
                    (v && (v->isArray() || v->root || usage.assigned.contains(v) ||
                           usage.counters.contains(v) || usage.declared.contains(v)));
           });
  }

  void eachExpr(const std::function<void(ExprPtr &)> &visit) const {
    for (Node &node : region.resolution->storage)
      for (ExprPtr *expr : {&node.expr, &node.start})
        if (*expr)
          visit(*expr);
    for (auto &[variable, value] : region.resolution->finals)
      if (value)
        visit(value);
  }

  /// Rebuilds the `wanted` accesses from their places. A node that occurs twice, as in `x += y`,
  /// stays one.
  void change(const std::function<bool(const Expr &)> &wanted,
              const std::function<void(Place &)> &edit, bool addText = false) const {
    std::map<ExprPtr, ExprPtr> done;
    std::function<ExprPtr(const ExprPtr &)> changed = [&](const ExprPtr &e) -> ExprPtr {
      // An address keeps its last subscript, to be printed as a sum.
      if (e->op != Op::Access)
        return e->op == Op::Address ? e : nullptr;
      ExprPtr &result = done[e];
      if (result)
        return result;
      std::vector<ExprPtr> subscripts;
      for (const ExprPtr &subscript : e->operands)
        subscripts.push_back(replaceParts(subscript, changed));
      if (!wanted(*e))
        return result = subscripts == e->operands ? e : withOperands(*e, subscripts);
      Place place = placeOf(*e);
      place.subscripts = subscripts;
      edit(place);
      result = accessTo(*region.function, place, e->text, e->span);
      if (addText)
        result =
            accessTo(*region.function, place,
                     place.subscripts.empty() ? result->variable->name
                                              : ExprPrinter().expr(withoutIntegerCasts(result)),
                     e->span);
      return result;
    };
    eachExpr([&](ExprPtr &expr) { expr = replaceParts(expr, changed); });
  }

  /// Fixes first subscripts that choose a struct or a pointer. All accesses to one array must
  /// agree, so that the model never takes one element for two variables.
  bool fixOnTheWay() {
    struct Agreement {
      ExprPtr subscript;
      bool literal = true, same = true;
    };
    std::map<const Variable *, Agreement> arrays;
    auto goesOn = [](const Expr &access) {
      const Path &path = access.variable->path;
      auto isIndex = [](const Selector &step) { return step.kind == Selector::Index; };
      return !std::all_of(std::ranges::find_if(path, isIndex), path.end(), isIndex);
    };
    auto arrayOf = [&](Place &place) {
      return variableAt(*region.function, place.root, {place.path.begin(), firstIndex(place) + 1});
    };
    change(goesOn, [&](Place &place) {
      const ExprPtr &own = place.subscripts.front();
      Agreement &all = arrays.try_emplace(arrayOf(place), own).first->second;
      all.literal &= own->op == Op::Integer;
      all.same &= sameExpr(*own, *all.subscript) && isInvariant(own);
    });
    std::erase_if(arrays, [](auto &entry) { return !entry.second.literal && !entry.second.same; });
    if (arrays.empty())
      return false;
    change(goesOn, [&](Place &place) {
      if (arrays.contains(arrayOf(place)))
        fixFirst(place);
    });
    return true;
  }

  /// Generated code loads a size ahead of the region, so the original must be sure to load it.
  void findSizes(const ExprPtr &expr, bool indexing, bool conditional) {
    if (!expr)
      return;
    if (indexing && !conditional && !expr->operands.empty() && expr->op == Op::Access &&
        !expr->type.isReal() && expr->variable->kind != Variable::Object &&
        !usage.assigned.contains(expr->variable) && !usage.declared.contains(expr->variable) &&
        std::ranges::all_of(expr->operands, [&](auto &e) { return isInvariant(e); }) &&
        std::ranges::none_of(sizes, [&](auto &size) { return sameExpr(*size, *expr); }))
      sizes.push_back(expr);
    for (const ExprPtr &operand : expr->operands)
      findSizes(operand, indexing || expr->op == Op::Access,
                conditional || (isLazy(expr->op) && operand != expr->operands[0]));
  }

  void findSizes(const Nodes &nodes, bool conditional) {
    for (const Node *node : nodes) {
      bool header = node->kind == Node::Loop;
      findSizes(node->start, header, false);
      findSizes(node->expr, header, conditional && !header);
      findSizes(node->children, conditional || node->kind == Node::If);
    }
  }

  const Region &region;
  Usage usage;
  std::vector<ExprPtr> sizes;
};

} // namespace

void fixSubscripts(const Region &normalized) {
  Fixer(normalized).run();
}

} // namespace lw
