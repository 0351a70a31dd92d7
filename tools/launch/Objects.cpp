#include "tools/launch/Objects.h"
#include "tools/Files.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Program.h>

namespace lw {
namespace {

using llvm::StringRef;

bool isSelfContained(StringRef flag) {
  auto startsWithOne = [&](std::initializer_list<const char *> starts) {
    return std::ranges::any_of(starts, [&](const char *start) { return flag.starts_with(start); });
  };
  // A value that stands apart belongs to the flag before it.
  return !flag.starts_with("-") ||
         (startsWithOne({"-D",        "-U",       "-I",        "-i",        "-O",      "-W",
                         "-w",        "-g",       "-m",        "-f",        "-L",      "-std=",
                         "-pedantic", "-pthread", "-pipe",     "-ansi",     "-shared", "-static",
                         "-pie",      "-no-pie",  "-rdynamic", "--sysroot", "--target"}) &&
          !startsWithOne({"-Wa,", "-Wp,", "-gsplit", "-gen", "-mllvm", "-include-pch", "-ivfs"}) &&
          !(flag.starts_with("-f") &&
            std::ranges::any_of(std::array{"profile", "dump", "info", "plugin", "usage", "trace",
                                           "save", "record", "list", "file=", "format", "report",
                                           "coverage", "branch-prob", "embed", "index"},
                                [&](const char *word) { return flag.contains(word); })));
}

} // namespace

bool canKeepObjects(const CompilerCommand &command) {
  llvm::ErrorOr<std::string> program = llvm::sys::findProgramByName(command.words.front());
  // A script may run another compiler tomorrow, and ccache may stand in under a compiler's name.
  return command.compilerWord == 0 && std::ranges::all_of(command.flags, isSelfContained) &&
         program && isGccOrClang(realPath(*program)) && !command.words.front().starts_with("mpi") &&
         !readFile(*program).starts_with("#!");
}

int compileOrReuse(const Cache &cache, const Compilation &compilation, std::string &errors) {
  Ended text = execute({compilation.preprocess});
  if (!text.succeeded() || StringRef(text.output).contains("incbin") ||
      StringRef(text.output).contains(".include"))
    return runInPlace(compilation.words, &errors);
  Words parts = compilation.preprocess;
  append(parts, {compilation.key, text.output,
                 versionOf(*llvm::sys::findProgramByName(compilation.words.front()))});
  for (const char *name : {"LANG", "LC_ALL", "LC_MESSAGES", "COMPILER_PATH", "GCC_EXEC_PREFIX"})
    parts.emplace_back(std::getenv(name) ? std::getenv(name) : "");
  std::string key = digestOf(parts);

  if (std::optional<Words> kept = cache.load(key)) {
    try {
      for (auto [path, contents] : llvm::zip(compilation.products, llvm::drop_begin(*kept)))
        writeOutput(path, contents);
      errors = kept->front();
      return 0;
    } catch (const UsageError &) { // NOLINT(bugprone-empty-catch): the compiler will say why.
    }
  }
  int status = runInPlace(compilation.words, &errors);
  if (status != 0 || !std::ranges::all_of(compilation.products, [](const std::string &path) {
        return llvm::sys::fs::is_regular_file(path);
      }))
    return status;
  Words made{errors};
  for (const std::string &path : compilation.products)
    made.push_back(readFile(path));
  cache.store(key, made);
  return 0;
}

} // namespace lw
