#include "analyzer/frontend/CompileFlags.h"

#include <clang/Driver/Options.h>
#include <clang/Driver/Types.h>
#include <clang/Tooling/Tooling.h>
#include <llvm/Option/ArgList.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>

#include <algorithm>
#include <mutex>
#include <span>

using namespace clang;

namespace lw {
namespace {

using tooling::CompilationDatabase;

std::unique_ptr<CompilationDatabase> databaseIn(const std::string &directory) {
  std::string problem;
  auto database = CompilationDatabase::loadFromDirectory(directory, problem);
  if (!database)
    throw UsageError("no usable compile_commands.json in '" + directory + "'");
  return database;
}

/// A file that is built several ways is read once, the first way.
CompileCommand findCommand(const ParseRequest &request) {
  CompileCommand found;
  const std::string &absolutePath = found.absolutePath = tooling::getAbsolutePath(request.path);
  std::unique_ptr<CompilationDatabase> database;
  std::string problem;
  if (!request.flags)
    database = request.databaseDirectory.empty()
                   ? CompilationDatabase::autoDetectFromSource(absolutePath, problem)
                   : databaseIn(request.databaseDirectory);
  if (!database || database->getCompileCommands(absolutePath).empty()) {
    found.isGuess = !request.flags;
    database = std::make_unique<tooling::FixedCompilationDatabase>(
        ".", request.flags.value_or(std::vector<std::string>()));
  }
  found.command = database->getCompileCommands(absolutePath).front();
  return found;
}

/// Both compilers have these, with values that only GCC takes. None changes what the code means.
bool onlyShapesOutput(StringRef flag) {
  return std::ranges::any_of(
      std::array{"-flto", "-fsanitize", "-fno-sanitize", "-mtune=", "-fprofile", "-fplugin",
                 "-fdiagnostics", "-fcf-protection", "-fopt-info", "-fdump-", "-mfpmath=", "-specs",
                 "-fpermissive", "-fveclib", "-ftree-", "-fzero-call-used-regs", "-gz", "-Wa,"},
      [&](const char *start) { return flag.starts_with(start); });
}

/// It points into `arguments`, of which the first is the compiler.
llvm::opt::InputArgList parseFlags(const std::vector<std::string> &arguments) {
  std::vector<const char *> words;
  for (const std::string &argument : llvm::drop_begin(arguments))
    words.push_back(argument.c_str());
  unsigned missingAt = 0, missingCount = 0;
  return driver::getDriverOptTable().ParseArgs(words, missingAt, missingCount,
                                               llvm::opt::Visibility(driver::options::ClangOption));
}

/// The words of a flag: it, and its value if that stands apart.
std::span<const std::string> wordsOf(const llvm::opt::Arg &flag,
                                     const std::vector<std::string> &arguments) {
  size_t at = 1 + flag.getIndex();
  bool separate = flag.getNumValues() == 1 && at + 1 < arguments.size() &&
                  flag.getValue() == arguments[at + 1].c_str();
  return std::span(arguments).subspan(at, 1 + separate);
}

bool isForeign(const llvm::opt::Arg &flag) {
  return flag.getOption().matches(driver::options::OPT_UNKNOWN) ||
         flag.getOption().hasFlag(driver::options::Unsupported);
}

driver::types::ID typeByName(StringRef path) {
  return driver::types::lookupTypeForExtension(llvm::sys::path::extension(path).substr(1));
}

} // namespace

std::string textOf(const ParseRequest &request) {
  if (request.text)
    return *request.text;
  auto contents = llvm::MemoryBuffer::getFile(request.path);
  if (!contents)
    throw UsageError("cannot read '" + request.path + "': " + contents.getError().message());
  return (*contents)->getBuffer().str();
}

CompileCommand commandFor(const ParseRequest &request, std::string &messages) {
  CompileCommand found = findCommand(request);
  std::vector<std::string> &arguments = found.command.CommandLine;
  llvm::opt::InputArgList parsed = parseFlags(arguments);
  if (typeByName(request.path) == driver::types::TY_INVALID &&
      !parsed.hasArg(driver::options::OPT_x))
    throw UsageError("the name '" + request.path +
                     "' does not tell its language; add '-- -x c', 'c++' or 'cl'");
  std::vector<std::string> kept = arguments;
  for (const llvm::opt::Arg *flag : llvm::reverse(parsed)) {
    const std::string &word = arguments[1 + flag->getIndex()];
    bool foreign = isForeign(*flag);
    if (!foreign && !onlyShapesOutput(word))
      continue;
    static std::mutex lock;
    static std::set<std::string> reported;
    if (std::lock_guard held(lock); foreign && reported.insert(word).second)
      messages += "loopwright: warning: ignoring '" + word + "', which Clang does not know\n";
    auto first = kept.begin() + 1 + flag->getIndex();
    kept.erase(first, first + wordsOf(*flag, arguments).size());
  }
  // Clang ignores this flag of GCC's. Its flag for OpenCL leaves a mark in the language options.
  if (std::ranges::count(kept, "-fsingle-precision-constant"))
    kept.insert(kept.begin() + 1, {"-Xclang", "-cl-single-precision-constant"});
  // Clang looks for its own headers beside the running binary unless told otherwise. Warnings are
  // the business of the user's compiler.
  kept.insert(std::ranges::find(kept, "--"), {"-resource-dir=" LOOPWRIGHT_RESOURCE_DIR, "-w"});
  arguments = kept;
  return found;
}

BuildSettings buildSettingsFor(const ParseRequest &request, ForCompiler compiler) {
  using namespace driver::options;
  CompileCommand found = findCommand(request);
  const std::vector<std::string> &arguments = found.command.CommandLine;
  BuildSettings settings{.compiler = request.flags || found.isGuess ? "" : arguments.front(),
                         .directory = found.command.Directory,
                         .absolutePath = found.absolutePath,
                         .isCxx = driver::types::isCXX(typeByName(request.path))};
  settings.isCxx |= StringRef(llvm::sys::path::filename(settings.compiler)).contains("++");
  llvm::opt::InputArgList parsed = parseFlags(arguments);
  for (const llvm::opt::Arg *flag : parsed) {
    const llvm::opt::Option &option = flag->getOption();
    std::span<const std::string> words = wordsOf(*flag, arguments);
    if (option.matches(OPT_x))
      settings.isCxx = StringRef(flag->getValue()).starts_with("c++");
    bool isOwn = std::ranges::any_of(std::array{OPT_INPUT, OPT__DASH_DASH, OPT_o, OPT_x,
                                                OPT_driver_mode, OPT_Action_Group, OPT_M_Group},
                                     [&](ID kind) { return option.matches(kind); });
    if (!isOwn &&
        (compiler == ForCompiler::Users || !(isForeign(*flag) || onlyShapesOutput(words[0]))))
      settings.flags.insert(settings.flags.end(), words.begin(), words.end());
  }
  return settings;
}

std::vector<std::string> filesInDatabase(const std::string &directory) {
  std::vector<std::string> files = databaseIn(directory)->getAllFiles();
  std::erase_if(files, [](const std::string &path) {
    return typeByName(path) != driver::types::TY_C && typeByName(path) != driver::types::TY_CXX;
  });
  if (files.empty())
    throw UsageError("the compile_commands.json in '" + directory + "' lists no C or C++ file");
  std::ranges::sort(files);
  return files;
}

} // namespace lw
