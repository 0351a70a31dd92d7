#include "tools/launch/Prepare.h"
#include "codegen/Definitions.h"
#include "codegen/Support.h"
#include "pipeline/Diagnostics.h"
#include "polyhedral/Solver.h"
#include "tools/Installation.h"
#include "tools/Process.h"
#include "tools/Project.h"
#include "tools/survey/Profile.h"
#include "tools/survey/Sites.h"

#include <llvm/ADT/StringExtras.h>

namespace lw {
namespace {

ParseRequest readingOf(const LaunchRequest &request, const CompilerCommand &command,
                       const CompilerCommand::Source &source, InputLog &inputs) {
  ParseRequest reading{.path = source.path,
                       .flags = command.flags,
                       .databaseDirectory = request.database,
                       .hasHostCalls = request.rewrite.command == RewriteRequest::Offload,
                       .inputs = &inputs,
                       .lastIncludePath = runtimeIncludePath(),
                       .compiler = command.compiler,
                       .isLaunched = true};
  if (!source.language.empty())
    append(*reading.flags, {"-x", source.language});
  return reading;
}

/// GCC has headers of its own, such as quadmath.h. They come in only where one is missing, since
/// Clang's headers would hand over to others of them.
std::unique_ptr<SourceFile>
parseWithGccHeaders(ParseRequest reading, const CompilerCommand &command, std::string &messages) {
  try {
    return parse(reading, messages);
  } catch (const UsageError &) {
    if (command.isClang || messages.find("file not found") == std::string::npos)
      throw;
  }
  Ended folder = execute({{command.words[command.compilerWord], "-print-file-name=include"}});
  reading.flags->push_back("-idirafter" + llvm::StringRef(folder.output).trim().str());
  messages.clear();
  return parse(reading, messages);
}

class UnitRewriter {
public:
  UnitRewriter(const LaunchRequest &request, const std::optional<Profile> &profile,
               PreparedSource &result)
      : request(request), profile(profile), result(result) {}

  void run(SourceFile &main, bool isClang) {
    for (const Function &function : main.functions)
      if (isCalledByPool(function.name))
        for (UserFile &file : main.userFiles)
          file.noCopy = "new code would call this file's '" + function.name + "' for the library's";
    rewriteFile(main, 0, main);
    for (const std::shared_ptr<SourceFile> &header : main.headers)
      rewriteFile(*header,
                  std::ranges::find(main.userFiles, header->path, &UserFile::path) -
                      main.userFiles.begin(),
                  main);
    if (Lines marks = markDefinitions(main); !marks.empty() && main.userFiles[0].noCopy.empty())
      edits[0].push_back(
          {unsigned(main.text.size()), unsigned(main.text.size()), joined(marks, "\n")});
    if (!edits.empty())
      result.copies = makeCopies(main, edits, isClang);
    if (isLinked)
      result.otherInputs.assign(main.calleeInputs.begin(), main.calleeInputs.end());
    if (profile)
      result.otherInputs.push_back(profile->path);
  }

private:
  void rewriteFile(SourceFile &file, size_t index, const SourceFile &main) {
    if (const std::string &why = main.userFiles[index].noCopy; !why.empty()) {
      result.remarks += format(file, "remark", {{}, "it is left as it is: " + why, {}, "launch"});
      return;
    }
    file.build->isProbed = request.survey.step == SurveyStep::Probe;
    if (profile)
      profile->applyTo(file);
    RewriteRequest own = request.rewrite;
    if (!request.hasVectorWidth)
      own.target = withVectorBytes(own.target, file.build->vectorBytes);
    StageLog log(request.stages, file.path, result.remarks);
    Rewrite rewritten = rewrite(file, selectCode(file, request.selection), own, log);
    if (!rewritten.remarks.empty())
      result.remarks += rewritten.messages;
    isLinked |= std::ranges::any_of(rewritten.edits, &Edit::holdsOtherFile);
    std::vector<Edit> all = completeEdits(file, rewritten.edits);
    if (file.build->isProbed)
      all = withProbes(file, rewritten, all, request.survey.folder);
    if (!all.empty())
      edits[index] = all;
  }

  const LaunchRequest &request;
  const std::optional<Profile> &profile;
  PreparedSource &result;
  UnitEdits edits;
  bool isLinked = false;
};

std::string firstError(llvm::StringRef messages) {
  for (llvm::StringRef line : llvm::split(messages, '\n'))
    if (line.contains("error: "))
      return "Clang cannot read it (" + line.str() + ")";
  return "";
}

} // namespace

PreparedSource prepareSource(const LaunchRequest &request, const CompilerCommand &command,
                             const CompilerCommand::Source &source, InputLog &inputs) {
  std::optional<Profile> profile = findProfile(request.profile, source.path, inputs);
  PreparedSource result;
  std::string messages;
  try {
    ParseRequest reading = readingOf(request, command, source, inputs);
    Words named;
    for (const CompilerCommand::Source &each : command.sources)
      named.push_back(each.path);
    Project project(reading, named, true);
    // Under link-time optimisation GCC would object to the types with which marks name functions.
    if (std::ranges::none_of(command.flags, [](auto &flag) { return flag.starts_with("-flto"); }))
      reading.findCallee = [&](const std::string &name) { return project.definerOf(name); };
    if (request.selection.function.empty() && !request.selection.line)
      reading.wantsHeader = [](const std::string &) { return true; };
    restartSolver();
    UnitRewriter(request, profile, result)
        .run(*parseWithGccHeaders(reading, command, messages), command.isClang);
  } catch (const std::exception &problem) {
    std::string error = firstError(messages);
    result = {.failure = error.empty() ? problem.what() : error};
  }
  return result;
}

} // namespace lw
