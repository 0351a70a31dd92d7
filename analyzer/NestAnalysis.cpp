#include "analyzer/NestAnalysis.h"

namespace lw {

const Model &NestAnalysis::model() {
  if (obstacle)
    throw Refusal(*obstacle);
  try {
    return knownModel ? *knownModel : knownModel.emplace(buildModel(region, options));
  } catch (const Refusal &refusal) {
    obstacle = refusal.finding;
    throw;
  }
}

const std::vector<Dependence> &NestAnalysis::dependences() {
  return all ? *all : all.emplace(allDependences(model()));
}

const std::vector<Dependence> &NestAnalysis::directDependences() {
  return direct ? *direct : direct.emplace(lw::directDependences(model(), dependences()));
}

const Constraints &NestAnalysis::constraints() {
  return onText ? *onText : onText.emplace(constraintsOnText(model(), dependences(), reassociate));
}

NestAnalysis &NestAnalysis::symbolic() {
  if (!withSymbols) {
    ModelOptions own = options;
    own.constants = Constants::Symbolic;
    withSymbols = std::make_unique<NestAnalysis>(model().region, reassociate, own);
  }
  return *withSymbols;
}

NestAnalysis &Analyses::of(const Region &region) {
  return known.try_emplace(region.nodes, region, reassociate).first->second;
}

} // namespace lw
