#include "tools/launch/Linking.h"
#include "tools/Installation.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>

namespace lw {
namespace {

/// The objects and archives of the command, also those that `-L` and `-l` name.
Words staticInputsOf(const CompilerCommand &command) {
  Words paths = command.otherInputs;
  for (llvm::StringRef folder : command.words)
    if (folder.consume_front("-L"))
      for (llvm::StringRef library : command.words)
        if (library.consume_front("-l"))
          paths.push_back((folder + "/lib" + library + ".a").str());
  std::erase_if(paths, [](llvm::StringRef path) {
    return path.contains(".so") || !llvm::sys::fs::is_regular_file(path);
  });
  return paths;
}

} // namespace

Words flagsToLink(const LaunchRequest &request, const CompilerCommand &command, bool hasCopies) {
  // The last link of the object will see to it.
  if (command.has("-r"))
    return {};
  bool usesPool = hasCopies, usesTeam = false, hasCallees = hasCopies;
  bool usesRuntime = hasCopies && request.rewrite.command == RewriteRequest::Offload;
  for (const std::string &path : staticInputsOf(command))
    if (auto contents = llvm::MemoryBuffer::getFile(path, false, false)) {
      llvm::StringRef symbols = (*contents)->getBuffer();
      usesPool |= symbols.contains("lw_pool");
      hasCallees |= symbols.contains("lw_body_");
      usesTeam |= symbols.contains("lw_watch_forks");
      usesRuntime |= symbols.contains("lw_region_begin");
    }
  Words flags = usesRuntime ? runtimeLinkFlags() : usesPool ? Words{"-lpthread"} : Words();
  // A callee's math calls are now its caller's too.
  if (hasCallees)
    append(flags, {"-Wl,--push-state,--as-needed", "-lm", "-Wl,--pop-state"});
  // The flag itself would switch on the pragmas of the command's sources.
  if (usesTeam && std::ranges::none_of(command.words, [](const std::string &word) {
        return word == "-fopenmp" || word.starts_with("-fopenmp=");
      }))
    flags.emplace_back(command.sources.empty() ? "-fopenmp" : "-lgomp");
  return flags;
}

} // namespace lw
