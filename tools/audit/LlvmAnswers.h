// What LLVM's dependence analysis says of a file, through `opt -passes='print<da>'`.
#pragma once

#include "analyzer/frontend/Frontend.h"

namespace lw::audit {

struct LlvmTools {
  /// Commands for the shell.
  std::string opt, clang;
  /// What `opt` runs before the analysis.
  std::string passes;
};

/// Every reference is still one load or store after these, and each loop is in canonical form.
inline constexpr const char *DefaultPasses = "mem2reg,loop-simplify,loop(loop-rotate,indvars)";

/// The distances that an answer allows in one loop. A distance is the second instruction's
/// iteration minus the first's, so LLVM's `<` is `positive`.
struct Level {
  bool positive = true, zero = true, negative = true;
  std::optional<int64_t> distance;

  static Level at(int64_t distance) {
    return {distance > 0, distance == 0, distance < 0, distance};
  }
  bool operator==(const Level &) const = default;
};

struct Instruction {
  bool stores = false;
  /// In the main file; 0 if it has no place there.
  unsigned line = 0, column = 0;
};

/// What LLVM says of two instructions that load or store numbers. At least one of them stores.
struct Answer {
  Instruction first, second;
  /// As LLVM prints it, such as "anti [> *]".
  std::string text;
  /// `Anything` is what LLVM calls confused, and `Symbolic` has a distance that is not a number.
  enum Form { Independent, Anything, Levels, Symbolic } form = Levels;
  std::vector<Level> levels;
};

/// In LLVM's notation, such as "[-2 0]".
std::string toString(const std::vector<Level> &levels);

/// Throws UsageError if a tool fails.
std::vector<Answer> askLlvm(const LlvmTools &tools, const ParseRequest &source);

} // namespace lw::audit
