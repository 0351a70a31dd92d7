// The directives in and around a region that is outlined for threads. Its old text stays whole
// behind the guard, so more can be put up with than where that text is taken apart.
#pragma once

#include "codegen/LoopPragma.h"

namespace lw {

struct Directives {
  std::optional<LoopPragma> own;
  /// Each thread of one of the user's teams runs the region, or its share of it.
  bool inTeam = false;

  struct LoopClauses {
    Span where;
    /// Null where they speak of all loops that `collapse` may join.
    const Node *loop;
    std::map<std::string, std::string> reductions;
  };
  /// Of the pragmas that the new code does without.
  std::vector<LoopClauses> dropped;
  /// Where the loops begin that have an `omp simd`.
  std::set<unsigned> simdLoops;
};

/// Throws a Refusal at one that a rewrite would not keep, or if the text cannot be replaced.
Directives readDirectives(const SourceFile &file, const Region &region);

} // namespace lw
