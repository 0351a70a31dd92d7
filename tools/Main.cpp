// The command line.
#include "analyzer/Regions.h"
#include "analyzer/frontend/Frontend.h"
#include "codegen/offload/Offload.h"
#include "codegen/rewrite/Rewrite.h"
#include "codegen/threads/Optimize.h"
#include "tools/Batch.h"
#include "tools/CheckCommand.h"
#include "tools/Diagnostics.h"
#include "tools/Output.h"
#include "tools/Report.h"

#include <isl/version.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Signals.h>
#include <llvm/Support/raw_ostream.h>

#include <atomic>
#include <unistd.h>

namespace lw {
namespace {

namespace cl = llvm::cl;

enum class Format { Text, Json, Dot, Svg, Html };
enum class CheckFormat { Text, Sarif };
enum class Devices { Cpu, Gpu, Both };
enum class Picture { None, Dot, Svg };

/// Options belong to subcommands, which also keeps them apart from the hundreds that LLVM
/// registers.
struct Options {
  cl::OptionCategory category{"Options"};
  cl::SubCommand deps{"deps", "Show IN/OUT sets, dependences and what each loop allows"};
  cl::SubCommand transform{"transform", "Reorder loops by the given steps, if that is legal"};
  cl::SubCommand optimize{"optimize", "Choose the steps, and write C or C++ with OpenMP"};
  cl::SubCommand offload{"offload", "Run loops on an OpenCL device"};
  cl::SubCommand check{"check", "Find races, unsafe pragmas and slow nests, as clang-tidy would"};
  cl::SubCommand config{"config", "Print the flags that build offloaded code"};
  cl::SubCommandGroup readers{&deps, &transform, &optimize, &offload, &check};
  cl::SubCommandGroup rewriters{&transform, &optimize, &offload};
  cl::SubCommandGroup planners{&optimize, &offload};
  cl::cat ours{category};

  cl::list<std::string> files{cl::Positional, cl::desc("FILE... [-- COMPILER FLAGS]"),
                              cl::sub(readers), ours};
  cl::opt<unsigned> jobs{"j",
                         cl::desc("Files to work on at once (default: one for each core)"),
                         cl::value_desc("N"),
                         cl::Prefix,
                         cl::sub(readers),
                         ours};
  cl::opt<std::string> database{"p", cl::desc("Directory of compile_commands.json"),
                                cl::value_desc("DIR"), cl::sub(readers), ours};
  cl::opt<std::string> function{"function", cl::desc("Only this function"), cl::value_desc("NAME"),
                                cl::sub(readers), ours};
  cl::opt<unsigned> line{"line", cl::desc("Only the loop nest at this line"), cl::value_desc("N"),
                         cl::sub(readers), ours};
  cl::opt<std::string> output{"o",
                              cl::desc("Write here instead of to standard output"),
                              cl::value_desc("FILE"),
                              cl::init("-"),
                              cl::sub(readers),
                              ours};

  cl::opt<Format> format{
      "format", cl::desc("Form of the report"),
      cl::values(clEnumValN(Format::Text, "text", "For people (default)"),
                 clEnumValN(Format::Json, "json", "For programs"),
                 clEnumValN(Format::Dot, "dot", "The dependence graph, in Graphviz's language"),
                 clEnumValN(Format::Svg, "svg", "The dependence graph, as a picture"),
                 clEnumValN(Format::Html, "html", "A page with the graph and iteration spaces")),
      cl::sub(deps), ours};
  cl::opt<bool> direct{"direct", cl::desc("Only pairs with no write to the element in between"),
                       cl::sub(deps), ours};
  cl::opt<bool> signs{"signs", cl::desc("Show directions as +, 0 and -"), cl::sub(deps), ours};

