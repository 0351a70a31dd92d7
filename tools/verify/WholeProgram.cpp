#include "tools/verify/WholeProgram.h"
#include "ir/ExprPrinter.h"

#include <cmath>

namespace lw::verification {
namespace {

constexpr int TimedRuns = 3;

Program build(Workbench &bench, const Function &main, const Version &version, Purpose purpose) {
  try {
    return bench.build(version, purpose, "");
  } catch (const BuildFailure &failure) {
    if (&version == &bench.original)
      throw UsageError(std::string("the original does not build as a program; other sources and "
                                   "libraries go in --link: ") +
                       failure.what());
    throw Mismatch(main.span, version.label + " does not build as the original does",
                   {failure.what()});
  }
}

/// A program that never gets to the function would pass with any rewrite of it.
void checkIsCalled(Workbench &bench, const Function &main, const Function &function) {
  Version trapped{"the original", bench.original.text};
  size_t brace = function.body->span.begin;
  if (&function == &main || trapped.text[brace] != '{' || function.isConstexpr)
    return;
  trapped.text.insert(brace + 1, "__builtin_trap();");
  if (bench.run(build(bench, main, trapped, Purpose::Checking), {}, OriginalSeconds).succeeded())
    throw UsageError("run without arguments, main never calls '" + function.name + "'");
}

} // namespace

std::string checkWholeProgram(Workbench &bench, const Function &main,
                              const std::vector<const Function *> &callees,
                              const std::vector<Version> &versions) {
  Program original = build(bench, main, bench.original, Purpose::Checking);
  Ended first = bench.run(original, {}, OriginalSeconds);
  if (!first.succeeded())
    throw UsageError("the original program fails: " + bench.causeOf(original, first));
  Ended again = bench.run(original, {}, OriginalSeconds);
  auto [lines, varying] = countLines(first.output + first.errors, again.output + again.errors);
  if (lines == 0)
    throw UsageError("the original program prints nothing, so there is nothing to compare");
  for (const Function *function : callees)
    checkIsCalled(bench, main, *function);
  for (const Version &version : versions) {
    Program program = build(bench, main, version, Purpose::Checking);
    Ended ran = bench.run(program, {}, limitFor(version, first.seconds));
    if (!ran.succeeded())
      throw Mismatch(main.span, version.label + " makes the program fail",
                     {bench.causeOf(program, ran)});
    for (const std::string &difference :
         {compareLines(first.output, again.output, ran.output, "standard output"),
          compareLines(first.errors, again.errors, ran.errors, "standard error")})
      if (!difference.empty())
        throw Mismatch(main.span, version.label + " changes what the program prints", {difference});
  }
  return "one run under sanitizers; outputs: " + counted(lines, "printed line") +
         (varying ? ", less the words in " + std::to_string(varying) + " that vary from run to run"
                  : "");
}

Timing timeWholeProgram(Workbench &bench, const Function &main, const Version &version) {
  Program original = build(bench, main, bench.original, Purpose::Timing);
  Program rewritten = build(bench, main, version, Purpose::Timing);
  Timing timing{"the whole program", HUGE_VAL, HUGE_VAL};
  for (int count = 0; count < TimedRuns; ++count) {
    timing.original = std::min(timing.original, bench.run(original, {}, OriginalSeconds).seconds);
    Ended ran = bench.run(rewritten, {}, limitFor(version, timing.original));
    if (!ran.succeeded())
      throw Mismatch(main.span, version.label + " makes the program fail",
                     {bench.causeOf(rewritten, ran)});
    timing.rewritten = std::min(timing.rewritten, ran.seconds);
  }
  return timing;
}

} // namespace lw::verification
