// Delivers a command's result.
#pragma once

#include "ir/Tree.h"

namespace lw {

/// Replaces the file at `path` atomically, keeping its permissions and any symbolic link to it.
/// "-" is standard output. Throws UsageError, having changed nothing, if it cannot.
void writeOutput(const std::string &path, const std::string &text);

/// Quoted, where a shell would not take it as it is.
std::string shellWord(const std::string &word);

/// The words of a `transform` command before and after its steps, quoted for a shell.
struct CommandFrame {
  std::string before, after;
};

/// A unified diff from the file's text to `rewritten`, which `patch` applies.
std::string unifiedDiff(const SourceFile &file, const std::string &rewritten);

/// Says to Make or Ninja that `target` is made from `inputs`.
std::string makeRule(const std::string &target, const std::set<std::string> &inputs);

/// Has Graphviz lay out a graph in its language, as SVG.
std::string layOut(const std::string &graph);

} // namespace lw