  cl::opt<bool> inPlace{"in-place", cl::desc("Replace FILE"), cl::sub(rewriters), ours};
  cl::opt<bool> diff{"diff", cl::desc("Print a unified diff"), cl::sub(rewriters), ours};
  cl::opt<FloatingPoint> rules{
      "fp", cl::desc("What may change in floating-point results"),
      cl::values(clEnumValN(FloatingPoint::Exact, "exact", "Nothing (default)"),
                 clEnumValN(FloatingPoint::Contract, "contract", "Kernels may fuse multiply-add"),
                 clEnumValN(FloatingPoint::Fast, "fast", "Reductions may also be reordered")),
      cl::sub(readers), ours};
  std::string stepHelp = "May be repeated: " + stepExamples();
  cl::list<std::string> steps{"step", cl::desc(stepHelp), cl::value_desc("STEP"),
                              cl::sub(transform), ours};
  cl::opt<Devices> devices{
      "device",
      cl::desc("Kernels to generate"),
      cl::init(Devices::Both),
      cl::values(
          clEnumValN(Devices::Cpu, "cpu", "Tiled, with explicit vectors"),
          clEnumValN(Devices::Gpu, "gpu", "Work-groups, with tiles in local memory"),
          clEnumValN(Devices::Both, "both", "The device's type picks at run time (default)")),
      cl::sub(offload),
      ours};
  cl::opt<Picture> graph{"graph", cl::desc("Draw the task graph instead of writing code"),
                         cl::values(clEnumValN(Picture::Dot, "dot", "In Graphviz's language"),
                                    clEnumValN(Picture::Svg, "svg", "As a picture")),
                         cl::sub(offload), ours};
  cl::opt<bool> always{"always", cl::desc("Rewrite also what is unlikely to gain"),
                       cl::sub(planners), ours};
  cl::opt<bool> explain{"explain", cl::desc("Show the chosen steps, for transform, with reasons"),
                        cl::sub(optimize), ours};
  cl::opt<unsigned> vectorBytes{
      "vector-bytes", cl::desc("Vector width of the CPU: 16, 32 or 64 (default: this machine's)"),
      cl::value_desc("N"), cl::sub(rewriters), ours};
  cl::list<unsigned> cacheSizes{
      "cache-kib",
      cl::desc("One core's first and second data cache, in KiB (default: this machine's)"),
      cl::value_desc("L1,L2"),
      cl::CommaSeparated,
      cl::sub(rewriters),
      ours};

  cl::opt<std::string> checks{"checks", cl::desc("Globs that switch checks on, or with '-' off"),
                              cl::value_desc("GLOBS"), cl::sub(check), ours};
  cl::opt<bool> fix{"fix", cl::desc("Apply the fixes"), cl::sub(check), ours};
  cl::opt<std::string> exportFixes{"export-fixes",
                                   cl::desc("Write the fixes for clang-apply-replacements"),
                                   cl::value_desc("FILE"), cl::sub(check), ours};
  cl::opt<bool> colour{"use-color", cl::desc("Colour the warnings (default: on a terminal)"),
                       cl::sub(check), ours};
  cl::opt<CheckFormat> checkFormat{
      "format", cl::desc("Form of the warnings"),
      cl::values(clEnumValN(CheckFormat::Text, "text", "For people (default)"),
                 clEnumValN(CheckFormat::Sarif, "sarif", "SARIF 2.1.0")),
      cl::sub(check), ours};

