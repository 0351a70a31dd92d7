#include "transforms/LoopNames.h"

#include <algorithm>

namespace lw {
namespace {

std::string listOf(const Nodes &loops) {
  constexpr size_t Shown = 12;
  std::string text;
  for (size_t at = 0; at < std::min(loops.size(), Shown); ++at)
    text +=
        (at ? ", " : "") + loops[at]->variable->name + "@" + std::to_string(loops[at]->span.line);
  return text + (loops.size() > Shown ? ", ..." : "");
}

bool nested(const Node *a, const Node *b) {
  return encloses(a, b) || encloses(b, a);
}

/// Every way to read the step's remaining names as loops that are nested in one another.
void appendReadings(const std::vector<Nodes> &matches, Nodes chosen, std::vector<Nodes> &readings) {
  if (chosen.size() == matches.size())
    return readings.push_back(chosen);
  for (const Node *loop : matches[chosen.size()])
    if (std::ranges::all_of(chosen, [&](const Node *other) { return nested(loop, other); })) {
      chosen.push_back(loop);
      appendReadings(matches, chosen, readings);
      chosen.pop_back();
    }
}

/// `earlier` holds the loops of earlier steps, which settle what they can of an ambiguity.
void resolve(Step &step, const Nodes &all, const Nodes &earlier) {
  std::vector<Nodes> matches;
  for (const StepLoop &name : step.loops) {
    Nodes &found = matches.emplace_back();
    std::ranges::copy_if(all, std::back_inserter(found), [&](const Node *loop) {
      return loop->variable->name == name.counter && (!name.line || loop->span.line == name.line);
    });
    if (found.empty())
      throw UsageError(toString(step) + ": there is no loop '" + toString(name) + "'; " +
                       (all.empty() ? "the selected code has no counted loop outside pragmas"
                                    : "the loops are " + listOf(all)));
    Nodes repeated;
    std::ranges::copy_if(found, std::back_inserter(repeated),
                         [&](const Node *loop) { return std::ranges::count(earlier, loop); });
    if (!repeated.empty())
      found = repeated;
  }
  std::vector<Nodes> readings;
  appendReadings(matches, {}, readings);
  if (readings.empty())
    throw UsageError("the loops of " + toString(step) + " are not nested in one another");
  auto elsewhere = [&](const Nodes &reading) {
    return std::ranges::none_of(earlier, [&](auto *loop) { return nested(loop, reading[0]); });
  };
  if (!std::ranges::all_of(readings, elsewhere))
    std::erase_if(readings, elsewhere);
  for (size_t at = 0; at < step.loops.size(); ++at) {
    Nodes choices;
    for (const Nodes &reading : readings)
      if (!std::ranges::count(choices, reading[at]))
        choices.push_back(reading[at]);
    if (choices.size() > 1 && choices.front()->span.line == choices.back()->span.line)
      throw UsageError(
          toString(step) + ": '" + step.loops[at].counter + "' names several loops at line " +
          std::to_string(choices.front()->span.line) + "; give each a line of its own");
    if (choices.size() > 1)
      throw UsageError(toString(step) + ": '" + step.loops[at].counter +
                       "' names several loops; write one of " + listOf(choices) +
                       ", or narrow with --function or --line");
    step.loops[at].origin = choices.front();
  }
}

} // namespace

std::vector<NestSteps> resolveSteps(const std::vector<Region> &code, std::vector<Step> steps) {
  Nodes all, named;
  std::set<std::pair<unsigned, std::string>> seen;
  std::map<const Node *, const Function *> functionOf;
  for (const Region &region : code)
    walk(region.nodes, [&](const Node &node) {
      // The instantiations of a template have one text.
      if (node.isLoop && node.variable &&
          (region.function->instance.empty() ||
           seen.emplace(node.span.begin, node.variable->name).second)) {
        all.push_back(&node);
        functionOf[&node] = region.function;
      }
    });
  for (Step &step : steps) {
    resolve(step, all, named);
    for (const StepLoop &loop : step.loops)
      named.push_back(loop.origin);
  }
  std::vector<NestSteps> nests;
  for (const Node *loop : all) {
    bool covered = !nests.empty() && encloses(nests.back().region.nodes[0], loop);
    if (covered || !std::ranges::count(named, loop))
      continue;
    NestSteps &nest = nests.emplace_back(NestSteps{{functionOf[loop], {loop}}, {}});
    std::ranges::copy_if(steps, std::back_inserter(nest.steps),
                         [&](const Step &step) { return encloses(loop, step.loops[0].origin); });
  }
  return nests;
}

std::vector<NestSteps> inEachInstance(const SourceFile &file, const NestSteps &nest) {
  if (nest.region.function->instance.empty())
    return {nest};
  std::vector<NestSteps> result;
  for (const Function &function : file.functions) {
    if (function.span.begin != nest.region.function->span.begin)
      continue;
    bool complete = true;
    auto translate = [&](const Node *&loop) {
      const Node *found = nullptr;
      walk({function.body}, [&](const Node &node) {
        if (node.isLoop && node.span.begin == loop->span.begin &&
            node.variable->name == loop->variable->name)
          found = &node;
      });
      complete &= (loop = found) != nullptr;
    };
    NestSteps own{{&function, nest.region.nodes}, nest.steps};
    translate(own.region.nodes.front());
    for (Step &step : own.steps)
      for (StepLoop &loop : step.loops)
        translate(loop.origin);
    if (complete)
      result.push_back(own);
  }
  return result;
}

StepLoop nameOf(const Function &function, const Node *loop) {
  int namesakes = 0;
  walk({function.body}, [&](const Node &node) {
    namesakes += node.isLoop && node.variable && node.variable->name == loop->variable->name;
  });
  return {
      .counter = loop->variable->name, .line = namesakes > 1 ? loop->span.line : 0, .origin = loop};
}

} // namespace lw
