// What a region's dependences allow. Each verdict is the legality check's on the matching step.
#pragma once

#include "analyzer/NestAnalysis.h"

namespace lw {

struct LoopFacts {
  const Node *loop = nullptr;
  bool parallel = false;
  /// If parallel: the variables from outside the loop that each iteration needs its own of.
  VariableSet privates;
  /// Those of them whose copies must start with the value from before the loop.
  VariableSet copiedIn;
  /// If not: a dependence that it carries.
  std::optional<Dependence> carried;
  /// If parallel: the reductions that threads share.
  std::vector<Reduction> reductions;
  /// Why it cannot be modelled by itself, if it cannot.
  std::string unknown;
};

/// The loops from an outermost one to an innermost one.
struct ChainFacts {
  Nodes loops;
  /// The legal orders, the present one first.
  std::vector<Nodes> orders;
  /// False for a chain too deep to try every order of, where only interchanges are listed.
  bool allOrdersTried = true;
  /// The longest runs of two or more loops that can be tiled together with any sizes.
  std::vector<Nodes> bands;
};

/// Two statements that no chain of dependences joins within one iteration of their shared loops.
struct ConcurrentPair {
  int first, second;
};

struct NestFacts {
  std::vector<LoopFacts> loops;
  std::vector<ChainFacts> chains;
  std::vector<ConcurrentPair> concurrent;
};

/// Each loop is judged by its own analysis, from `analyses`.
NestFacts factsOf(NestAnalysis &region, Analyses &analyses);

} // namespace lw
