#include "tools/checks/Advice.h"
#include "analyzer/DependenceAnalysis.h"
#include "analyzer/ModelBuilder.h"
#include "analyzer/Regions.h"
#include "codegen/rewrite/Rewrite.h"
#include "transforms/ApplySteps.h"
#include "transforms/planner/Locality.h"

#include <algorithm>

namespace lw {
namespace {

/// Steps whose loops nest in one another, and their checked rewrite.
struct Change {
  const Node *root;
  std::vector<Step> steps;
  std::vector<std::pair<std::string, Finding>> warnings;
  Edit edit;
};

bool isPerfectNest(const Node &loop) {
  return std::ranges::none_of(loop.children, containsLoop) ||
         (loop.children.size() == 1 && loop.children[0]->isLoop &&
          isPerfectNest(*loop.children[0]));
}

class Adviser {
public:
  Adviser(Subject &subject, const Region &region)
      : subject(subject), file(subject.exact()), function(*region.function),
        reassociate(subject.flag("parallel", "ReorderFloatingPoint")), model(buildModel(region)),
        locality(model) {}

  std::vector<Change> run() {
    std::set<Nodes> chains;
    for (const Statement &statement : model.statements)
      if (const Nodes &chain = statement.loops;
          !chain.empty() && std::ranges::all_of(chain, &Node::isLoop) &&
          std::ranges::none_of(chain.back()->children, containsLoop) && chains.insert(chain).second)
        adviseOnTiles(chain, adviseOnOrder(chain));
    adviseOnThreads(model.region.nodes);
    return changes;
  }

private:
  struct Nest {
    Model model;
    Constraints constraints;
  };

  StepLoop nameFor(const Node *loop) const { return nameOf(function, loop->original); }

  /// Adds the step to those of its nest, if its warning would be shown and all of them are legal.
  bool accept(const std::string &check, const Proposal &proposal, const Finding &finding) {
    if (!subject.host.shows(check, finding.where))
      return false;
    Change joined{proposal.place};
    auto overlaps = [&](const Change &other) {
      return encloses(other.root, proposal.place) || encloses(proposal.place, other.root);
    };
    for (const Change &other : changes)
      if (overlaps(other)) {
        joined.root = encloses(other.root, joined.root) ? other.root : joined.root;
        std::ranges::copy(other.steps, std::back_inserter(joined.steps));
        std::ranges::copy(other.warnings, std::back_inserter(joined.warnings));
      }
    joined.steps.push_back(proposal.step);
    joined.warnings.emplace_back(check, finding);
    try {
      NestSteps request{{&function, {joined.root}}, joined.steps};
      checkReplaceable(file, request.region);
      if (!nests.contains(joined.root)) {
        Nest &fresh = nests.emplace(joined.root, Nest{buildModel(request.region)}).first->second;
        fresh.constraints = constraintsOnText(fresh.model, reassociate);
      }
      const auto &[own, constraints] = nests.at(joined.root);
      auto verdict = applySteps(own, constraints, stepsOnCopies(own, joined.steps));
      const auto *legal = std::get_if<VerifiedPlan>(&verdict);
      if (!legal)
        return false;
      joined.edit = rewriteVerified(file, request, own, constraints, *legal, reassociate);

    } catch (const Refusal &) {
      return false;
    } catch (const UsageError &) {
      // An earlier step has taken the loops apart.
      return false;
    }
    std::erase_if(changes, overlaps);
    changes.push_back(joined);
    return true;
  }

  /// Gives the chain's new order.
  Nodes adviseOnOrder(const Nodes &chain) {
    if (std::ranges::any_of(chain, [&](auto *loop) { return inPlace.contains(loop); }))
      return {};
    for (const Node *better : locality.betterInnermost(chain)) {
      Nodes order = chain;
      auto from = std::ranges::find(order, better);
      std::rotate(from, from + 1, order.end());
      Step step{order.end() - from == 2 ? "interchange" : "permute"};
      std::transform(from, order.end(), std::back_inserter(step.loops),
                     [&](auto *loop) { return nameFor(loop); });
      if (step.name == "interchange")
        std::swap(step.loops[0], step.loops[1]);
      Proposal proposal{step, better->original, chain.back()->original,
                        locality.widestStride(chain, chain.back())->expr};
      if (!accept("interchange", proposal, checks::describeInterchange(proposal)))
        continue;
      for (size_t at = from - order.begin(); at < chain.size(); ++at)
        inPlace[chain[at]] = {order[at], nameFor(order[at])};
      return order;
    }
    return chain;
  }

