#include "tools/Output.h"
#include "tools/Process.h"

#include <clang/Basic/MakeSupport.h>
#include <llvm/ADT/SmallString.h>
#include <llvm/Support/Program.h>

#include <algorithm>
#include <cstring>

namespace lw {

namespace {

/// Runs the command with a file of `input` as its last argument, and returns what it prints.
std::string filter(std::vector<std::string> command, const std::string &input,
                   const std::string &option, int worstStatus) {
  std::string name = "'" + command.front() + "'";
  Scratch scratch;
  command.push_back(scratch.write("input", input));
  Ended ended = execute({command});
  if (ended.how == Ended::NotStarted)
    throw UsageError(option + " needs the " + name + " program");
  if (ended.how != Ended::Exited || ended.status > worstStatus)
    throw UsageError(name + " failed\n" + ended.errors);
  return ended.output;
}

} // namespace

std::string shellWord(const std::string &word) {
  auto plain = [](unsigned char c) { return std::isalnum(c) || std::strchr("/._+-=", c); };
  if (!word.empty() && std::ranges::all_of(word, plain))
    return word;
  std::string quoted = "'";
  for (char c : word)
    quoted += c == '\'' ? "'\\''" : std::string(1, c);
  return quoted + "'";
}

std::string unifiedDiff(const SourceFile &file, const std::string &rewritten) {
  // The file may have changed since it was read.
  Scratch scratch;
  return filter(
      {"diff", "-u", "--label", file.path, "--label", file.path, scratch.write("old", file.text)},
      rewritten, "--diff", 1);
}

std::string makeWord(const std::string &path) {
  llvm::SmallString<256> text;
  clang::quoteMakeTarget(path, text);
  return text.str().str();
}

std::string makeRule(const std::string &target, const std::set<std::string> &inputs) {
  std::string rule = makeWord(target) + ":";
  for (const std::string &input : inputs)
    rule += " \\\n  " + makeWord(input);
  return rule + "\n";
}

bool hasGraphviz() {
  return bool(llvm::sys::findProgramByName("dot"));
}

std::string layOut(const std::string &graph) {
  return filter({"dot", "-Tsvg"}, graph, "a picture, which Graphviz draws,", 0);
}

} // namespace lw
