#include "tools/Output.h"
#include "tools/Process.h"

#include <clang/Basic/MakeSupport.h>
#include <llvm/ADT/SmallString.h>
#include <llvm/Support/Error.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/raw_ostream.h>

#include <algorithm>
#include <cstring>

namespace lw {

namespace fs = llvm::sys::fs;

void writeOutput(const std::string &path, const std::string &text) {
  auto failure = [&](const std::string &why) {
    return UsageError("cannot write '" + path + "': " + why);
  };
  llvm::SmallString<256> target(path);
  fs::file_status old;
  bool exists = path != "-" && !fs::status(path, old);
  if (path == "-" || (exists && !fs::is_regular_file(old))) {
    std::error_code problem;
    llvm::raw_fd_ostream out(path, problem);
    if (!problem) {
      (out << text).flush();
      problem = out.error();
      out.clear_error();
    }
    if (problem)
      throw failure(problem.message());
    return;
  }
  if (std::error_code problem = exists ? fs::real_path(path, target) : std::error_code())
    throw failure(problem.message());
  llvm::Error problem = llvm::writeToOutput(target, [&](llvm::raw_ostream &out) {
    auto &stream = static_cast<llvm::raw_fd_ostream &>(out);
    (stream << text).flush();
    std::error_code code = stream.error();
    stream.clear_error();
    return llvm::errorCodeToError(code);
  });
  if (problem)
    throw failure(llvm::errorToErrorCode(std::move(problem)).message());
  if (exists && fs::setPermissions(target, old.permissions()))
    llvm::errs() << "loopwright: warning: '" << path << "' lost its permissions\n";
}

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
  return filter({"diff", "-u", "--label", file.path, "--label", file.path, "--", file.path},
                rewritten, "--diff", 1);
}

std::string makeRule(const std::string &target, const std::set<std::string> &inputs) {
  auto escaped = [](const std::string &path) {
    llvm::SmallString<256> text;
    clang::quoteMakeTarget(path, text);
    return text.str().str();
  };
  std::string rule = escaped(target) + ":";
  for (const std::string &input : inputs)
    rule += " \\\n  " + escaped(input);
  return rule + "\n";
}

std::string layOut(const std::string &graph) {
  return filter({"dot", "-Tsvg"}, graph, "a picture, which Graphviz draws,", 0);
}

} // namespace lw