  void adviseOnTiles(const Nodes &chain, const Nodes &order) {
    std::vector<int64_t> sizes = locality.tileSizes(chain, order);
    if (sizes.empty())
      return;
    size_t first = chain.size() - sizes.size();
    Step step{"tile"};
    for (size_t at = first; at < chain.size(); ++at) {
      step.loops.push_back(nameFor(order[at]));
      step.loops.back().number = sizes[at - first];
    }
    Proposal proposal{step, chain[first]->original, order.back()->original,
                      locality.widestStride(chain, order.back())->expr};
    if (!accept("tile", proposal, checks::describeTile(proposal)))
      return;
    for (size_t at = first; at < chain.size(); ++at) {
      inPlace[chain[at]] = {order[at], nameFor(order[at])};
      inPlace[chain[at]].name.suffix = ".tile";
    }
  }

  /// On the outermost loops that can take threads.
  void adviseOnThreads(const Nodes &nodes) {
    for (const Node *node : nodes) {
      if (node->isLoop) {
        Occupant own = inPlace.contains(node) ? inPlace.at(node) : Occupant{node, nameFor(node)};
        Proposal proposal{{"parallel", {own.name}}, node->original};
        if (locality.isWorthThreads(own.loop, node) &&
            accept("parallel", proposal, checks::describeParallel(proposal)))
          continue;
      }
      adviseOnThreads(node->children);
    }
  }

  Subject &subject;
  const SourceFile &file;
  const Function &function;
  bool reassociate;
  Model model;
  Locality locality;
  std::map<const Node *, Nest> nests;
  std::vector<Change> changes;
  /// The loop that the steps so far have put in the place of another.
  struct Occupant {
    const Node *loop = nullptr;
    StepLoop name;
  };
  std::map<const Node *, Occupant> inPlace;
};

/// Tile loops, the pieces of a distributed nest and the original loops behind a guard could all
/// draw advice of their own, so such a rewrite is marked as done.
Edit fixFor(Subject &subject, const Change &change) {
  const SourceFile &file = subject.exact();
  Edit edit = joinInstances(file, {change.edit}).front();
  auto has = [&](const char *name) { return std::ranges::count(change.steps, name, &Step::name); };
  if (!change.edit.isGuarded && change.edit.onlyIf.empty() && !has("tile") &&
      (isPerfectNest(*change.root) || size_t(has("parallel")) == change.steps.size()))
    return edit;
  std::vector<std::string> names;
  for (const char *check : {"interchange", "tile", "parallel"})
    if (subject.host.shows(check, change.root->span))
      names.push_back(CheckPrefix + std::string(check));
  Layout layout = layoutAt(file, change.root->span);
  // In two parts, or clang-tidy would take them for marks of this file.
  auto mark = [&](const char *which) {
    return "/* NO" + ("LINT" + (which + ("(" + joined(names, ",")))) + ") */";
  };
  std::string next = layout.newline + layout.indent;
  edit.text = mark("BEGIN") + (edit.text.starts_with(layout.newline) ? "" : next) + edit.text +
              next + mark("END");
  return edit;
}

} // namespace

std::map<std::string, Warnings> advise(Subject &subject) {
  std::map<std::string, Warnings> byCheck;
  // The instantiations of a template have one text.
  std::vector<Span> changed;
  auto adviseOn = [&](const Region &region) {
    std::vector<Change> changes;
    if (std::optional<Finding> why =
            subject.attempt(*region.function, [&] { changes = Adviser(subject, region).run(); }))
      throw Refusal(*why);
    for (const Change &change : changes) {
      Span own = change.root->span;
      if (std::ranges::any_of(changed,
                              [&](Span old) { return old.contains(own) || own.contains(old); }))
        continue;
      changed.push_back(own);
      for (const auto &[check, finding] : change.warnings) {
        bool isFirst = &finding == &change.warnings.front().second;
        Warning &warning = byCheck[check].emplace_back(finding);
        if (isFirst)
          warning.fix = {fixFor(subject, change)};
        if (change.steps.size() > 1)
          warning.finding.notes.push_back(
              {own, (isFirst ? "the fix applies "
                             : "the fix of " + (CheckPrefix + change.warnings.front().first) +
                                   " applies ") +
                        toString(change.steps)});
      }
    }
  };
  RegionSearch search{.straightLine = false, .skip = [](auto &, auto &, auto &) {}};
  search.accept = [&](const Region &region) {
    if (region.nodes.size() > 1)
      throw unknown(region.nodes.front()->span, "each nest is advised on by itself");
    adviseOn(region);
  };
  for (const Region &code : selectCode(subject.exact(), {}))
    searchRegions(code, search);
  return byCheck;
}

} // namespace lw
