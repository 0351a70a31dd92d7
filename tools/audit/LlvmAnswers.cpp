#include "tools/audit/LlvmAnswers.h"
#include "ir/ExprPrinter.h"
#include "tools/Process.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

namespace lw::audit {
namespace {

using llvm::StringRef;

constexpr unsigned ToolSeconds = 300;

/// The digits after `key`, or 0.
unsigned numberAfter(StringRef text, StringRef key) {
  unsigned number = 0;
  StringRef rest = text.split(key).second;
  return rest.consumeInteger(10, number) ? 0 : number;
}

/// The numbered metadata of a module's text, which must outlive it.
class DebugInfo {
public:
  DebugInfo(StringRef module, StringRef mainFile) {
    for (StringRef line : llvm::split(module, '\n'))
      if (line.size() > 1 && line[0] == '!' && llvm::isDigit(line[1]))
        nodes[numberAfter(line, "!")] = line;
    llvm::raw_string_ostream out(fileName);
    llvm::printEscapedString(llvm::sys::path::filename(mainFile), out);
  }

  /// Nothing unless it loads or stores a number.
  std::optional<Instruction> instruction(StringRef text) {
    bool stores = text.trim().starts_with("store ");
    StringRef type = text.split(stores ? "store " : "= load ").second;
    if (type.empty() || type.starts_with("ptr"))
      return std::nullopt;
    StringRef place = nodes[numberAfter(text, "!dbg !")];
    StringRef file = nodes[numberAfter(nodes[numberAfter(place, "scope: !")], "file: !")];
    StringRef name = llvm::sys::path::filename(file.split("filename: \"").second.split('"').first);
    if (name != fileName || place.contains("inlinedAt"))
      return Instruction{stores};
    return Instruction{stores, numberAfter(place, "line: "), numberAfter(place, "column: ")};
  }

private:
  std::map<unsigned, StringRef> nodes;
  std::string fileName;
};

/// `p` marks an iteration that could be peeled, `S` a loop that no subscript follows, and `|<` a
/// dependence that may lie within one iteration, which the levels tell already.
void readLevels(Answer &answer) {
  StringRef text = answer.text, list = text.split('[').second.rsplit(']').first.split('|').first;
  if (!text.contains('[')) {
    answer.form = text.starts_with("none") ? Answer::Independent : Answer::Anything;
    return;
  }
  for (StringRef entry : llvm::split(list, ' ')) {
    entry = entry.trim('p');
    if (int64_t distance = 0; !entry.getAsInteger(10, distance))
      answer.levels.push_back(Level::at(distance));
    else if (entry == "=")
      answer.levels.push_back(Level::at(0));
    else if (entry == "*" || entry == "S")
      answer.levels.emplace_back();
    else if (entry.find_first_not_of("<=>") != StringRef::npos)
      answer.form = Answer::Symbolic;
    else if (!entry.empty())
      answer.levels.push_back({entry.contains('<'), entry.contains('='), entry.contains('>')});
  }
}

Ended runTool(const std::string &line, const std::vector<std::string> &words,
              const std::string &directory = "") {
  Command command = shellCommand(line, words, ToolSeconds);
  command.directory = directory;
  Ended ended = execute(command);
  if (!ended.succeeded())
    throw UsageError("'" + line + "' " + ended.summary + "\n" +
                     StringRef(ended.errors).trim().str());
  return ended;
}

} // namespace

std::string toString(const std::vector<Level> &levels) {
  std::vector<std::string> entries;
  for (const Level &level : levels)
    entries.push_back(level.distance ? std::to_string(*level.distance)
                      : level == Level()
                          ? "*"
                          : std::string(level.positive, '<') + std::string(level.zero, '=') +
                                std::string(level.negative, '>'));
  return "[" + joined(entries, " ") + "]";
}

std::vector<Answer> askLlvm(const LlvmTools &tools, const ParseRequest &source) {
  Scratch scratch;
  std::string raw = scratch.path("raw.ll"), prepared = scratch.path("prepared.ll");
  BuildSettings build = buildSettingsFor(source, ForCompiler::Clang);
  // -O1 gives types to the alias analysis, and leaves functions open to `opt`.
  build.flags.insert(build.flags.end(),
                     {"-w", "-O1", "-Xclang", "-disable-llvm-passes", "-gline-tables-only",
                      "-gcolumn-info", "-fno-openmp", "-femit-all-decls", "-S", "-emit-llvm", "-x",
                      build.isCxx ? "c++" : "c", build.absolutePath, "-o", raw});
  runTool(tools.clang, build.flags, build.directory);
  runTool(tools.opt, {"-passes=" + tools.passes, "-S", raw, "-o", prepared});
  std::string printed =
      runTool(tools.opt, {"-passes=print<da>", "-disable-output", prepared}).errors;
  std::string module = readFile(prepared);

  DebugInfo debugInfo(module, source.path);
  std::vector<Answer> answers;
  StringRef pair;
  for (StringRef line : llvm::split(printed, '\n')) {
    if (line.consume_front("Src:"))
      pair = line;
    if (!line.consume_front("  da analyze - "))
      continue;
    auto first = debugInfo.instruction(pair.split("--> Dst:").first);
    auto second = debugInfo.instruction(pair.split("--> Dst:").second);
    if (!first || !second || !(first->stores || second->stores))
      continue;
    // What follows tells where a loop could be split.
    if (line.starts_with("split level"))
      continue;
    readLevels(answers.emplace_back(Answer{*first, *second, line.rtrim("!").str()}));
  }
  return answers;
}

} // namespace lw::audit
