#include "transforms/Step.h"

#include <algorithm>
#include <regex>

namespace lw {
namespace {

constexpr int64_t MaxNumber = 1 << 20;
constexpr size_t MaxStepLength = 1000;

struct StepKind {
  std::string_view name, example;
  /// One letter for each argument: `l` a loop, `s` a loop with a size, `f` a loop with a factor.
  const char *arguments;
  Plan (*apply)(const Step &, Plan);
};

constexpr StepKind Kinds[] = {
    {"interchange", "interchange(i,j)", "ll", steps::interchange},
    {"permute", "permute(k,i,j)", "ll+", steps::permute},
    {"tile", "tile(i:32,j:32)", "s+", steps::tile},
    {"skew", "skew(j,i:1)", "l[sf]", steps::skew},
    {"reverse", "reverse(i)", "l", steps::reverse},
    {"parallel", "parallel(i)", "l", steps::parallel},
};

const StepKind &kindNamed(const std::string &name, const std::string &text) {
  const auto *kind = std::ranges::find(Kinds, name, &StepKind::name);
  if (kind != std::end(Kinds))
    return *kind;
  std::string known;
  for (const StepKind &each : Kinds)
    known.append(known.empty() ? "" : ", ").append(each.example);
  throw UsageError("'" + text + "' is not a step; the steps are " + known);
}

} // namespace

Step parseStep(std::string_view written) {
  if (written.size() > MaxStepLength)
    throw UsageError("a step is at most " + std::to_string(MaxStepLength) + " characters long");
  std::string text(written);
  std::smatch parts;
  std::regex_search(text, parts, std::regex(R"(^\s*([\w-]*)\s*(\((.*)\)\s*$)?)"));
  const StepKind &kind = kindNamed(parts[1], text);
  auto malformed = [&](const std::string &why) {
    return UsageError("malformed step '" + text + "': " + why);
  };
  std::string expected = "write it like " + std::string(kind.example);

  Step step{parts[1], {}};
  std::string list = parts[3].str() + ",", letters;
  std::regex argument(
      R"(^\s*([^\s\d@.:,();-][^\s@.:,();]*)(?:@(\d{1,9}))?((?:\.tile)*)(?:@(\d{1,9}))?\s*(?::\s*([-+]?\d{1,18})\s*)?,)");
  for (std::smatch match; !list.empty(); list = match.suffix()) {
    if (!std::regex_search(list, match, argument))
      throw malformed(expected);
    StepLoop &loop = step.loops.emplace_back(StepLoop{match[1]});
    loop.line = std::stoul("0" + (match[2].matched ? match[2] : match[4]).str());
    loop.tileLevel = int(match[3].length() / std::string_view(".tile").size());
    if (match[5].matched)
      loop.number = std::stoll(match[5]);
    if (loop.number && (*loop.number == 0 || std::abs(*loop.number) > MaxNumber))
      throw malformed("a size or factor is not 0 and at most " + std::to_string(MaxNumber));
    letters += !loop.number ? 'l' : *loop.number > 0 ? 's' : 'f';
  }
  if (!std::regex_match(letters, std::regex(kind.arguments)))
    throw malformed(expected);
  return step;
}

std::string toString(const StepLoop &loop) {
  std::string text = loop.counter + (loop.line ? "@" + std::to_string(loop.line) : "");
  for (int level = 0; level < loop.tileLevel; ++level)
    text += ".tile";
  return text;
}

std::string toString(const Step &step) {
  std::string text;
  for (const StepLoop &loop : step.loops)
    text += (text.empty() ? "" : ",") + toString(loop) +
            (loop.number ? ":" + std::to_string(*loop.number) : "");
  return step.name + "(" + text + ")";
}

std::string toString(const std::vector<Step> &steps) {
  std::string text;
  for (const Step &step : steps)
    text += (text.empty() ? "" : "; ") + toString(step);
  return text;
}

Plan apply(const Step &step, Plan plan) {
  return kindNamed(step.name, toString(step)).apply(step, std::move(plan));
}

} // namespace lw
