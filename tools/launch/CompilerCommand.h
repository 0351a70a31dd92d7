// What a command of GCC or Clang reads and writes.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace lw {

using Words = std::vector<std::string>;

struct CompilerCommand {
  struct Source {
    /// Its index in `words`.
    size_t word;
    std::string path;
    /// What `-x` says of it, if anything.
    std::string language;
  };

  /// With response files expanded. Other launchers, such as ccache, may precede the compiler.
  Words words;
  size_t compilerWord = 0;
  /// A name that tells Clang's driver the compiler's kind, language and target.
  std::string compiler;
  bool isClang = false, links = false;
  /// Clang from version 15 on drops the dots of `__FILE__` under any map of prefixes.
  bool mapsDropDots = false;
  /// The C and C++ files that may be rewritten, and the inputs that are no such files.
  std::vector<Source> sources;
  Words otherInputs;
  /// All that bear on how a source is read.
  Words flags;
  /// The value of `-o`; empty without one.
  std::string output;
  /// Where a rule for Make may be written.
  Words depfiles;
  /// The last optimisation level is -O0 or -Og.
  bool isForDebugging = false;

  bool has(const std::string &flag) const;
  /// The objects or the program that it makes.
  Words products() const;
};

/// By its name.
bool isGccOrClang(const std::string &word);

/// Nothing for a command that must run as it is: one that makes no object or program, probes the
/// compiler, or has a flag under which a copy would not do for a source.
std::optional<CompilerCommand> understand(const Words &words);

} // namespace lw
