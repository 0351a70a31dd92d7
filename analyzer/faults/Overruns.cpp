#include "analyzer/faults/Overruns.h"
#include "analyzer/AffineReader.h"
#include "ir/Path.h"

#include <algorithm>

namespace lw {
namespace {

/// What the declaration promises of the subscript, or the container's size; null if nothing.
ExprPtr extentOf(const Function &function, const Variable &array, size_t at) {
  if (ExprPtr size = at == 0 ? containerSizeOf(function, array) : nullptr)
    return size;
  // A pointer into a row may be meant to run through the whole array.
  bool walked = array.object()->walked && array.extents.size() > 1 && at > 0;
  return isBounded(array, at) && !walked ? array.extents[at] : nullptr;
}

} // namespace

bool usesKnownExtents(const Function &function, const Node &node) {
  bool found = false;
  walkExprs({&node}, [&](const ExprPtr &e) {
    for (size_t at = 0; e->variable && !found && at < e->operands.size(); ++at)
      found = extentOf(function, *e->variable, at) != nullptr;
  });
  return found;
}

std::vector<Overrun> findOverruns(const Sketch &sketch) {
  // The model may have flattened or split an array (see Shape), so read the subscripts anew, as
  // written.
  Model model = sketch.model;
  AffineReader reader(model, false);
  std::vector<Overrun> found;
  std::vector<Gap> stops = sketch.gaps(Gap::Stops);
  // The subscripts and extents that are checked already. Long bodies repeat a few of them.
  std::map<const isl_set *, std::vector<std::pair<ExprPtr, ExprPtr>>> seen;
  for (const Access &use : sketch.accesses) {
    if (use.unclear || !use.guards.empty() || !use.fixedGuards.empty() || !stops.empty())
      continue;
    reader.counters = countersOf(use.loops);
    for (size_t at = 0; at < use.expr->operands.size(); ++at) {
      ExprPtr declared = extentOf(sketch.function(), *use.variable(), at);
      const ExprPtr &written = use.expr->operands[at];
      auto &known = seen[use.instances.get()];
      if (!declared || written->op == Op::Integer || std::ranges::any_of(known, [&](auto &pair) {
            return sameExpr(*pair.first, *written) && sameExpr(*pair.second, *declared);
          }))
        continue;
      known.emplace_back(written, declared);
      std::optional<isl::pw_aff> subscript = reader.subscript(written, use.instances);
      if (!subscript || !reader.variesWithCounters(*subscript))
        continue;
      isl::pw_aff extent = reader.extent(declared);
      isl::set running =
          use.instances.intersect(sketch.model.context).intersect(extent.ge_set(constant(1)));
      isl::set strays = running.subtract(within(*subscript, constant(0), extent));
      if (reader.impossible(strays) ||
          !reader.impossible(reader.sizesOf(running).subtract(reader.sizesOf(strays))))
        continue;
      isl::multi_id instance = tuple("instance", reader.counters);
      isl::map alone = isl::map::universe(image(instance, {}).space());
      found.push_back({&use, at,
                       witnessOf(alone.intersect_domain(strays.unbind_params(instance)),
                                 image(instance, {*subscript, extent}), 2)});
      break;
    }
  }
  return found;
}

} // namespace lw
