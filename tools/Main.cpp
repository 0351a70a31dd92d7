// Turns the command line into a request for one of the commands.
#include "polyhedral/Solver.h"
#include "tools/CheckCommand.h"
#include "tools/DeepStack.h"
#include "tools/Installation.h"
#include "tools/Options.h"
#include "tools/Report.h"
#include "tools/Signals.h"
#include "tools/audit/Audit.h"
#include "tools/difftest/DiffTest.h"
#include "tools/verify/Verify.h"

#include <isl/version.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/raw_ostream.h>

#include <atomic>

namespace lw {
namespace {

/// Those after `--`.
using Flags = std::optional<std::vector<std::string>>;

constexpr unsigned MaxGenerated = 1'000'000, MaxEffort = 1000;

bool isGiven(const cl::Option &option) {
  return option.getNumOccurrences() > 0;
}

ExitStatus runConfig(const Options &options) {
  if (!options.cflags && !options.libs)
    throw UsageError("config needs --cflags, --libs or both");
  std::vector<std::string> flags;
  if (options.cflags)
    flags = runtimeCompileFlags();
  if (options.libs)
    append(flags, runtimeLinkFlags());
  std::ranges::transform(flags, flags.begin(), shellWord);
  writeOutput("-", joined(flags, " ") + "\n");
  return Done;
}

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

RewriteRequest rewriteFor(const Options &options) {
  RewriteRequest request{.rules = options.rules,
                         .followsFlags = !isGiven(options.rules),
                         .target = targetFor(options),
                         .always = options.always};
  request.command = options.offload || options.afterOffload     ? RewriteRequest::Offload
                    : options.optimize || options.afterOptimize ? RewriteRequest::Optimize
                                                                : RewriteRequest::Transform;
  request.explain = options.explain;
  if (options.devices != Devices::Both)
    request.devices = {options.devices == Devices::Cpu ? Device::Cpu : Device::Gpu};
  for (const std::string &list : options.steps)
    std::ranges::copy(parseSteps(list), std::back_inserter(request.steps));
  return request;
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

std::string runDeps(const Options &options, const SourceFile &file, const std::vector<Region> &code,
                    const Flags &flags, const StageLog &log) {
  Report facts =
      analyse(file, code,
              {options.direct, rulesFor(file, rewriteFor(options)) == FloatingPoint::Fast,
               options.format == Format::Html},
              log);
  switch (options.format) {
  case Format::Json:
    return toJson(facts);
  case Format::Dot:
    return toDot(facts);
  case Format::Svg:
    return toSvg(facts);
  case Format::Html:
    return toHtml(file, facts, transformCommand(options, file.path, flags));
  default:
    return toText(facts, options.signs);
  }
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

/// Each file once, since two threads must not replace the same one.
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

/// `deps` and the rewrites.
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
  std::atomic<bool> found = false;
  std::string rule;
  std::vector<Outcome> outcomes =
      runOnFiles(files, options.jobs, [&](auto &path, Outcome &outcome) {
        std::unique_ptr<SourceFile> file = parse({.path = path,
                                                  .flags = flags,
                                                  .databaseDirectory = options.database,
                                                  .hasHostCalls = bool(options.offload),
                                                  .inputs = &inputs,
                                                  .lastIncludePath = runtimeIncludePath()},
                                                 outcome.messages);
        requireNoInput("--depfile", options.depfile, inputs);
        if (!options.depfile.empty())
          rule = makeRule(options.output, file->inputs);
        // Among many files, a function is expected in some and not in all.
        if (files.size() > 1 && !options.function.empty() &&
            !std::ranges::count(file->functions, options.function.getValue(), &Function::name))
          return void(outcome.output =
                          options.deps && options.format == Format::Json ? toJson({path}) : "");
        found = true;
        std::vector<Region> code = selectCode(*file, {options.function, options.line});
        StageLog log(stages, path, outcome.messages);
        if (options.deps)
          outcome.output = runDeps(options, *file, code, flags, log);
        else
          deliver(options, *file, rewrite(*file, code, request, log), outcome);
      });
  ExitStatus status = std::ranges::max(outcomes, {}, &Outcome::status).status;
  if (status == Done && !found)
    throw UsageError("no file defines a function '" + options.function + "'");
  if (!replacesSource(options, files.front()))
    report(options, outcomes, inputs);
  if (status == Done && !options.depfile.empty())
    writeOutput(options.depfile, rule);
  return status;
}

CheckRequest checkFor(const Options &options, const Flags &flags, InputLog &inputs) {
  return {.compilation = {.flags = flags,
                          .databaseDirectory = options.database,
                          .inputs = &inputs,
                          .lastIncludePath = runtimeIncludePath()},
          .selection = {options.function, options.line},
          .checks = options.checks,
          .reassociate = isGiven(options.rules)
                             ? std::optional(options.rules == FloatingPoint::Fast)
                             : std::nullopt,
          .fix = options.fix,
          .asSarif = options.checkFormat == CheckFormat::Sarif,
          .colour = isGiven(options.colour) ? std::optional<bool>(options.colour) : std::nullopt,
          .output = options.output,
          .exportedFixes = options.exportFixes,
          .jobs = options.jobs};
}

VerifyRequest verifyFor(const Options &options, const Flags &flags) {
  if (options.files.size() != 1)
    throw UsageError("verify takes one source file");
  if ((options.tune || !options.steps.empty()) + options.afterOptimize + options.afterOffload +
          !options.against.empty() !=
      1)
    throw UsageError("verify needs one of --step, --optimize, --offload, --against and --tune");
  if (options.tune ? options.usesMain || options.noTiming : isGiven(options.budget))
    throw UsageError("--tune goes with --budget, and with neither --main nor --no-timing");
  if (options.budget == 0)
    throw UsageError("--budget is at least 1");
  if (!(options.tolerance >= 0 && options.tolerance < 1))
    throw UsageError("--tolerance is a share of the largest result, such as 1e-9");
  std::string path = filesFor(options).front();
  VerifyRequest request{
      .source = {path, flags, options.database},
      .selection = {options.function, options.line},
      .rewrite = rewriteFor(options),
      .against = options.against,
      .tuneSeconds = options.tune ? std::optional<unsigned>(options.budget) : std::nullopt,
      .replay = transformCommand(options, path, flags),
      .compiler = options.compiler,
      .libraries = options.libraries,
      .parameters = {options.parameters.begin(), options.parameters.end()},
      .tolerance =
          isGiven(options.tolerance) ? std::optional<double>(options.tolerance) : std::nullopt,
      .usesMain = options.usesMain,
      .withOverlaps = !options.noOverlap,
      .withTiming = !options.noTiming,
      .jobs = options.jobs};
  if (!options.function.empty())
    request.replay.before += " --function " + shellWord(options.function);
  if (options.line)
    request.replay.before += " --line " + std::to_string(options.line);
  request.replay.before += " --vector-bytes=" + std::to_string(request.rewrite.target.vectorBytes);
  return request;
}

nests::Series seriesFor(const Options &options) {
  if (options.count < 1 || options.count > MaxGenerated)
    throw UsageError("--count is from 1 to " + std::to_string(MaxGenerated));
  return {options.seed, options.first, options.count};
}

DiffTestRequest diffTestFor(const Options &options, const Flags &flags) {
  if (flags)
    throw UsageError("difftest takes the compiler's flags in --cc, as in --cc 'clang -O2'");
  if (options.timeout == 0)
    throw UsageError("--timeout is at least 1");
  return {.compiler = {options.compiler, options.timeout},
          .series = seriesFor(options),
          .jobs = options.jobs,
          .directory = options.directory.empty() ? "findings" : options.directory.getValue(),
          .junit = options.junit};
}

AuditRequest auditFor(const Options &options, const Flags &flags, InputLog &inputs) {
  bool generates = isGiven(options.count) || isGiven(options.seed) || isGiven(options.first);
  if (generates != (options.files.empty() && options.database.empty()))
    throw UsageError("audit takes either source files, or --count for generated nests");
  return {
      .tools = {options.opt,
                options.compiler.empty() ? clangBeside(options.opt) : options.compiler.getValue(),
                options.passes},
      .compilation = {.flags = flags, .databaseDirectory = options.database, .inputs = &inputs},
      .selection = {options.function, options.line},
      .files = generates ? std::vector<std::string>() : filesFor(options),
      .series = seriesFor(options),
      .jobs = options.jobs,
      .directory = options.directory,
      .asJson = options.auditFormat == Format::Json,
      .output = options.output};
}

ExitStatus describe(const Options &options) {
  std::string version = "loopwright " LOOPWRIGHT_VERSION " with " +
                        llvm::StringRef(isl_version()).trim().str() + "\n";
  if (options.help)
    cl::PrintHelpMessage(false, true);
  // Writing also finds out whether the help got through.
  writeOutput("-", options.help ? "" : version);
  return Done;
}

ExitStatus run(const Options &options, const Flags &flags) {
  if (options.help || options.version)
    return describe(options);
  if (options.effort < 1 || options.effort > MaxEffort)
    throw UsageError("--effort is from 1 to " + std::to_string(MaxEffort));
  setEffort(options.effort);
  InputLog inputs;
  for (const std::string &path : options.files)
    inputs.add(path);
  if (options.deps || options.transform || options.optimize || options.offload)
    return runOnSources(options, flags, inputs);
  if (options.check)
    return runChecks(filesFor(options), checkFor(options, flags, inputs));
  if (options.verify)
    return runVerify(verifyFor(options, flags));
  if (options.difftest)
    return runDiffTest(diffTestFor(options, flags));
  if (options.audit)
    return runAudit(auditFor(options, flags, inputs));
  if (options.config)
    return runConfig(options);
  throw UsageError("expected a command: deps, transform, optimize, offload, check, verify, "
                   "difftest, audit or config; see --help");
}

ExitStatus parseAndRun(std::vector<const char *> words) {
  Flags flags;
  if (auto dashes = std::ranges::find(words, std::string_view("--")); dashes != words.end()) {
    flags.emplace(dashes + 1, words.end());
    words.erase(dashes, words.end());
  }
  // As an option of one letter it could be grouped with others, and `--hp=x` would ask for help.
  std::ranges::replace(words, std::string_view("-h"), "--help");
  // LLVM has registered hundreds of options, and adds its `--help` on first use. None is ours.
  cl::getRegisteredOptions();
  cl::ResetCommandLineParser();
  Options options;
  if (!cl::ParseCommandLineOptions(int(words.size()), words.data(),
                                   "Dependence analysis and loop transformation for C and C++\n",
                                   &llvm::errs()))
    return BadInput;
  try {
    return run(options, flags);
  } catch (const UsageError &error) {
    llvm::errs() << "loopwright: error: " << error.what() << "\n";
    return BadInput;
  } catch (const std::exception &fault) {
    llvm::errs() << "loopwright: internal error: " << fault.what() << "; nothing was written\n";
    return Fault;
  }
}

} // namespace
} // namespace lw

int main(int argc, const char **argv) {
  lw::handleSignals(argv[0]);
  lw::ExitStatus status = lw::Done;
  lw::onDeepStack([&] { status = lw::parseAndRun({argv, argv + argc}); });
  // Lost messages are no reason for LLVM to change the status.
  llvm::errs().clear_error();
  return status;
}