  cl::opt<bool> cflags{"cflags", cl::desc("Compiler flags"), cl::sub(config), ours};
  cl::opt<bool> libs{"libs", cl::desc("Linker flags"), cl::sub(config), ours};
};

ExitStatus runConfig(const Options &options) {
  if (!options.cflags && !options.libs)
    throw UsageError("config needs --cflags, --libs or both");
  std::vector<std::string> flags;
  if (options.cflags)
    flags.push_back(shellWord("-I" LOOPWRIGHT_RUNTIME_INCLUDE));
  if (options.libs)
    append(flags, {shellWord("-L" LOOPWRIGHT_RUNTIME_LIBRARIES), "-lloopwright-runtime", "-lOpenCL",
                   "-lpthread"});
  writeOutput("-", joined(flags, " ") + "\n");
  return Done;
}

void deliver(const Options &options, const SourceFile &file, const std::vector<Edit> &edits,
             Outcome &outcome) {
  std::string text = applyEdits(file.text, joinInstances(file, edits));
  if (!options.inPlace)
    outcome.output = options.diff ? unifiedDiff(file, text) : text;
  else if (!edits.empty())
    writeOutput(file.path, text);
}

Target targetFor(const Options &options) {
  Target target = hostTarget();
  if (options.vectorBytes.getNumOccurrences()) {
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

void runTransform(const Options &options, const SourceFile &file, const std::vector<Region> &code,
                  const std::vector<Step> &steps, Outcome &outcome) {
  OutlinedFile output(file);
  std::vector<Edit> &edits = output.result.edits;
  for (const NestSteps &named : resolveSteps(code, steps)) {
    std::vector<Finding> refusals;
    std::vector<NestSteps> instances = inEachInstance(file, named);
    for (const NestSteps &nest : instances) {
      try {
        withinBudget(nest.region.span(), [&] {
          if (std::ranges::any_of(nest.steps, needsOutline))
            rewriteOutlined(file, nest, targetFor(options), output);
          else
            edits.push_back(rewriteNest(file, nest, options.rules == FloatingPoint::Fast));
        });
      } catch (const Refusal &refusal) {
        refusals.push_back(inTermsOfSteps(nest, refusal.finding));
      }
    }
    // Instantiations that cannot take the steps keep the old loops.
    bool refused = refusals.size() == instances.size();
    for (const Finding &why : refusals)
      outcome.messages += format(file, refused ? "error" : "warning", why);
    if (refused) {
      outcome.status = Refused;
      return;
    }
  }
  deliver(options, file, edits, outcome);
}

Offloaded runOffload(const Options &options, const SourceFile &file,
                     const std::vector<Region> &code) {
  OffloadOptions request{
      .rules = options.rules, .always = options.always, .target = targetFor(options)};
  if (options.devices != Devices::Both)
    request.devices = {options.devices == Devices::Cpu ? Device::Cpu : Device::Gpu};
  return offload(file, code, request);
}

void runPlanner(const Options &options, const SourceFile &file, const std::vector<Region> &code,
                Outcome &outcome) {
  Offloaded result =
      options.offload
          ? runOffload(options, file, code)
          : Offloaded{optimize(file, code, {options.always, options.explain, targetFor(options)})};
  std::string command = options.offload ? "offload" : "optimize";
  if (result.remarks.empty())
    result.remarks.push_back({{}, "there is no loop to " + command, {}, command});
  for (const Finding &remark : result.remarks)
    outcome.messages += format(file, "remark", remark);
  if (options.graph == Picture::None)
    deliver(options, file, result.edits, outcome);
  else
    outcome.output = options.graph == Picture::Svg ? layOut(result.graph) : result.graph;
}

CommandFrame transformCommand(const Options &options, const std::string &path,
                              const std::optional<std::vector<std::string>> &flags) {
  CommandFrame command{"loopwright transform " + shellWord(path)};
  if (!options.database.empty())
    command.before += " -p " + shellWord(options.database);
  if (options.rules == FloatingPoint::Fast)
    command.before += " --fp=fast";
  if (flags) {
    command.after = " --";
    for (const std::string &flag : *flags)
      command.after += " " + shellWord(flag);
  }
  return command;
}

std::string runDeps(const Options &options, const SourceFile &file, const std::vector<Region> &code,
                    const std::optional<std::vector<std::string>> &flags) {
  Report facts = analyse(
      file, code,
      {options.direct, options.rules == FloatingPoint::Fast, options.format == Format::Html});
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
  return files;
}

ExitStatus report(const Options &options, const std::vector<Outcome> &outcomes) {
  std::vector<std::string> outputs;
  for (const Outcome &outcome : outcomes)
    if (outcome.status == Done)
      outputs.push_back(outcome.output);
  bool asArray = options.deps && options.format == Format::Json && options.files.size() != 1;
  if (asArray)
    writeOutput(options.output, "[\n" + joined(outputs, ",\n") + "]\n");
  else if (!outputs.empty() && !options.inPlace)
    writeOutput(options.output, joined(outputs, ""));
  return std::ranges::max_element(outcomes, {}, &Outcome::status)->status;
}

ExitStatus run(const Options &options, const std::optional<std::vector<std::string>> &flags) {
  if (options.config)
    return runConfig(options);
  if (!options.deps && !options.transform && !options.optimize && !options.offload &&
      !options.check)
    throw UsageError(
        "expected a command: deps, transform, optimize, offload, check or config; see --help");
  std::vector<std::string> files = filesFor(options);
  if (options.graph != Picture::None && (files.size() > 1 || options.inPlace || options.diff))
    throw UsageError("--graph goes with a single file, and with neither --in-place nor --diff");
  if (files.size() > 1 && (options.format == Format::Svg || options.format == Format::Html))
    throw UsageError("--format=svg and --format=html go with a single file");
  if (files.size() > 1 && !options.deps && !options.check && !options.inPlace && !options.diff)
    throw UsageError("rewriting several files needs --in-place or --diff");
  if (files.size() > 1 && options.line)
    throw UsageError("--line goes with a single file");
  if (options.inPlace && (options.diff || options.output.getNumOccurrences()))
    throw UsageError("--in-place goes with neither -o nor --diff");
  if (options.transform && options.steps.empty())
    throw UsageError("transform needs a --step, such as --step 'interchange(i,j)'");
  if (options.line.getNumOccurrences() && options.line == 0)
    throw UsageError("lines count from 1");
  if (options.check)
    return runChecks(files, {.compilation = {.flags = flags, .databaseDirectory = options.database},
                             .selection = {options.function, options.line},
                             .checks = options.checks,
                             .reassociate = options.rules == FloatingPoint::Fast,
                             .fix = options.fix,
                             .asSarif = options.checkFormat == CheckFormat::Sarif,
                             .colour = options.colour.getNumOccurrences()
                                           ? std::optional<bool>(options.colour)
                                           : std::nullopt,
                             .output = options.output,
                             .exportedFixes = options.exportFixes,
                             .jobs = options.jobs});
  // Bad sizes are one error, and not one for each file.
  targetFor(options);
  std::vector<Step> steps;
  for (const std::string &list : options.steps)
    for (llvm::StringRef step : llvm::split(list, ';'))
      steps.push_back(parseStep(step));

  std::atomic<bool> found = false;
  ExitStatus status = report(
      options, runOnFiles(files, options.jobs, [&](auto &path, Outcome &outcome) {
        std::unique_ptr<SourceFile> file =
            parse({path, flags, options.database, {}, bool(options.offload)}, outcome.messages);
        // Among many files, a function is expected in some and not in all.
        if (files.size() > 1 && !options.function.empty() &&
            !std::ranges::count(file->functions, options.function.getValue(), &Function::name))
          return void(outcome.output =
                          options.deps && options.format == Format::Json ? toJson({path}) : "");
        found = true;
        std::vector<Region> code = selectCode(*file, {options.function, options.line});
        if (options.transform)
          return runTransform(options, *file, code, steps, outcome);
        if (!options.deps)
          return runPlanner(options, *file, code, outcome);
        outcome.output = runDeps(options, *file, code, flags);
      }));
  if (status == Done && !found)
    throw UsageError("no file defines a function '" + options.function + "'");
  return status;
}

} // namespace
} // namespace lw

int main(int argc, const char **argv) {
  using namespace lw;
  llvm::sys::PrintStackTraceOnErrorSignal(argv[0]);
  llvm::sys::AddSignalHandler([](void *) { _exit(Fault); }, nullptr);
  std::optional<std::vector<std::string>> flags;
  const char **dashes = std::find(argv, argv + argc, std::string_view("--"));
  if (dashes != argv + argc)
    flags.emplace(dashes + 1, argv + argc);

  Options options;
  cl::HideUnrelatedOptions(options.category);
  cl::SetVersionPrinter([](llvm::raw_ostream &out) {
    out << "loopwright " LOOPWRIGHT_VERSION " with " << llvm::StringRef(isl_version()).trim()
        << "\n";
  });
  if (!cl::ParseCommandLineOptions(int(dashes - argv), argv,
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
