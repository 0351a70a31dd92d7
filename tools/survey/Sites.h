// The loops that a survey times: each outermost nest, and each rewritten region.
#pragma once

#include "pipeline/Rewrite.h"

#include <optional>

namespace lw {

struct Site {
  /// A real path.
  std::string file;
  std::string function;
  unsigned line = 0;
  /// As from loopDigest.
  std::string digest;
  bool isRewritten = false;
  /// What `optimize` said of it, with the notes.
  std::vector<std::string> remarks;
  std::vector<std::string> sizeNames;
};

/// `edits`, which are complete, and those that put a probe around each site. The sites are added to
/// the list in the survey's `folder`.
std::vector<Edit> withProbes(const SourceFile &file, const Rewrite &rewritten,
                             const std::vector<Edit> &edits, const std::string &folder);

/// By their numbers in the probes. One in a header is there for each file that includes it.
std::vector<Site> sitesIn(const std::string &folder);

} // namespace lw
