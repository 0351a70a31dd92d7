#include "tools/launch/Launch.h"
#include "tools/Files.h"
#include "tools/Installation.h"
#include "tools/launch/Cache.h"
#include "tools/launch/Depfile.h"
#include "tools/launch/Linking.h"
#include "tools/launch/Objects.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/raw_ostream.h>
#include <llvm/TargetParser/Host.h>

namespace lw {
namespace {

using llvm::StringRef;

std::string withoutAll(StringRef text, StringRef part) {
  return llvm::join(llvm::split(text, part), "");
}

/// The folder's name once the user's own maps of prefixes have been applied.
std::string mappedByUser(const CompilerCommand &command, const std::string &folder) {
  for (StringRef flag : llvm::reverse(command.flags))
    if (flag.consume_front("-ffile-prefix-map=") || flag.consume_front("-fdebug-prefix-map="))
      if (auto [from, to] = flag.split('='); StringRef(folder).starts_with(from))
        return to.str() + folder.substr(from.size());
  return folder;
}

class Launcher {
public:
  Launcher(const LaunchRequest &request, const CompilerCommand &command)
      : request(request), command(command), cache(request.survey.step != SurveyStep::Probe),
        words(command.words) {}

  int run() {
    for (const CompilerCommand::Source &source : command.sources)
      if (isWanted(source))
        substitute(source);
    Words plain = request.command;
    if (command.links) {
      append(plain, flagsToLink(request, command, false));
      append(words, flagsToLink(request, command, true));
    }
    if (!originals.empty() && compileCopies())
      return warn(0);
    if (warnings.empty() && cache.isLasting())
      becomeProgram(plain);
    return warn(runInPlace(plain));
  }

private:
  bool isWanted(const CompilerCommand::Source &source) const {
    bool isForced = request.rewrite.always || request.rewrite.command == RewriteRequest::Offload;
    return (isForced || !command.isForDebugging) && llvm::sys::fs::is_regular_file(source.path) &&
           (request.only.empty() || std::ranges::any_of(request.only, [&](const std::string &path) {
              return isSameFile(path, source.path);
            }));
  }

  std::string keyOf(const CompilerCommand::Source &source) const {
    const Target &target = request.rewrite.target;
    Words parts{versionOf(toolPath()),
                llvm::sys::getHostCPUName().str(),
                std::to_string(target.level1Bytes) + " " + std::to_string(target.level2Bytes),
                pathMarker(),
                command.compiler,
                source.path,
                source.language,
                request.profile,
                digestOf(request.options),
                digestOf(command.flags)};
    for (const char *name : {"CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"})
      parts.emplace_back(std::getenv(name) ? std::getenv(name) : "");
    for (const CompilerCommand::Source &other : command.sources)
      parts.push_back(other.path);
    return digestOf(parts);
  }

  void substitute(const CompilerCommand::Source &source) {
    PreparedSource prepared = cache.prepared(keyOf(source), [&](InputLog &inputs) {
      return prepareSource(request, command, source, inputs);
    });
    if (request.showsRemarks)
      llvm::errs() << prepared.remarks;
    if (!prepared.failure.empty())
      giveUp(source.path, prepared.failure);
    if (prepared.copies.empty())
      return;
    try {
      std::string folder = cache.folderWith(prepared.copies) + "/";
      for (const Copy &copy : prepared.copies)
        originals[folder + copy.name] = copy.original;
      words[source.word] = folder + prepared.copies.front().name;
      added.push_back("-ffile-prefix-map=" + folder + "=" +
                      mappedByUser(command, source.path.substr(0, source.path.rfind('/') + 1)));
      append(otherInputs, prepared.otherInputs);
      rewritten.push_back(source);
    } catch (const UsageError &problem) {
      giveUp(source.path, problem.what());
    }
  }

  void giveUp(const std::string &path, const std::string &why) {
    warnings += "loopwright: warning: '" + path + "' was compiled as it is: " + why + "\n";
  }

  /// Where the original fails too, the compiler's own messages say all.
  int warn(int status) const {
    if (status == 0)
      llvm::errs() << warnings;
    return status;
  }

