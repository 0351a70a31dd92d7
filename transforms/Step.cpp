#include "transforms/Step.h"
#include "ir/ExprPrinter.h"

#include <algorithm>
#include <regex>
#include <sstream>

namespace lw {
namespace {

constexpr int64_t MaxNumber = 1 << 20;
constexpr size_t MaxStepLength = 1000;

struct StepKind {
  std::string_view name, example;
  /// How many words come first at most.
  size_t words;
  /// One letter for each argument: `w` a word, `l` a loop, `s` a loop with a size, `f` a loop with
  /// a negative factor.
  const char *arguments;
  steps::Action *action;
  bool needsOutline = false;
};

constexpr StepKind Kinds[] = {
    {"interchange", "interchange(i,j)", 0, "ll", steps::interchange},
    {"permute", "permute(k,i,j)", 0, "ll+", steps::permute},
    {"tile", "tile(i:32,j:32)", 0, "s+", steps::tile},
    {"skew", "skew(j,i:1)", 0, "l[sf]", steps::skew},
    {"reverse", "reverse(i)", 0, "l", steps::reverse},
    {"shift", "shift(i:1)", 0, "[sf]", steps::shift},
    {"fuse", "fuse(i,j)", 0, "ll+", steps::fuse},
    {"distribute", "distribute(i)", 0, "l", steps::distribute},
    {"unroll-jam", "unroll-jam(i:4)", 0, "s", steps::unrollJam},
    {"parallel", "parallel(i)", 0, "l", steps::parallel},
    {"wavefront", "wavefront(i,j)", 0, "ll+", steps::wavefront},
    {"vectorize", "vectorize(j)", 0, "[ls]", steps::vectorize, true},
    {"pack", "pack(B,k.tile)", 1, "wl", steps::pack, true},
    {"register-tile", "register-tile(i:6,j:8)", 0, "ss", steps::registerTile, true},
    {"outline", "outline(12,30)", 2, "ww?", nullptr, true},
    {"bundle", "bundle(32)", 1, "w", steps::bundle, true},
    {"privatize", "privatize(sum,row)", 16, "w+", nullptr, true},
    {"cut", "cut(S2,i)", 1, "wl", steps::cut, true},
    {"move", "move(S2,S1)", 2, "ww", steps::move, true},
    {"wrap", "wrap(S1,k)", 2, "ww", steps::wrap, true},
    {"split", "split(S2,i,k.tile)", 1, "wll", steps::split, true},
};

const StepKind &kindNamed(const std::string &name, const std::string &text) {
  const auto *kind = std::ranges::find(Kinds, name, &StepKind::name);
  if (kind == std::end(Kinds))
    throw UsageError("'" + text + "' is not a step; the steps are " + stepExamples());
  return *kind;
}

StepLoop loopFrom(const std::smatch &match) {
  StepLoop loop{.counter = match[1], .suffix = match[3]};
  std::string place = match[2].matched ? match[2] : match[4];
  if (place.starts_with('S'))
    loop.statement = place;
  else
    loop.line = std::stoul("0" + place);
  if (match[5].matched)
    loop.number = std::stoll(match[5]);
  return loop;
}

} // namespace

std::string stepExamples() {
  std::vector<std::string> examples;
  for (const StepKind &kind : Kinds)
    examples.emplace_back(kind.example);
  return joined(examples, ", ");
}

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
  static const std::string place = R"((?:@(\d{1,9}|S\d{1,9}(?:\.\d)*))?)";
  static const std::regex word(R"(^\s*([^\s,]+)\s*,)");
  static const std::regex loopName(R"(^\s*([^\s\d@.:,();-][^\s@.:,();]*))" + place +
                                   R"(((?:\.(?:(?:sub)*tile|wave|copy))*))" + place +
                                   R"(\s*(?::\s*([-+]?\d{1,18})\s*)?,)");
  for (std::smatch match; !list.empty(); list = match.suffix()) {
    bool isWord = letters.size() < kind.words;
    if (!std::regex_search(list, match, isWord ? word : loopName))
      throw malformed(expected);
    if (isWord) {
      step.words.push_back(match[1]);
      letters += 'w';
      continue;
    }
    const StepLoop &loop = step.loops.emplace_back(loopFrom(match));
    if (loop.number && (*loop.number == 0 || std::abs(*loop.number) > MaxNumber))
      throw malformed("a size or factor is not 0 and at most " + std::to_string(MaxNumber));
    letters += !loop.number ? 'l' : *loop.number > 0 ? 's' : 'f';
  }
  if (!std::regex_match(letters, std::regex(kind.arguments)))
    throw malformed(expected);
  return step;
}

std::vector<Step> parseSteps(const std::string &list) {
  std::vector<Step> steps;
  std::istringstream parts(list + ";");
  for (std::string step; std::getline(parts, step, ';');)
    steps.push_back(parseStep(step));
  return steps;
}

std::string toString(const StepLoop &loop) {
  return loop.counter + (loop.line ? "@" + std::to_string(loop.line) : "") + loop.suffix +
         (loop.statement.empty() ? "" : "@" + loop.statement);
}

std::string toString(const Step &step) {
  std::vector<std::string> arguments = step.words;
  for (const StepLoop &loop : step.loops)
    arguments.push_back(toString(loop) + (loop.number ? ":" + std::to_string(*loop.number) : ""));
  return step.name + "(" + joined(arguments, ",") + ")";
}

std::string toString(const std::vector<Step> &steps) {
  std::string text;
  for (const Step &step : steps)
    text += (text.empty() ? "" : "; ") + toString(step);
  return text;
}

bool needsOutline(const Step &step) {
  return kindNamed(step.name, step.name).needsOutline;
}

Plan apply(const Step &step, Plan plan, const StepContext &context) {
  if (steps::Action *action = kindNamed(step.name, toString(step)).action)
    action(step, plan, context);
  return plan;
}

} // namespace lw
