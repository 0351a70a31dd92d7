// All that is known of one region, each part worked out on first use and only once.
#pragma once

#include "analyzer/DependenceAnalysis.h"
#include "analyzer/ModelBuilder.h"

namespace lw {

/// Every query throws the same Refusal if the region cannot be modelled.
class NestAnalysis {
public:
  /// With `reassociate`, floating-point reductions may be reordered.
  explicit NestAnalysis(Region region, bool reassociate = false, ModelOptions options = {})
      : region(std::move(region)), reassociate(reassociate), options(options) {}
  NestAnalysis(const NestAnalysis &) = delete;

  const Model &model();
  const std::vector<Dependence> &dependences();
  /// The pairs with no certain write to the element between them.
  const std::vector<Dependence> &directDependences();
  /// On a rewrite that keeps the user's text.
  const Constraints &constraints();
  /// The same region with its named constants as sizes.
  NestAnalysis &symbolic();

  /// As it was given, before it is normalised.
  const Region region;
  const bool reassociate;
  const ModelOptions options;

private:
  std::optional<Model> knownModel;
  std::optional<Finding> obstacle;
  std::optional<std::vector<Dependence>> all, direct;
  std::optional<Constraints> onText;
  std::unique_ptr<NestAnalysis> withSymbols;
};

/// One analysis for each region of the functions' own trees that is asked about.
class Analyses {
public:
  explicit Analyses(bool reassociate) : reassociate(reassociate) {}

  NestAnalysis &of(const Region &region);
  /// Of a loop with all that it holds, which is what `transform` works on.
  NestAnalysis &of(const Function &function, const Node *loop) { return of({&function, {loop}}); }

private:
  bool reassociate;
  std::map<Nodes, NestAnalysis> known;
};

} // namespace lw
