#include "transforms/ScratchArrays.h"
#include "analyzer/Dataflow.h"
#include "ir/IndexAlgebra.h"
#include "ir/Path.h"
#include "transforms/NodeMaker.h"

#include <algorithm>

namespace lw {
namespace {

/// Of an array whose size is a constant, as for those that the user declares in a loop.
constexpr int64_t MaxBytes = 64 << 10;

class ScratchMaker : public NodeMaker {
public:
  ScratchMaker(const Model &model, const std::vector<ScratchArray> &arrays)
      : NodeMaker(model), arrays(arrays) {
    for (const ScratchArray &each : arrays)
      copies[each.array] = newArray(
          each.array->name, each.array->type,
          inTree(each.written.highest.add_constant(1).union_add(constant(0)), everything()));
  }

private:
  Nodes leave(const Node &source, Node &copy) override {
    changeAccesses(copy, [&](const Expr &, ExprPtr same) -> ExprPtr {
      if (!copies.contains(same->variable))
        return same;
      auto own = std::make_shared<Expr>(*same);
      own->variable = copies.at(same->variable);
      return own;
    });
    for (const ScratchArray &each : arrays) {
      if (each.loops.back() != &source)
        continue;
      const Variable *own = copies.at(each.array), *at = newScalar("element", IndexType);
      copy.children.insert(copy.children.begin(), &statement(source, nullptr, own->root));
      if (each.last) {
        isl::set writes = each.last->intersect(each.written.lowest.domain());
        Node &back = statement(source, binary(Op::Assign, access(each.array, {access(at)}),
                                              access(own, {access(at)})));
        copy.children.push_back(&onlyIf(source, inTree(writes, model.loops.at(&source).iterations),
                                        {&countUp(source, at, inTree(each.written.lowest, writes),
                                                  inTree(each.written.highest, writes), {&back})}));
      }
      for (const Node *child : copy.children)
        edit(child).parent = &copy;
    }
    return {&copy};
  }

  const std::vector<ScratchArray> &arrays;
  std::map<const Variable *, const Variable *> copies;
};

} // namespace

std::optional<ScratchArray> asScratch(const Model &model, const Variable *array, const Node *loop) {
  if (array->extents.size() != 1 || model.shapes.at(array).extents.size() != 1 ||
      layoutOf(*array).inRecord || model.usage.declared.contains(array) || !model.views.empty())
    return std::nullopt;
  std::vector<int> references;
  std::optional<Nodes> shared;
  for (int at = 0; at < int(model.references.size()); ++at) {
    const Reference &reference = model.references[at];
    if (reference.variable() != array)
      continue;
    if (!reference.affine() || reference.openEnded || (reference.writes && !reference.exact()))
      return std::nullopt;
    references.push_back(at);
    const Nodes &loops = model.statementOf(reference).loops;
    shared = shared ? *shared : loops;
    shared->resize(sharedDepth(*shared, loops));
    shared->erase(std::ranges::find_if(*shared,
                                       [&](const Node *each) {
                                         return involves(*reference.subscripts[0], each->variable);
                                       }),
                  shared->end());
  }
  Dataflow dataflow(model);
  auto fillsFirst = [&](int at) {
    return model.references[at].writes ||
           (!dataflow.seesEntryValue(at) && dataflow.seesOwnIteration(at, shared->size()));
  };
  while (std::ranges::count(*shared, loop) && !std::ranges::all_of(references, fillsFirst))
    shared->pop_back();
  if (!std::ranges::count(*shared, loop))
    return std::nullopt;

  static const Variable element{.name = "element", .type = IndexType};
  Variables outer = countersOf(*shared);
  isl::set written = nothing(), known = model.assumed();
  for (int at : references)
    if (const Reference &write = model.references[at]; write.writes) {
      const Nodes &loops = model.statementOf(write).loops;
      written = written.unite(
          without(write.instances.intersect(named(&element).eq_set(*write.subscripts[0])),
                  countersOf({loops.begin() + shared->size(), loops.end()})));
    }
  written = written.intersect(known).coalesce();
  isl::set ever = without(written, outer).coalesce();
  ScratchArray result{array, *shared, boundsOf(named(&element), ever, {&element})};
  if (ever.is_empty() || !ever.is_subset(named(&element).ge_set(constant(0))) ||
      asConstant(result.written.highest).value_or(0) >= MaxBytes / array->type.bytes())
    return std::nullopt;
  if (model.region.isTemporary(array))
    return result;
  // The last iteration must leave all that any has written, and that in one run of elements.
  isl::multi_id iteration = tuple("iteration", outer);
  isl::set last = model.loops.at(shared->back()).iterations.intersect(known);
  if (std::ranges::any_of(*shared, [](const Node *each) { return each->step < 0; }))
    return std::nullopt;
  result.last = last.unbind_params(iteration).lexmax().bind(iteration);
  isl::set run =
      within(named(&element), result.written.lowest, result.written.highest.add_constant(1));
  return run.is_subset(without(written.intersect(*result.last), outer)) ? std::optional(result)
                                                                        : std::nullopt;
}

Region withOwnScratch(const Model &model, const std::vector<ScratchArray> &arrays) {
  return ScratchMaker(model, arrays).run(model.region);
}

} // namespace lw
