#include "transforms/LoopNames.h"

#include <algorithm>
#include <span>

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

bool comesBefore(const Node *a, const Node *b) {
  return a->span.end <= b->span.begin;
}

bool apart(const Node *a, const Node *b) {
  return !nested(a, b);
}

/// Every way to read the step's remaining names as loops that are `related` to one another.
void appendReadings(const std::vector<Nodes> &matches, bool (*related)(const Node *, const Node *),
                    Nodes chosen, std::vector<Nodes> &readings) {
  if (chosen.size() == matches.size())
    return readings.push_back(chosen);
  for (const Node *loop : matches[chosen.size()])
    if (std::ranges::all_of(chosen, [&](const Node *other) { return related(other, loop); })) {
      chosen.push_back(loop);
      appendReadings(matches, related, chosen, readings);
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
    if (!repeated.empty() && step.name != "fuse")
      found = repeated;
  }
  std::vector<Nodes> readings;
  // Names of fused loops, and of the pieces of a distributed one, fit only the plan that has them.
  bool fuses = step.name == "fuse";
  for (auto *related : {fuses ? comesBefore : nested, fuses ? apart : nested,
                        +[](const Node *, const Node *) { return true; }})
    if (readings.empty())
      appendReadings(matches, related, {}, readings);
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

/// The siblings from the first that holds any of the nodes to the last.
Nodes covering(const Nodes &nodes, const Step &step) {
  auto holdsAll = [&](const Node *outer) {
    return std::ranges::all_of(nodes, [&](auto *node) { return encloses(outer, node); });
  };
  const Node *top = nodes.front();
  while (top && !holdsAll(top))
    top = top->parent;
  if (std::ranges::count(nodes, top))
    return {top};
  auto holdsAny = [&](const Node *outer) {
    return std::ranges::any_of(nodes, [&](auto *node) { return encloses(outer, node); });
  };
  Nodes run;
  if (top)
    run.assign(std::ranges::find_if(top->children, holdsAny),
               std::find_if(top->children.rbegin(), top->children.rend(), holdsAny).base());
  if (run.empty() || !std::ranges::all_of(run, &Node::isLoop))
    throw UsageError("the loops of " + toString(step) +
                     (step.name == "fuse" ? " do not follow each other directly"
                                          : " are not nested in one another"));
  return run;
}

/// The outermost code with a loop that starts at a place such as "12" or "12.5", or null.
const Node *nestAt(const Nodes &nodes, const std::string &place) {
  const Node *found = nullptr;
  walk(nodes, [&](const Node &node) {
    std::string line = std::to_string(node.span.line);
    if (!found && containsLoop(&node) && node.kind != Node::Block &&
        (place == line || place == line + "." + std::to_string(node.span.column)))
      found = &node;
  });
  return found;
}

Region outlined(const std::vector<Region> &code, const Step &step) {
  for (const Region &region : code)
    if (const Node *first = nestAt(region.nodes, step.words.front())) {
      const Nodes &siblings = first->parent->children;
      auto from = std::ranges::find(siblings, first);
      auto to = std::find(from, siblings.end(), nestAt({from, siblings.end()}, step.words.back()));
      if (to == siblings.end())
        throw UsageError(toString(step) + ": no later loop of the same block starts at line " +
                         step.words.back());
      return {region.function, {from, to + 1}};
    }
  throw UsageError(toString(step) + ": no loop of the selected code starts at line " +
                   step.words.front());
}

bool overlap(const Region &a, const Region &b) {
  return a.span().begin < b.span().end && b.span().begin < a.span().end;
}

} // namespace

Step outlineStep(const Region &region) {
  Step step{"outline"};
  for (const Node *end : {region.source().front(), region.source().back()}) {
    std::string place = std::to_string(end->span.line);
    if (nestAt(region.function->body->children, place) != end)
      place += "." + std::to_string(end->span.column);
    if (!std::ranges::count(step.words, place))
      step.words.push_back(place);
  }
  return step;
}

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
  auto firstOutline = std::ranges::find(steps, "outline", &Step::name);
  std::vector<NestSteps> nests;
  for (Step &step : std::span(steps.begin(), firstOutline)) {
    if (step.loops.empty())
      throw UsageError(toString(step) +
                       " needs outline(LINE) before it, to say which nest it is about");
    resolve(step, all, named);
    Nodes own;
    std::ranges::transform(step.loops, std::back_inserter(own), &StepLoop::origin);
    named.insert(named.end(), own.begin(), own.end());
    NestSteps joined{{functionOf.at(own.front()), covering(own, step)}};
    std::erase_if(nests, [&](const NestSteps &nest) {
      if (!overlap(nest.region, joined.region))
        return false;
      joined.region.nodes.insert(joined.region.nodes.end(), nest.region.nodes.begin(),
                                 nest.region.nodes.end());
      joined.region.nodes = covering(joined.region.nodes, step);
      joined.steps.insert(joined.steps.end(), nest.steps.begin(), nest.steps.end());
      return true;
    });
    joined.steps.push_back(step);
    nests.push_back(joined);
  }
  // After `outline`, names are looked up in the plan alone.
  for (const Step &step : std::span(firstOutline, steps.end())) {
    if (step.name == "outline") {
      Region region = outlined(code, step);
      if (std::ranges::any_of(nests, [&](auto &nest) { return overlap(nest.region, region); }))
        throw UsageError(toString(step) + " must come before the other steps on its loops");
      nests.push_back({region, {}});
    }
    nests.back().steps.push_back(step);
  }
  std::ranges::sort(nests, {}, [](const NestSteps &nest) { return nest.region.span().begin; });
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
        if (node.kind == loop->kind && node.isLoop == loop->isLoop &&
            node.span.begin == loop->span.begin &&
            (!node.variable || !loop->variable || node.variable->name == loop->variable->name))
          found = &node;
      });
      complete &= (loop = found) != nullptr;
    };
    NestSteps own{{&function, nest.region.nodes}, nest.steps};
    std::ranges::for_each(own.region.nodes, translate);
    for (Step &step : own.steps)
      for (StepLoop &loop : step.loops)
        if (loop.origin)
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
