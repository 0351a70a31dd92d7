// wavefront(i,j) puts a loop i.wave around the named ones, which runs their iterations diagonal by
// diagonal. Where they could be tiled, those of one diagonal are independent.
#include "transforms/LoopChain.h"

#include <algorithm>

namespace lw {

PlanNode wavefrontOf(const std::vector<PlanNode> &loops) {
  PlanNode wave = loopNode("wave", {});
  wave.header().origin = loops.front().header().origin;
  wave.header().tileLevel = 1;
  wave.header().waveLoops = loops.size();
  for (const auto &[unit, value] : loops.back().header().values) {
    if (!std::ranges::all_of(loops,
                             [&](auto &loop) { return loop.header().values.contains(unit); }))
      continue;
    isl::pw_aff sum = constant(0);
    for (const PlanNode &loop : loops)
      sum = sum.add(loop.progress(unit).scale_down(loop.header().stride).floor());
    wave.header().values.emplace(unit, sum);
  }
  wave.header().names = loops.front().header().names;
  for (auto &[unit, name] : wave.header().names)
    name.suffix = ".wave";
  return wave;
}

void steps::wavefront(const Step &step, Plan &plan, const StepContext &) {
  std::vector<PlanNode *> loops = perfectlyNestedLoops(plan, step);
  std::vector<PlanNode> headers;
  headers.reserve(loops.size());
  for (const PlanNode *loop : loops)
    headers.push_back(around(*loop, {}));
  *loops.front() = around(wavefrontOf(headers), {*loops.front()});
}

} // namespace lw
