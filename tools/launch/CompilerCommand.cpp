#include "tools/launch/CompilerCommand.h"
#include "analyzer/frontend/CompileDatabase.h"
#include "tools/Process.h"
#include "tools/Project.h"

#include <clang/Driver/Options.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/Program.h>
#include <llvm/Support/Regex.h>

#include <filesystem>

namespace lw {
namespace {

using namespace clang::driver::options;
using llvm::StringRef;
namespace fs = std::filesystem;

/// These make no object, measure or show the text itself, or leave out the library that threads
/// need.
bool needsOriginal(StringRef flag) {
  return llvm::is_contained({"-E", "-S", "-M", "-MM", "-MG", "-###", "-I-", "-", "--", "--coverage",
                             "-coverage", "--analyze", "--precompile", "-nostdlib",
                             "-nodefaultlibs", "-nolibc", "-include-pch", "-cc1"},
                            flag) ||
         std::ranges::any_of(
             std::array{"-fsyntax-only", "-fprofile-arcs", "-ftest-coverage", "-fcoverage-mapping",
                        "-finstrument-functions", "-fanalyzer", "-fmodule", "-fpreprocessed",
                        "-fdirectives-only", "-ffreestanding", "-fsplit-stack", "-save-temps",
                        "-traditional", "-emit-", "-MJ", "-print-", "--print-"},
             [&](const char *start) { return flag.starts_with(start); });
}

/// Whether Autoconf, CMake or Meson is trying the compiler out. They read a warning as an answer.
bool isProbe(const std::string &path) {
  std::string real = realPath(path);
  return fs::path(path).stem() == "conftest" ||
         std::ranges::any_of(std::array{"/CMakeFiles/CMakeTmp/", "/CMakeFiles/CMakeScratch/",
                                        "/CompilerId", "CompilerABI.", "/meson-private/"},
                             [&](const char *part) { return StringRef(real).contains(part); });
}

std::optional<Words> withResponseFiles(const Words &words) {
  llvm::BumpPtrAllocator memory;
  llvm::SmallVector<const char *> all;
  for (const std::string &word : words)
    all.push_back(word.c_str());
  if (llvm::errorToBool(llvm::cl::ExpansionContext(memory, llvm::cl::TokenizeGNUCommandLine)
                            .expandResponseFiles(all)))
    return std::nullopt;
  return Words(all.begin(), all.end());
}

/// `cc` may be a link to either compiler.
void identifyCompiler(CompilerCommand &command) {
  command.compiler = command.words[command.compilerWord];
  std::string name = fs::path(command.compiler).filename();
  llvm::ErrorOr<std::string> program = llvm::sys::findProgramByName(command.compiler);
  command.isClang = StringRef(name).contains("clang");
  static const llvm::Regex early("(clang|llvm)-([4-9]|1[0-4])([^0-9]|$)");
  std::string real = program ? realPath(*program) : name;
  command.mapsDropDots = StringRef(real).contains("clang") && !early.match(real);
  if (!command.isClang && StringRef(fs::path(real).filename().string()).contains("clang")) {
    command.isClang = true;
    command.compiler = StringRef(name).contains("++") ? "clang++" : "clang";
  } else if (name.starts_with("mpi")) {
    command.compiler = name.starts_with("mpicc") ? "gcc" : "g++";
  }
}

/// Without -MF, compilers and their versions differ in the name when they also link.
Words defaultDepfiles(const CompilerCommand &command) {
  Words names;
  if (!command.output.empty())
    names = {fs::path(command.output).replace_extension(".d"), command.output + ".d"};
  for (const CompilerCommand::Source &source : command.sources)
    for (const std::string &start :
         {std::string(), (command.output.empty() ? "a" : command.output) + "-"})
      names.push_back(start + fs::path(source.path).stem().string() + ".d");
  return names;
}

} // namespace

bool isGccOrClang(const std::string &word) {
  static const llvm::Regex name(
      "^((.*-)?(cc|c[+][+]|gcc|g[+][+]|clang|clang[+][+])|mpi(cc|cxx|c[+][+]))(-[0-9.]+)?$");
  return name.match(fs::path(word).filename().string());
}

bool CompilerCommand::has(const std::string &flag) const {
  return llvm::is_contained(words, flag);
}

Words CompilerCommand::products() const {
  if (!output.empty() || links)
    return {output.empty() ? "a.out" : output};
  Words objects;
  for (const Source &source : sources)
    objects.push_back(fs::path(source.path).stem().string() + ".o");
  return objects;
}

std::optional<CompilerCommand> understand(const Words &given) {
  size_t compiler = llvm::find_if(given, isGccOrClang) - given.begin();
  std::optional<Words> words = withResponseFiles(given);
  // What `env` sets could change the meaning of a file.
  bool isBehindOthers = std::any_of(given.begin(), given.begin() + compiler, [](StringRef word) {
    return word.starts_with("@") || word == "-c" || word.contains("PATH=") || word == "-C";
  });
  if (compiler == given.size() || isBehindOthers || !words)
    return std::nullopt;
  CompilerCommand command{.words = *words, .compilerWord = compiler, .links = true};
  identifyCompiler(command);
  Words own(words->begin() + compiler, words->end());
  llvm::opt::InputArgList parsed = parseFlags(own);
  std::vector<const llvm::opt::Arg *> all(parsed.begin(), parsed.end());
  std::string language;
  for (size_t at = 0; at < all.size(); ++at) {
    const llvm::opt::Arg &flag = *all[at];
    const llvm::opt::Option &option = flag.getOption();
    size_t first = 1 + flag.getIndex(),
           end = at + 1 < all.size() ? 1 + all[at + 1]->getIndex() : own.size();
    if (needsOriginal(own[first]) || (option.matches(OPT_INPUT) && isProbe(own[first])))
      return std::nullopt;
    if (option.matches(OPT_INPUT)) {
      if (language.empty() ? isSourceFile(own[first]) : language == "c" || language == "c++")
        command.sources.push_back({compiler + first, own[first], language});
      else
        command.otherInputs.push_back(own[first]);
    } else if (option.matches(OPT_x)) {
      language = flag.getValue() == StringRef("none") ? "" : flag.getValue();
    } else if (option.matches(OPT_o)) {
      command.output = flag.getValue();
    } else if (option.matches(OPT_c)) {
      command.links = false;
    } else if (option.matches(OPT_MF) ||
               (option.matches(OPT_Wp_COMMA) && flag.getNumValues() == 2 &&
                StringRef(flag.getValue()).starts_with("-M"))) {
      command.depfiles = {flag.getValues().back()};
    } else if (!option.matches(OPT_M_Group) && !option.hasFlag(LinkerInput)) {
      command.flags.insert(command.flags.end(), own.begin() + first, own.begin() + end);
      if (own[first].starts_with("-O"))
        command.isForDebugging = own[first] == "-O0" || own[first] == "-Og";
    }
  }
  // Such a rule would go out with the names of the copies.
  if (command.output == "-" || command.depfiles == Words{"-"} || std::getenv("DEPENDENCIES_OUTPUT"))
    return std::nullopt;
  if (command.depfiles.empty() && parsed.hasArg(OPT_MD, OPT_MMD))
    command.depfiles = defaultDepfiles(command);
  return command;
}

} // namespace lw
