// The forms that a command's result takes.
#pragma once

#include "ir/Tree.h"
#include "tools/Files.h"

namespace lw {

/// Quoted, where a shell would not take it as it is.
std::string shellWord(const std::string &word);

/// The words of a `transform` command before and after its steps, quoted for a shell.
struct CommandFrame {
  std::string before, after;
};

/// A unified diff from the file's text to `rewritten`, which `patch` applies.
std::string unifiedDiff(const SourceFile &file, const std::string &rewritten);

/// A path as Make and Ninja read it in a rule.
std::string makeWord(const std::string &path);
/// Says to Make or Ninja that `target` is made from `inputs`.
std::string makeRule(const std::string &target, const std::set<std::string> &inputs);

bool hasGraphviz();
/// Has Graphviz lay out a graph in its language, as SVG.
std::string layOut(const std::string &graph);

} // namespace lw
