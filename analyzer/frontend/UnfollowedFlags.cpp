#include "analyzer/frontend/UnfollowedFlags.h"

#include <clang/Driver/ToolChain.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Regex.h>

#include <array>

namespace lw {
namespace {

using llvm::StringRef;
using Words = std::vector<std::string>;

/// Two regular expressions. `flags` matches all flags for one setting, of which the last counts.
/// `harmless` matches those that leave the setting as Clang has it.
struct Setting {
  const char *flags, *harmless;
};

constexpr std::array Settings{
    // The order of evaluation, and what is defined.
    Setting{"-f(no-)?non-call-exceptions", "-fno-.*"},
    Setting{"-f(no-)?strong-eval-order(=.*)?", "-fno-.*|.*=none"},
    Setting{"-f(no-)?wrapv-pointer", "-fno-.*"},
    // The values of characters.
    Setting{"-fexec-charset=.*", ".*=utf-?8"},
    Setting{"-finput-charset=.*", ".*=utf-?8"},
    Setting{"-fwide-exec-charset=.*", ".*=utf-?32(le)?"},
    // The sizes and layout of types.
    Setting{"-f(no-)?(un)?signed-bitfields", "-fsigned-.*|-fno-unsigned-.*"},
    Setting{"-fsso-struct=.*", ".*=native"},
    Setting{"-mstructure-size-boundary=.*", ".*=8"},
    Setting{"-mfp16-format=.*", ".*=(ieee|none)"},
    Setting{"-m(no-)?(short|(int|long)(8|16|32|64)|align-int|long-double=.*)", "-mno-.*"},
};

bool matches(StringRef word, const std::string &pattern) {
  return llvm::Regex("^(" + pattern + ")$", llvm::Regex::IgnoreCase).match(word);
}

/// Empty if no word matches.
std::string lastMatch(const Words &words, const std::string &pattern) {
  llvm::Regex whole("^(" + pattern + ")$");
  for (const std::string &word : llvm::reverse(words))
    if (whole.match(word))
      return word;
  return "";
}

/// The flag that moves the setting from what Clang has; empty if there is none.
std::string flagThatChanges(const Words &words, Setting setting) {
  std::string flag = lastMatch(words, setting.flags);
  return matches(flag, setting.harmless) ? "" : flag;
}

/// GCC takes the x87 unit by default in 32-bit code, even where the processor has SSE.
bool computesInX87(const Words &words, const llvm::Triple &target) {
  std::string unit = lastMatch(words, "-mfpmath=.*");
  std::string sse = lastMatch(words, "-m(no-sse2?|sse[234].*|ssse3|avx.*|arch=(native|x86-64.*))");
  if (target.getArch() == llvm::Triple::x86)
    return unit != "-mfpmath=sse" || sse.empty() || sse.starts_with("-mno-");
  return target.isX86() && ((!unit.empty() && unit != "-mfpmath=sse") || sse.starts_with("-mno-"));
}

/// Such as `sh4-linux-gnu-gcc`, where `musl-gcc` names no target at all.
bool namesUnknownTarget(const std::string &compiler) {
  return matches(compiler, ".*-(linux|elf|eabi|none|unknown|w64)[^-]*-.*") &&
         !clang::driver::ToolChain::getTargetAndModeFromProgramName(compiler).TargetIsValid;
}

} // namespace

Unfollowed unfollowedIn(const Words &words, const llvm::Triple &target) {
  Unfollowed found;
  auto cannotFollow = [](const std::string &flag) {
    return flag.empty() ? ""
                        : flag + " changes what the code means in a way that Clang cannot read";
  };
  if (std::string compiler = llvm::sys::path::filename(words.front()).str();
      namesUnknownTarget(compiler))
    found.inAllCode = "Clang does not know the target of '" + compiler + "'";
  for (Setting setting : Settings)
    if (found.inAllCode.empty())
      found.inAllCode = cannotFollow(flagThatChanges(words, setting));
  found.inFloatingPoint =
      cannotFollow(flagThatChanges(words, {"-f(no-)?signaling-nans", "-fno-.*"}));
  if (target.getArch() == llvm::Triple::x86 && found.inAllCode.empty())
    found.inAllCode = cannotFollow(flagThatChanges(words, {"-m(96|128)bit-long-double", "-m96.*"}));
  if (computesInX87(words, target))
    found.inFloatingPoint = "the x87 unit rounds wherever the compiler stores a value, which a "
                            "rewrite would move; -msse2 -mfpmath=sse avoids that";
  return found;
}

} // namespace lw
