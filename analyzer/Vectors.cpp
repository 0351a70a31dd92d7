#include "analyzer/Vectors.h"

namespace lw {
namespace {

std::optional<int64_t> inIterations(int64_t progress, const Node *loop) {
  int64_t stride = std::abs(loop->step);
  return progress % stride == 0 ? std::optional(progress / stride) : std::nullopt;
}

void split(const isl::set &deltas, const Nodes &loops, std::vector<int> signs,
           std::vector<DependenceVector> &out) {
  if (deltas.is_empty())
    return;
  if (signs.size() < loops.size()) {
    signs.push_back(0);
    for (int sign : {1, 0, -1}) {
      signs.back() = sign;
      split(withSign(deltas, int(signs.size()) - 1, sign), loops, signs, out);
    }
    return;
  }
  DependenceVector &vector = out.emplace_back(DependenceVector{signs, {}});
  for (size_t at = 0; at < loops.size(); ++at) {
    auto [lowest, highest] = signs[at] ? constantBounds(deltas, int(at)) : ConstantBounds{0, 0};
    vector.distances.push_back(lowest && lowest == highest ? inIterations(*lowest, loops[at])
                                                           : std::nullopt);
  }
}

template <class Part> std::string listOf(size_t count, Part part) {
  std::string text;
  for (size_t at = 0; at < count; ++at)
    text.append(at ? "," : "").append(part(at));
  return "(" + text + ")";
}

} // namespace

Nodes sharedLoops(const Model &model, const Dependence &dependence) {
  Nodes loops = model.statementOf(model.references[dependence.source]).loops;
  loops.resize(sharedDepth(loops, model.statementOf(model.references[dependence.sink]).loops));
  return loops;
}

isl::set distancesOf(const Model &model, const Dependence &dependence) {
  size_t depth = sharedLoops(model, dependence).size();
  auto progress = [&](int reference) {
    return progressOf(model.statementOf(model.references[reference]), depth);
  };
  return dependence.pairs.apply_domain(progress(dependence.source))
      .apply_range(progress(dependence.sink))
      .deltas()
      .project_out_all_params();
}

std::vector<DependenceVector> vectorsOf(const Model &model, const Dependence &dependence) {
  Nodes loops = sharedLoops(model, dependence);
  if (loops.empty())
    return {{}};
  std::vector<DependenceVector> vectors;
  split(distancesOf(model, dependence), loops, {}, vectors);
  return vectors;
}

DependenceVector vectorBetween(const Nodes &sharedLoops, const std::vector<int64_t> &source,
                               const std::vector<int64_t> &sink) {
  DependenceVector vector;
  for (size_t at = 0; at < sharedLoops.size(); ++at) {
    int64_t progress = (sink[at] - source[at]) * (sharedLoops[at]->step > 0 ? 1 : -1);
    vector.signs.push_back((progress > 0) - (progress < 0));
    vector.distances.push_back(inIterations(progress, sharedLoops[at]));
  }
  return vector;
}

std::string directionText(const DependenceVector &vector, bool asSigns) {
  return listOf(vector.signs.size(), [&](size_t at) {
    return std::string(1, (asSigns ? "-0+" : ">=<")[vector.signs[at] + 1]);
  });
}

std::string distanceText(const DependenceVector &vector) {
  return listOf(vector.distances.size(), [&](size_t at) {
    return vector.distances[at] ? std::to_string(*vector.distances[at]) : "*";
  });
}

} // namespace lw