  /// The compiler with its flags, on one copy.
  Words onCopy(const CompilerCommand::Source &source, const Words &action) const {
    Words all{words.front()};
    for (const Words &part : {command.flags, added, action})
      append(all, part);
    if (command.isClang)
      all.emplace_back("-Qunused-arguments");
    all.push_back(words[source.word]);
    return all;
  }

  int compile(std::string &errors) {
    Words whole = words;
    append(whole, added);
    bool isPlain = std::ranges::all_of(command.sources, &std::string::empty,
                                       &CompilerCommand::Source::language);
    bool makesOneObject =
        !command.links && command.sources.size() == 1 && command.otherInputs.empty();
    if (!cache.isLasting() || !isPlain || !canKeepObjects(command) ||
        !(makesOneObject || (command.links && command.depfiles.empty())))
      return runInPlace(whole, &errors);
    if (makesOneObject) {
      Words products = command.products();
      if (!command.depfiles.empty())
        products.push_back(command.depfiles.front());
      return compileOrReuse(cache,
                            {whole, onCopy(rewritten.front(), {"-E"}),
                             digestOf(whole) + keyOf(rewritten.front()), products},
                            errors);
    }
    Scratch objects;
    std::string own;
    for (const CompilerCommand::Source &source : rewritten) {
      std::string &object = whole[source.word] = objects.path(std::to_string(source.word) + ".o");
      int status = compileOrReuse(
          cache,
          {onCopy(source, {"-c", "-o", object}), onCopy(source, {"-E"}), keyOf(source), {object}},
          own);
      errors += own;
      if (status != 0)
        return status;
    }
    if (command.isClang)
      whole.emplace_back("-Qunused-arguments");
    int status = runInPlace(whole, &own);
    errors += own;
    return status;
  }

  bool compileCopies() {
    added.push_back("-ffile-prefix-map=" + pathMarker() + "=");
    if (command.isClang && command.mapsDropDots &&
        std::ranges::none_of(command.flags, [](StringRef flag) {
          return flag.starts_with("-ffile-") || flag.starts_with("-fmacro-prefix-map");
        }))
      added.emplace_back("-fno-file-reproducible");
    if (request.rewrite.command == RewriteRequest::Offload)
      added.push_back("-idirafter" + runtimeIncludePath());
    // Its messages pass through a file.
    if (llvm::errs().has_colors() && std::ranges::none_of(words, [](StringRef word) {
          return word.starts_with("-f") && word.contains("diagnostics") && word.contains("color");
        }))
      added.emplace_back("-fdiagnostics-color=always");
    std::string errors;
    int status = compile(errors);
    errors = withoutAll(errors, pathMarker());
    if (status != 0) {
      auto lines = llvm::split(errors, '\n');
      auto first = llvm::find_if(lines, [](StringRef line) { return line.contains("error"); });
      giveUp(llvm::join(llvm::map_range(rewritten, std::mem_fn(&CompilerCommand::Source::path)),
                        "', '"),
             "its rewrite does not compile" +
                 (first == lines.end() ? "" : " (" + (*first).str() + ")"));
      return false;
    }
    llvm::errs() << errors;
    for (const std::string &path : command.depfiles)
      if (llvm::sys::fs::is_regular_file(path)) {
        std::string rules = readFile(path),
                    mended = withOriginalNames(rules, originals, otherInputs);
        if (mended != rules)
          writeOutput(path, mended);
      }
    return true;
  }

  const LaunchRequest &request;
  const CompilerCommand &command;
  Cache cache;
  /// The command with the copies in it.
  Words words;
  /// As for withOriginalNames.
  std::map<std::string, std::string> originals;
  Words otherInputs;
  /// The flags that the copies need.
  Words added;
  std::vector<CompilerCommand::Source> rewritten;
  std::string warnings;
};

} // namespace

int runLaunch(LaunchRequest request) {
  request.survey = joinSurvey();
  std::optional<CompilerCommand> command = understand(request.command);
  if (command)
    request.survey.noteProducts(command->products());
  if (!command || request.survey.step == SurveyStep::Plain)
    becomeProgram(request.command);
  if (request.survey.step != SurveyStep::None)
    request.profile = request.survey.profile;
  if (request.survey.step == SurveyStep::Probe)
    request.rewrite.command = RewriteRequest::Optimize;
  return Launcher(request, *command).run();
}

} // namespace lw
