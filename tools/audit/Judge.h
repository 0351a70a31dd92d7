// Compares the answers of LLVM's dependence analysis with the exact ones.
#pragma once

#include "tools/audit/LlvmAnswers.h"

namespace lw::audit {

struct Judgement {
  enum Verdict {
    /// No answer in LLVM's notation says more.
    Exact,
    Imprecise,
    /// It rules out two accesses that enumeration has shown to happen.
    Unsound,
    NotJudged
  } verdict = NotJudged;
  /// The two references, and LLVM's answer.
  Note first, second;
  std::string answer;
  /// The best answer in LLVM's notation, and the same dependence as `deps` shows it where it has
  /// one distance.
  std::string best, dependence;
  /// For Unsound, the two accesses. For NotJudged, why.
  std::string detail;
};
const char *nameOf(Judgement::Verdict verdict);

struct Judged {
  std::vector<Judgement> judgements;
  /// How many answers are about an instruction that matches no single reference in the selected,
  /// modelled code.
  size_t unmapped = 0;
};

/// An answer that two different objects are independent gets no Judgement, since it takes no
/// dependence analysis.
Judged judge(const SourceFile &file, const std::vector<Region> &code,
             const std::vector<Answer> &answers);

} // namespace lw::audit
