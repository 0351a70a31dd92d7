#include "analyzer/frontend/CompileFlags.h"

#include <clang/Driver/Options.h>
#include <clang/Driver/ToolChain.h>
#include <clang/Driver/Types.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/TargetParser/Host.h>

#include <algorithm>
#include <mutex>
#include <span>

using namespace clang;
using namespace clang::driver::options;

namespace lw {
namespace {

using llvm::opt::Arg;
using Words = std::vector<std::string>;

/// Whether the flag may have a value that only GCC takes, so that it must be dropped. These do not
/// change what the code means, or else `unfollowedIn` deals with them.
bool takesGccValues(StringRef flag) {
  return std::ranges::any_of(std::array{"-flto",
                                        "-fsanitize",
                                        "-fno-sanitize",
                                        "-mtune=",
                                        "-fprofile",
                                        "-fplugin",
                                        "-fdiagnostics",
                                        "-fcf-protection",
                                        "-fopt-info",
                                        "-fdump-",
                                        "-mfpmath=",
                                        "-specs",
                                        "-fpermissive",
                                        "-fveclib",
                                        "-ftree-",
                                        "-fzero-call-used-regs",
                                        "-gz",
                                        "-Wa,",
                                        "-fexec-charset=",
                                        "-finput-charset=",
                                        "-mstack-protector-guard",
                                        "-mtls-dialect="},
                             [&](const char *start) { return flag.starts_with(start); });
}

/// Whether the flag, like `-MD`, would have Clang write over a file of the user's build.
bool writesFile(const Arg &flag) {
  const llvm::opt::Option &option = flag.getOption();
  return option.matches(OPT_M_Group) || option.matches(OPT_MJ) ||
         option.matches(OPT__serialize_diags) ||
         (option.matches(OPT_Wp_COMMA) && flag.getNumValues() > 0 &&
          StringRef(flag.getValue()).starts_with("-M"));
}

bool isForeign(const Arg &flag) {
  return flag.getOption().matches(OPT_UNKNOWN) || flag.getOption().hasFlag(Unsupported);
}

/// The words of a flag: it, and its value if that stands apart.
std::span<const std::string> wordsOf(const Arg &flag, const Words &arguments) {
  size_t at = 1 + flag.getIndex();
  const Arg &written = flag.getAlias() ? *flag.getAlias() : flag;
  bool separate = written.getNumValues() == 1 && at + 1 < arguments.size() &&
                  written.getValue() == arguments[at + 1].c_str();
  return std::span(arguments).subspan(at, 1 + separate);
}

driver::types::ID typeByName(StringRef path) {
  return driver::types::lookupTypeForExtension(llvm::sys::path::extension(path).substr(1));
}

/// What a name such as `aarch64-linux-gnu-g++-12` tells.
driver::ParsedClangName parseName(const std::string &compiler) {
  // Clang recognises a target in the name only if that target is registered.
  static std::once_flag registered;
  std::call_once(registered, llvm::InitializeAllTargetInfos);
  return driver::ToolChain::getTargetAndModeFromProgramName(compiler);
}

llvm::Triple targetOf(const driver::ParsedClangName &name, const llvm::opt::ArgList &flags) {
  std::string own = name.TargetIsValid ? name.TargetPrefix : llvm::sys::getDefaultTargetTriple();
  llvm::Triple target(llvm::Triple::normalize(flags.getLastArgValue(OPT_target, own)));
  const Arg *width = flags.getLastArg(OPT_m16, OPT_m32, OPT_m64, OPT_mx32);
  if (!width)
    return target;
  bool isWide = width->getOption().matches(OPT_m64) || width->getOption().matches(OPT_mx32);
  return isWide ? target.get64BitArchVariant() : target.get32BitArchVariant();
}

/// GCC's defaults, where Clang's differ. The user's flags come after these.
Words gccDefaults(const llvm::Triple &target) {
  // Clang claims to be GCC 4.2, to which glibc gives neither CMPLX nor _Float128. So claim 6.5:
  // from 7 on, glibc expects keywords that Clang lacks. From 4.3 on it expects the two built-ins
  // below.
  Words flags{"-fgnuc-version=6.5", "-D__builtin_va_arg_pack()=0",
              "-D__builtin_va_arg_pack_len()=0", "-fbracket-depth=65000",
              "-fconstexpr-steps=33554432"};
  if ((target.isARM() || target.isThumb()) && target.getOS() == llvm::Triple::UnknownOS)
    flags.emplace_back("-fshort-enums");
  return flags;
}

/// Drops `-include-pch`: the file is of no use to another build of Clang, and may not be made yet.
/// CMake also passes the header's source with `-include`, so nothing is lost.
void dropPrecompiledHeader(Words &words) {
  auto first = std::ranges::search(words, std::array{"-Xclang", "-include-pch", "-Xclang"}).begin();
  if (words.end() - first > 3 && llvm::is_contained(words, "-include"))
    words.erase(first, first + 4);
}

std::string semanticFlagsIn(const Words &arguments) {
  std::string all;
  for (StringRef flag : arguments)
    if ((flag.starts_with("-f") || flag.starts_with("-m") || flag == "-Ofast") &&
        !flag.contains("prefix-map") && !flag.contains("diagnostics") &&
        !flag.starts_with("-fvisibility") && !flag.starts_with_insensitive("-fpi"))
      all.append(flag).append(" ");
  return all;
}

struct Translation {
  Words words;
  /// The flags that Clang does not know.
  Words foreign;
  Unfollowed unfollowed;
};

Translation translate(const CompileCommand &found) {
  const Words &arguments = found.command.CommandLine;
  llvm::opt::InputArgList parsed = parseFlags(arguments);
  driver::ParsedClangName name = parseName(arguments.front());
  llvm::Triple target = targetOf(name, parsed);
  Translation result{.words = {arguments.front()}, .unfollowed = unfollowedIn(arguments, target)};
  Words &words = result.words;
  if (name.DriverMode)
    words.emplace_back(name.DriverMode);
  if (name.TargetIsValid)
    words.push_back("--target=" + name.TargetPrefix);
  // Flags after `--` name no compiler, and get the name "clang-tool". They are most likely for GCC.
  if (!StringRef(name.ModeSuffix).starts_with("clang") || arguments.front().ends_with("clang-tool"))
    llvm::append_range(words, gccDefaults(target));
  // Clang ignores this flag of GCC's. Its OpenCL twin sets a language option, which `applySettings`
  // reads.
  if (llvm::is_contained(arguments, "-fsingle-precision-constant"))
    words.insert(words.end(), {"-Xclang", "-cl-single-precision-constant"});
  // On some targets Clang would drop -frounding-math and the pragmas like it.
  words.insert(words.end(), {"-Xclang", "-fexperimental-strict-floating-point"});

  // One command may compile several files.
  auto isSource = [&](const Arg *input) {
    return llvm::sys::path::filename(input->getValue()) ==
           llvm::sys::path::filename(found.command.Filename);
  };
  bool namesSource = llvm::any_of(parsed.filtered(OPT_INPUT), isSource);
  Words afterDashes;
  for (const Arg *flag : parsed) {
    std::span<const std::string> own = wordsOf(*flag, arguments);
    bool isOtherInput = flag->getOption().matches(OPT_INPUT) && namesSource && !isSource(flag);
    // Clang has another name for AArch64's usual ABI.
    bool isImplied = target.isAArch64() && own[0] == "-mabi=lp64";
    if (flag->getOption().matches(OPT__DASH_DASH))
      afterDashes.assign(arguments.begin() + 1 + flag->getIndex(), arguments.end());
    else if (isForeign(*flag))
      result.foreign.push_back(own[0]);
    else if (!isOtherInput && !isImplied && !takesGccValues(own[0]) && !writesFile(*flag))
      llvm::append_range(words, own);
  }
  dropPrecompiledHeader(words);
  // Warnings are the business of the user's compiler. So are those that Clang alone makes errors
  // of, such as implicit declarations, which -w leaves.
  words.insert(words.end(), {"-w", "-Wno-everything"});
  llvm::append_range(words, afterDashes);
  return result;
}

} // namespace

std::string textOf(const ParseRequest &request) {
  if (request.text)
    return *request.text;
  auto contents = loggedDisk(request.inputs)->getBufferForFile(request.path);
  if (!contents)
    throw UsageError("cannot read '" + request.path + "': " + contents.getError().message());
  return (*contents)->getBuffer().str();
}

ClangCommand commandFor(const ParseRequest &request, std::string &messages) {
  CompileCommand found = findCommand(request);
  Words &arguments = found.command.CommandLine;
  if (typeByName(request.path) == driver::types::TY_INVALID && !parseFlags(arguments).hasArg(OPT_x))
    throw UsageError("the name '" + request.path +
                     "' does not tell its language; add '-- -x c', 'c++' or 'cl'");
  Translation translation = translate(found);
  for (const std::string &flag : translation.foreign) {
    static std::mutex lock;
    static std::set<std::string> reported;
    if (std::lock_guard held(lock); reported.insert(flag).second)
      messages += "loopwright: warning: ignoring '" + flag + "', which Clang does not know\n";
  }
  std::string semanticFlags = semanticFlagsIn(arguments);
  arguments = translation.words;
  // Clang looks for its own headers beside the running binary unless told otherwise.
  arguments.insert(std::ranges::find(arguments, "--"), "-resource-dir=" LOOPWRIGHT_RESOURCE_DIR);
  if (!request.lastIncludePath.empty())
    arguments.insert(std::ranges::find(arguments, "--"), "-idirafter" + request.lastIncludePath);
  ClangCommand command(found, translation.unfollowed);
  command.semanticFlags = semanticFlags;
  return command;
}

BuildSettings buildSettingsFor(const ParseRequest &request, ForCompiler compiler) {
  CompileCommand found = findCommand(request);
  Words arguments =
      compiler == ForCompiler::Clang ? translate(found).words : found.command.CommandLine;
  BuildSettings settings{.compiler = request.flags || found.isGuess ? "" : arguments.front(),
                         .directory = found.command.Directory,
                         .absolutePath = found.absolutePath,
                         .isCxx = driver::types::isCXX(typeByName(request.path))};
  settings.isCxx |= StringRef(llvm::sys::path::filename(settings.compiler)).contains("++");
  llvm::opt::InputArgList parsed = parseFlags(arguments);
  for (const Arg *flag : parsed) {
    const llvm::opt::Option &option = flag->getOption();
    if (option.matches(OPT_x))
      settings.isCxx = StringRef(flag->getValue()).starts_with("c++");
    bool isOwn = std::ranges::any_of(
        std::array{OPT_INPUT, OPT__DASH_DASH, OPT_o, OPT_x, OPT_driver_mode, OPT_Action_Group},
        [&](ID kind) { return option.matches(kind); });
    if (!isOwn && !writesFile(*flag))
      llvm::append_range(settings.flags, wordsOf(*flag, arguments));
  }
  return settings;
}

} // namespace lw
