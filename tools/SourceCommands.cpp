#include "tools/SourceCommands.h"
#include "analyzer/Regions.h"
#include "tools/HeaderFilter.h"
#include "tools/Installation.h"
#include "tools/Process.h"
#include "tools/Project.h"
#include "tools/Report.h"
#include "tools/survey/Profile.h"

#include <llvm/Support/FileSystem.h>

#include <atomic>

namespace lw {
namespace {

Target targetFor(const Options &options) {
  Target target = hostTarget();
  if (isGiven(options.vectorBytes)) {
    if (!std::set{16U, 32U, 64U}.contains(options.vectorBytes))
      throw UsageError("--vector-bytes is 16, 32 or 64");
    target = withVectorBytes(target, int(options.vectorBytes));
  }
  if (const auto &sizes = options.cacheSizes; !sizes.empty()) {
    if (sizes.size() != 2 || sizes[0] < 1 || sizes[0] > sizes[1] || sizes[0] > 1024 ||
        sizes[1] > 65536)
      throw UsageError(
          "--cache-kib takes two rising sizes, up to 1024,65536, as in --cache-kib=32,512");
    target.level1Bytes = int64_t(sizes[0]) << 10;
    target.level2Bytes = int64_t(sizes[1]) << 10;
  }
  return target;
}

/// Pictures are of one file, and so is a choice of lines.
bool readsHeaders(const Options &options) {
  return options.deps && !options.line &&
         (options.format == Format::Text || options.format == Format::Json);
}

bool defines(const SourceFile &file, const std::string &function) {
  return function.empty() || std::ranges::count(file.functions, function, &Function::name) > 0;
}

Report runDeps(const Options &options, const SourceFile &file, Outcome &outcome) {
  auto analysed = [&](const SourceFile &each) {
    return analyse(each, selectCode(each, {options.function, options.line}),
                   {options.direct, rulesFor(each, rewriteFor(options)) == FloatingPoint::Fast,
                    options.format == Format::Html},
                   StageLog(stagesFor(options), each.path, outcome.messages));
  };
  std::vector<Report> headers;
  for (const std::shared_ptr<SourceFile> &header : file.headers)
    if (defines(*header, options.function))
      headers.push_back(analysed(*header));
  Report facts =
      headers.empty() || defines(file, options.function) ? analysed(file) : Report{file.path};
  facts.headers = std::move(headers);
  return facts;
}

/// Takes out of the headers' reports what `seen` has, and adds the rest to that.
void dropRepeats(Report &report, std::set<std::string> &seen) {
  for (Report &header : report.headers) {
    auto isRepeat = [&](const auto &entry, unsigned line) {
      return !seen
                  .insert(joined(
                      {header.file, entry.function, entry.instance, std::to_string(line)}, "\n"))
                  .second;
    };
    std::erase_if(header.regions, [&](auto &region) { return isRepeat(region, region.line); });
    std::erase_if(header.skipped,
                  [&](auto &skipped) { return isRepeat(skipped, skipped.loop.line); });
  }
  std::erase_if(report.headers,
                [](auto &header) { return header.regions.empty() && header.skipped.empty(); });
}

std::string toPicture(const Options &options, const SourceFile &file, const Report &facts,
                      const Flags &flags) {
  return options.format == Format::Dot ? toDot(facts)
         : options.format == Format::Svg
             ? toSvg(facts)
             : toHtml(file, facts, transformCommand(options, file.path, flags));
}

std::unique_ptr<SourceFile> read(const Options &options, const Flags &flags,
                                 const std::vector<std::string> &files, const std::string &path,
                                 InputLog &inputs, std::string &messages) {
  ParseRequest reading{.path = path,
                       .flags = flags,
                       .databaseDirectory = options.database,
                       .hasHostCalls = bool(options.offload),
                       .inputs = &inputs,
                       .lastIncludePath = runtimeIncludePath()};
  Project project(reading, files, false);
  // A rewritten file could not tell which callee it is linked with.
  if (options.deps)
    reading.findCallee = [&](const std::string &name) { return project.definerOf(name); };
  if (readsHeaders(options))
    reading.wantsHeader = headerFilterFor(path, headerFilterOf(options));
  std::unique_ptr<SourceFile> file = parse(reading, messages);
  for (const std::shared_ptr<SourceFile> &header : file->headers)
    header->path = shownPath(header->path);
  if (options.optimize || options.offload)
    if (std::optional<Profile> profile = findProfile(profileFor(options), path, inputs)) {
      profile->applyTo(*file);
      file->inputs.insert(profile->path);
    }
  return file;
}

/// Whether the result is the source's new text and goes to the source, as under `-o FILE FILE`.
bool replacesSource(const Options &options, const std::string &path) {
  bool isSourceText = !options.deps && !options.diff && options.graph == Picture::None;
  return options.inPlace || (isSourceText && isSameFile(options.output, path));
}

void deliver(const Options &options, const SourceFile &file, const Rewrite &rewritten,
             Outcome &outcome) {
  outcome.messages += rewritten.messages;
  if (rewritten.isRefused)
    outcome.status = Refused;
  else if (options.graph != Picture::None)
    outcome.output = options.graph == Picture::Svg ? layOut(rewritten.graph) : rewritten.graph;
  else if (!replacesSource(options, file.path))
    outcome.output = options.diff ? unifiedDiff(file, rewritten.text) : rewritten.text;
  else if (!rewritten.edits.empty())
    replaceSource(file.path, file.text, rewritten.text);
}

void report(const Options &options, const std::vector<Outcome> &outcomes, const InputLog &inputs) {
  requireNoInput("-o", options.output, inputs);
  std::vector<std::string> outputs;
  for (const Outcome &outcome : outcomes)
    if (outcome.status == Done)
      outputs.push_back(outcome.output);
  bool asArray = options.deps && options.format == Format::Json && options.files.size() != 1;
  if (asArray)
    writeOutput(options.output, "[\n" + joined(outputs, ",\n") + "]\n");
  else if (!outputs.empty())
    writeOutput(options.output, joined(outputs, ""));
}

} // namespace

RewriteRequest rewriteFor(const Options &options) {
  RewriteRequest request{.rules = options.rules,
                         .followsFlags = !isGiven(options.rules),
                         .target = targetFor(options),
                         .always = options.always};
  request.command =
      options.offload || options.afterOffload || options.offloads   ? RewriteRequest::Offload
      : options.optimize || options.afterOptimize || options.launch ? RewriteRequest::Optimize
                                                                    : RewriteRequest::Transform;
  request.explain = options.explain;
  if (options.devices != Devices::Both)
    request.devices = {options.devices == Devices::Cpu ? Device::Cpu : Device::Gpu};
  for (const std::string &list : options.steps)
    std::ranges::copy(parseSteps(list), std::back_inserter(request.steps));
  return request;
}

std::string profileFor(const Options &options) {
  return options.always && !isGiven(options.profile) ? NoProfile : options.profile.getValue();
}

std::optional<std::string> headerFilterOf(const Options &options) {
  return isGiven(options.headerFilter) ? std::optional(options.headerFilter.getValue())
                                       : std::nullopt;
}

std::set<Stage> stagesFor(const Options &options) {
  std::set<Stage> stages;
  for (const std::string &name : options.stages) {
    if (name != "all" && !std::ranges::count(StageNames, name))
      throw UsageError("there is no stage '" + name + "'; there are " +
                       joined({StageNames.begin(), StageNames.end()}, ", ") + " and all");
    for (size_t at = 0; at < StageNames.size(); ++at)
      if (name == "all" || name == StageNames[at])
        stages.insert(Stage(at));
  }
  return stages;
}

CommandFrame transformCommand(const Options &options, const std::string &path, const Flags &flags) {
  CommandFrame command{"loopwright transform " + shellWord(path)};
  if (!options.database.empty())
    command.before += " -p " + shellWord(options.database);
  if (isGiven(options.rules))
    command.before += options.rules == FloatingPoint::Fast    ? " --fp=fast"
                      : options.rules == FloatingPoint::Exact ? " --fp=exact"
                                                              : " --fp=contract";
  if (flags) {
    command.after = " --";
    for (const std::string &flag : *flags)
      command.after += " " + shellWord(flag);
  }
  return command;
}

std::vector<std::string> filesFor(const Options &options) {
  std::vector<std::string> files(options.files.begin(), options.files.end());
  if (files.empty() && !options.database.empty())
    files = filesInDatabase(options.database);
  if (files.empty())
    throw UsageError("expected a source file, or -p and a directory with compile_commands.json");
  std::set<llvm::sys::fs::UniqueID> seen;
  std::erase_if(files, [&](const std::string &path) {
    llvm::sys::fs::UniqueID id{};
    return !llvm::sys::fs::getUniqueID(path, id) && !seen.insert(id).second;
  });
  if (files.size() > 1 && options.line)
    throw UsageError("--line goes with a single file");
  if (isGiven(options.line) && options.line == 0)
    throw UsageError("lines count from 1");
  return files;
}

ExitStatus runOnSources(const Options &options, const Flags &flags, InputLog &inputs) {
  std::vector<std::string> files = filesFor(options);
  if (options.graph != Picture::None && (files.size() > 1 || options.inPlace || options.diff))
    throw UsageError("--graph goes with a single file, and with neither --in-place nor --diff");
  if (files.size() > 1 && (options.format == Format::Svg || options.format == Format::Html))
    throw UsageError("--format=svg and --format=html go with a single file");
  if (files.size() > 1 && !options.deps && !options.inPlace && !options.diff)
    throw UsageError("rewriting several files needs --in-place or --diff");
  if (options.inPlace && (options.diff || isGiven(options.output)))
    throw UsageError("--in-place goes with neither -o nor --diff");
  if (!options.depfile.empty() && (files.size() > 1 || !isGiven(options.output)))
    throw UsageError("--depfile goes with a single file and -o");
  if (!options.depfile.empty() && isSameFile(options.depfile, options.output))
    throw UsageError("-o and --depfile name the same file");
  if (options.transform && options.steps.empty())
    throw UsageError("transform needs a --step, such as --step 'interchange(i,j)'");
  RewriteRequest request = rewriteFor(options);

  std::set<Stage> stages = stagesFor(options);
  if (isGiven(options.headerFilter) && !readsHeaders(options))
    throw UsageError("--header-filter goes with text or JSON, and not with --line");
  bool isListing =
      options.deps && (options.format == Format::Text || options.format == Format::Json);
  std::atomic<bool> found = false;
  std::string rule;
  std::vector<std::optional<Report>> reports(files.size());
  std::vector<Outcome> outcomes =
      runOnFiles(files, options.jobs, [&](auto &path, Outcome &outcome) {
        std::unique_ptr<SourceFile> file =
            read(options, flags, files, path, inputs, outcome.messages);
        requireNoInput("--depfile", options.depfile, inputs);
        if (!options.depfile.empty())
          rule = makeRule(options.output, file->inputs);
        std::optional<Report> &facts = reports[&path - files.data()];
        // Among many files, a function is expected in some and not in all.
        if (files.size() > 1 && !defines(*file, options.function) &&
            std::ranges::none_of(file->headers,
                                 [&](auto &header) { return defines(*header, options.function); }))
          return void(outcome.output =
                          options.deps && options.format == Format::Json ? toJson({path}) : "");
        found = true;
        if (isListing)
          facts = runDeps(options, *file, outcome);
        else if (options.deps)
          outcome.output = toPicture(options, *file, runDeps(options, *file, outcome), flags);
        else
          deliver(options, *file,
                  rewrite(*file, selectCode(*file, {options.function, options.line}), request,
                          StageLog(stages, path, outcome.messages)),
                  outcome);
      });
  std::set<std::string> seen;
  for (auto [facts, outcome] : llvm::zip(reports, outcomes))
    if (facts) {
      dropRepeats(*facts, seen);
      outcome.output =
          options.format == Format::Json ? toJson(*facts) : toText(*facts, options.signs);
    }
  ExitStatus status = std::ranges::max(outcomes, {}, &Outcome::status).status;
  if (status == Done && !found)
    throw UsageError("no file defines a function '" + options.function + "'");
  if (!replacesSource(options, files.front()))
    report(options, outcomes, inputs);
  if (status == Done && !options.depfile.empty())
    writeOutput(options.depfile, rule);
  return status;
}

} // namespace lw
