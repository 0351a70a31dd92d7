#include "tools/difftest/DiffTest.h"
#include "analyzer/Regions.h"
#include "analyzer/frontend/Frontend.h"
#include "ir/ExprPrinter.h"
#include "tools/Output.h"
#include "tools/Process.h"
#include "tools/Progress.h"
#include "tools/Report.h"
#include "tools/difftest/NestText.h"
#include "tools/difftest/Shrinker.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/Path.h>

#include <atomic>

namespace lw {
namespace {

using llvm::formatv;
using nests::Failure;

/// A time-out costs its whole limit at each step that shrinks.
constexpr int ShrinkAttempts = 400, TimeOutShrinkAttempts = 20;

/// How many programs with one symptom are shrunk. A wrong result says nothing of its cause.
size_t quotaFor(const Failure &failure) {
  return failure.kind == Failure::WrongResult ? 24 : failure.kind == Failure::ProgramCrash ? 4 : 1;
}

struct Tested {
  unsigned number = 0;
  nests::Nest nest;
  std::optional<Failure> failure;
  double seconds = 0;
  bool shrunk = false;
  /// Once it is shrunk: the dependence at stake, and what it has in common with its duplicates.
  std::string dependence, signature;
  /// The file that stands for it.
  std::string path;
};

size_t lengthOf(const Tested *tested) {
  return nests::kernelText(tested->nest).size();
}

/// The one that the fewest new orders keep: with a `>`, or else carried furthest out.
void findDependence(Tested &tested) {
  std::string messages;
  std::unique_ptr<SourceFile> file = parse({.path = "nest.c",
                                            .flags = std::vector<std::string>(),
                                            .text = kernelText(withAllInSight(tested.nest))},
                                           messages);
  std::vector<RegionReport::Dependence> all;
  for (const RegionReport &region : analyse(*file, selectCode(*file, {}), {}).regions)
    std::ranges::copy(region.dependences, std::back_inserter(all));
  tested.dependence = "none";
  tested.signature = tested.failure->symptom;
  if (all.empty())
    return;
  const auto &chosen = *std::ranges::max_element(all, {}, [](const auto &dependence) {
    const std::vector<int> &signs = dependence.vector.signs;
    return std::tuple(std::ranges::count(signs, -1) > 0, !dependence.carrier.empty(), signs,
                      dependence.kind == DependenceKind::Flow);
  });
  std::string aliases = hasAliases(tested.nest) ? ", behind pointers that alias" : "";
  tested.dependence = formatv("{0} {1} -> {2}, distance {3}, direction {4}{5}", nameOf(chosen.kind),
                              chosen.sourceReference, chosen.sinkReference,
                              distanceText(chosen.vector), directionText(chosen.vector), aliases);
  if (!tested.failure->stopsCompiler())
    tested.signature += directionText(chosen.vector) + aliases;
}

void shrinkFailures(const DiffTestRequest &request, std::vector<Tested *> failed) {
  std::ranges::stable_sort(failed, {}, lengthOf);
  std::map<std::string, size_t> taken;
  std::erase_if(failed, [&](const Tested *tested) {
    return ++taken[tested->failure->symptom] > quotaFor(*tested->failure);
  });
  inParallel(
      failed.size(), request.jobs, [] { return "failures shrunk"; },
      [&](size_t at) {
        Tested &tested = *failed[at];
        auto stillFails = [&](const nests::Nest &smaller) {
          std::optional<Failure> failure = tryNest(request.compiler, smaller);
          if (!failure || !failure->isLike(*tested.failure))
            return false;
          tested.failure = failure;
          return true;
        };
        tested.nest = shrink(tested.nest, stillFails,
                             tested.failure->isTimeOut() ? TimeOutShrinkAttempts : ShrinkAttempts);
        tested.shrunk = true;
        findDependence(tested);
      });
}

/// A lit test that fails for as long as the compiler does.
std::string findingText(const DiffTestRequest &request, const Tested &tested) {
  const Failure &failure = *tested.failure;
  auto limitOn = [&](Failure::Kind kind) {
    return failure.kind == kind ? "timeout " + std::to_string(request.compiler.seconds) + " " : "";
  };
  std::string command;
  for (char letter : request.compiler.command)
    command.append(letter == '%' ? 2 : 1, letter);
  return formatv("// RUN: {0}{1} %s -o %t\n// RUN: {2}%t\n"
                 "// Seed {3}, program {4}: {5}.\n// Dependence at stake: {6}.\n",
                 limitOn(Failure::CompilerTimeOut), command, limitOn(Failure::ProgramTimeOut),
                 request.series.seed, tested.number, failure.symptom, tested.dependence)
             .str() +
         programText(tested.nest, *checksumOf(tested.nest));
}

std::string numbersOf(const std::vector<Tested *> &programs) {
  std::vector<std::string> numbers;
  numbers.reserve(programs.size());
  for (const Tested *tested : programs)
    numbers.push_back(std::to_string(tested->number));
  return (programs.size() == 1 ? "program " : "programs ") + joined(numbers, ", ");
}

/// Writes the shortest of each set of duplicates, and returns the report's lines.
std::string writeFindings(const DiffTestRequest &request, const std::vector<Tested *> &failed,
                          size_t &findings) {
  std::map<std::string, std::vector<Tested *>> duplicates, unshrunk;
  for (Tested *tested : failed)
    if (tested->shrunk)
      duplicates[tested->signature].push_back(tested);
    else if (tested->failure->stopsCompiler())
      duplicates[tested->failure->symptom].push_back(tested);
    else
      unshrunk[tested->failure->symptom].push_back(tested);
  std::string report;
  for (auto &[signature, group] : duplicates) {
    const Tested &best = **std::ranges::min_element(
        group, {}, [](auto *tested) { return std::pair(!tested->shrunk, lengthOf(tested)); });
    std::string path = formatv("{0}/{1}-{2}-{3}.c", request.directory, nameOf(best.failure->kind),
                               request.series.seed, best.number);
    std::string text = findingText(request, best);
    makeDirectory(request.directory);
    writeOutput(path, text);
    for (Tested *tested : group)
      tested->path = path;
    report += formatv("{0}: {1}\n  {2} lines, from {3}\n  dependence at stake: {4}\n", path,
                      best.failure->symptom, std::ranges::count(text, '\n'), numbersOf(group),
                      best.dependence);
  }
  for (auto &[symptom, group] : unshrunk)
    report += formatv("not shrunk: {0} in {1}; --first N --count 1 takes one alone\n", symptom,
                      numbersOf(group));
  findings = duplicates.size();
  return report;
}

/// XML has no way to write most control characters, and compilers' output need not be UTF-8.
std::string xmlText(std::string text) {
  std::ranges::replace_if(
      text, [](char letter) { return !llvm::isPrint(letter) && letter != '\n'; }, '?');
  std::string escaped;
  llvm::raw_string_ostream out(escaped);
  llvm::printHTMLEscaped(text, out);
  return escaped;
}

std::string junitText(const DiffTestRequest &request, const std::vector<Tested> &all,
                      size_t failures) {
  std::string text =
      formatv("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
              "<testsuite name=\"{0}\" tests=\"{1}\" failures=\"{2}\" errors=\"0\">\n",
              xmlText(request.compiler.command), all.size(), failures);
  for (const Tested &tested : all) {
    text += formatv(R"(<testcase classname="difftest.seed{0}" name="program{1}" time="{2:F3}">)",
                    request.series.seed, tested.number, tested.seconds);
    if (tested.failure)
      text += formatv(R"(<failure type="{0}" message="{1}">{2}</failure>)",
                      nameOf(tested.failure->kind), xmlText(tested.failure->symptom),
                      xmlText(tested.path + "\n" + tested.failure->output));
    text += "</testcase>\n";
  }
  return text + "</testsuite>\n</testsuites>\n";
}

} // namespace

ExitStatus runDiffTest(const DiffTestRequest &request) {
  // Better now than after the whole run.
  if (llvm::sys::fs::exists(request.directory) && !llvm::sys::fs::is_directory(request.directory))
    throw UsageError("--out needs a directory, and '" + request.directory + "' is none");
  if (llvm::StringRef folder = llvm::sys::path::parent_path(request.junit); !folder.empty())
    makeDirectory(folder.str());
  checkCompiler(request.compiler);
  std::vector<Tested> all(request.series.count);
  std::atomic<size_t> failures = 0;
  inParallel(
      all.size(), request.jobs, [&] { return "programs, " + std::to_string(failures) + " failed"; },
      [&](size_t at) {
        Tested &tested = all[at];
        auto start = std::chrono::steady_clock::now();
        tested.number = request.series.first + at;
        tested.nest = nests::generate(request.series.seed, tested.number);
        tested.failure = tryNest(request.compiler, tested.nest);
        tested.seconds = secondsSince(start);
        failures += tested.failure.has_value();
      });
  std::vector<Tested *> failed;
  std::map<Failure::Kind, size_t> counts;
  for (Tested &tested : all)
    if (tested.failure) {
      failed.push_back(&tested);
      ++counts[tested.failure->kind];
    }
  shrinkFailures(request, failed);
  size_t findings = 0;
  std::string report = writeFindings(request, failed, findings);
  report += formatv("{0} with seed {1}: {2} passed", counted(all.size(), "program"),
                    request.series.seed, all.size() - failed.size());
  for (auto [kind, count] : counts)
    report += formatv(", {0} {1}", count, nameOf(kind));
  writeOutput("-", report + "; " + counted(findings, "finding") + "\n");
  if (!request.junit.empty())
    writeOutput(request.junit, junitText(request, all, failed.size()));
  return failed.empty() ? Done : Refused;
}

} // namespace lw
