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

/// The type that the instruction loads or stores, and what follows; empty for any other.
StringRef accessIn(StringRef instruction) {
  instruction = instruction.trim();
  return instruction.consume_front("store ") ? instruction : instruction.split(" = load ").second;
}

/// The text of a module, which must outlive it.
class Module {
public:
  Module(StringRef text, StringRef mainFile) {
    StringRef function;
    for (StringRef line : llvm::split(text, '\n'))
      if (line.size() > 1 && line[0] == '!' && llvm::isDigit(line[1]))
        nodes[numberAfter(line, "!")] = line;
      else if (line.starts_with("define "))
        function = line.split('@').second.split('(').first.trim('"');
      else if (line.starts_with("  ") && !accessIn(line).empty())
        accesses[function].push_back(line);
    llvm::raw_string_ostream out(fileName);
    llvm::printEscapedString(llvm::sys::path::filename(mainFile), out);
  }

  /// Nothing for a load or store of a pointer.
  std::optional<Instruction> describe(StringRef access) {
    if (accessIn(access).starts_with("ptr"))
      return std::nullopt;
    bool stores = access.trim().starts_with("store ");
    StringRef place = nodes[numberAfter(access, "!dbg !")];
    StringRef file = nodes[numberAfter(nodes[numberAfter(place, "scope: !")], "file: !")];
    StringRef name = llvm::sys::path::filename(file.split("filename: \"").second.split('"').first);
    if (!access.contains("!dbg") || name != fileName || place.contains("inlinedAt"))
      return Instruction{stores};
    return Instruction{stores, numberAfter(place, "line: "), numberAfter(place, "column: ")};
  }

  /// Each function's loads and stores, in order.
  std::map<StringRef, std::vector<StringRef>> accesses;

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

/// The printer numbers metadata afresh for each instruction, so its `!dbg` cannot be looked up. But
/// it takes the pairs in order: the first with itself and each later one, then the second.
std::vector<Answer> readAnswers(StringRef printed, StringRef moduleText, StringRef mainFile) {
  Module module(moduleText, mainFile);
  std::vector<Answer> answers;
  llvm::ArrayRef<StringRef> accesses;
  size_t first = 0, second = 0;
  bool isPending = false;
  auto isSame = [](StringRef a, StringRef b) {
    return a.split(", !").first.trim() == b.split(", !").first.trim();
  };
  for (StringRef line : llvm::split(printed, '\n')) {
    if (line.contains("Analysis' for function '")) {
      accesses = module.accesses[line.split("function '").second.rsplit('\'').first];
      first = second = 0;
    } else if (line.consume_front("Src:")) {
      auto [source, sink] = line.split("--> Dst:");
      isPending = !accessIn(source).empty() && !accessIn(sink).empty();
      if (isPending && !(second < accesses.size() && isSame(source, accesses[first]) &&
                         isSame(sink, accesses[second])))
        throw UsageError("this opt prints its dependences in a form that is not LLVM 19's");
    } else if (line.consume_front("  da analyze - ") && std::exchange(isPending, false)) {
      auto source = module.describe(accesses[first]), sink = module.describe(accesses[second]);
      if (source && sink && (source->stores || sink->stores))
        readLevels(answers.emplace_back(Answer{*source, *sink, line.rtrim("!").str()}));
      if (++second == accesses.size())
        second = ++first;
    }
  }
  return answers;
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
  // -O1 emits type-based alias information, and leaves out the `optnone` that would stop `opt`.
  build.flags.insert(build.flags.end(),
                     {"-w", "-O1", "-Xclang", "-disable-llvm-passes", "-gline-tables-only",
                      "-gcolumn-info", "-fno-openmp", "-femit-all-decls", "-S", "-emit-llvm", "-x",
                      build.isCxx ? "c++" : "c", build.absolutePath, "-o", raw});
  runTool(tools.clang, build.flags, build.directory);
  runTool(tools.opt, {"-passes=" + tools.passes, "-S", raw, "-o", prepared});
  std::string printed =
      runTool(tools.opt, {"-passes=print<da>", "-disable-output", prepared}).errors;
  return readAnswers(printed, readFile(prepared), source.path);
}

} // namespace lw::audit
