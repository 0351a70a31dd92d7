// The command line.
#include "analyzer/Regions.h"
#include "analyzer/frontend/Frontend.h"
#include "codegen/offload/Offload.h"
#include "codegen/rewrite/Rewrite.h"
#include "tools/Diagnostics.h"
#include "tools/Output.h"
#include "tools/Report.h"

#include <isl/version.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/Signals.h>
#include <llvm/Support/raw_ostream.h>

#include <unistd.h>

namespace lw {
namespace {

namespace cl = llvm::cl;

enum ExitStatus { Done = 0, Refused = 1, BadInput = 2, Fault = 3 };
enum class Format { Text, Json };
enum class Devices { Cpu, Gpu, Both };

/// Options belong to subcommands, which also keeps them apart from the hundreds that LLVM
/// registers.
struct Options {
  cl::OptionCategory category{"Options"};
  cl::SubCommand deps{"deps", "Show IN/OUT sets, dependences and what each loop allows"};
  cl::SubCommand transform{"transform", "Reorder loops by the given steps, if that is legal"};
  cl::SubCommand offload{"offload", "Run loops on an OpenCL device"};
  cl::SubCommand config{"config", "Print the flags that build offloaded code"};
  cl::SubCommandGroup readers{&deps, &transform, &offload};
  cl::SubCommandGroup rewriters{&transform, &offload};
  cl::cat ours{category};

  cl::opt<std::string> file{cl::Positional, cl::desc("FILE [-- COMPILER FLAGS]"), cl::sub(readers),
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

  cl::opt<Format> format{"format", cl::desc("Form of the report"),
                         cl::values(clEnumValN(Format::Text, "text", "For people (default)"),
                                    clEnumValN(Format::Json, "json", "For programs")),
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
      cl::sub(rewriters), ours};
  cl::list<std::string> steps{"step",
                              cl::desc("interchange(i,j), permute(k,i,j), tile(i:32,j:32), "
                                       "skew(j,i:1), reverse(i) or parallel(i); may be repeated"),
                              cl::value_desc("STEP"), cl::sub(transform), ours};
  cl::opt<Devices> devices{
      "device",
      cl::desc("Kernels to generate"),
      cl::init(Devices::Both),
      cl::values(
          clEnumValN(Devices::Cpu, "cpu", "Tiled, with explicit vectors"),
          clEnumValN(Devices::Gpu, "gpu", "A work-item for each iteration"),
          clEnumValN(Devices::Both, "both", "The device's type picks at run time (default)")),
      cl::sub(offload),
      ours};
  cl::opt<bool> always{"always", cl::desc("Offload also what is unlikely to gain"),
                       cl::sub(offload), ours};
  cl::opt<unsigned> vectorBytes{
      "vector-bytes",
      cl::desc("Vector width for CPU kernels: 16, 32 or 64 (default: this machine's)"),
      cl::value_desc("N"), cl::sub(offload), ours};

  cl::opt<bool> cflags{"cflags", cl::desc("Compiler flags"), cl::sub(config), ours};
  cl::opt<bool> libs{"libs", cl::desc("Linker flags"), cl::sub(config), ours};
};

std::string shellWord(const std::string &word) {
  auto plain = [](unsigned char c) { return std::isalnum(c) || std::strchr("/._+-", c); };
  if (std::ranges::all_of(word, plain))
    return word;
  std::string quoted = "'";
  for (char c : word)
    quoted += c == '\'' ? "'\\''" : std::string(1, c);
  return quoted + "'";
}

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

void deliver(const Options &options, const SourceFile &file, const std::vector<Edit> &edits) {
  if (options.inPlace && edits.empty())
    return;
  std::string text = applyEdits(file.text, edits);
  writeOutput(options.inPlace ? file.path : options.output,
              options.diff ? unifiedDiff(file, text) : text);
}

ExitStatus runTransform(const Options &options, const SourceFile &file,
                        const std::vector<Region> &code, const std::vector<Step> &steps) {
  std::vector<Edit> edits;
  for (const NestSteps &nest : resolveSteps(code, steps)) {
    try {
      withinBudget(nest.region.span(), [&] { edits.push_back(rewriteNest(file, nest)); });
    } catch (const Refusal &refusal) {
      Finding why = refusal.finding;
      // A refusal from below the legality check knows the construct, and not the request.
      if (!why.message.starts_with(toString(nest.steps)))
        why = {nest.region.span(),
               toString(nest.steps) + " cannot be applied safely",
               {{why.where.line ? why.where : nest.region.span(), why.message}},
               why.tag};
      llvm::errs() << format(file, "error", why);
      return Refused;
    }
  }
  deliver(options, file, edits);
  return Done;
}

ExitStatus runOffload(const Options &options, const SourceFile &file,
                      const std::vector<Region> &code) {
  OffloadOptions request{.rules = options.rules, .always = options.always, .target = hostTarget()};
  if (options.devices != Devices::Both)
    request.devices = {options.devices == Devices::Cpu ? Device::Cpu : Device::Gpu};
  if (options.vectorBytes)
    request.target = withVectorBytes(request.target, int(options.vectorBytes));
  Offloaded result = offload(file, code, request);
  if (result.remarks.empty())
    result.remarks.push_back({{}, "there is no loop to offload", {}, "offload"});
  for (const Finding &remark : result.remarks)
    llvm::errs() << format(file, "remark", remark);
  deliver(options, file, result.edits);
  return Done;
}

ExitStatus run(const Options &options, std::optional<std::vector<std::string>> flags) {
  if (options.config)
    return runConfig(options);
  if (!options.deps && !options.transform && !options.offload)
    throw UsageError("expected a command: deps, transform, offload or config; see --help");
  if (options.file.empty())
    throw UsageError("expected a source file");
  if (options.inPlace && (options.diff || options.output.getNumOccurrences()))
    throw UsageError("--in-place goes with neither -o nor --diff");
  if (options.transform && options.steps.empty())
    throw UsageError("transform needs a --step, such as --step 'interchange(i,j)'");
  if (options.line.getNumOccurrences() && options.line == 0)
    throw UsageError("lines count from 1");
  if (options.vectorBytes.getNumOccurrences() &&
      !std::set{16U, 32U, 64U}.contains(options.vectorBytes))
    throw UsageError("--vector-bytes is 16, 32 or 64");
  std::vector<Step> steps;
  for (const std::string &list : options.steps)
    for (llvm::StringRef step : llvm::split(list, ';'))
      steps.push_back(parseStep(step));

  std::unique_ptr<SourceFile> file = parse({options.file, std::move(flags), options.database});
  std::vector<Region> code = selectCode(*file, {options.function, options.line});
  if (options.transform)
    return runTransform(options, *file, code, steps);
  if (options.offload)
    return runOffload(options, *file, code);
  Report report = analyse(*file, code, options.direct);
  writeOutput(options.output,
              options.format == Format::Json ? toJson(report) : toText(report, options.signs));
  return Done;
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
