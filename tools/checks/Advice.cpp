#include "tools/checks/Advice.h"
#include "analyzer/DependenceAnalysis.h"
#include "analyzer/ModelBuilder.h"
#include "analyzer/Regions.h"
#include "pipeline/Transform.h"
#include "transforms/ApplySteps.h"
#include "transforms/planner/Locality.h"

#include <algorithm>

namespace lw {
namespace {

/// A linter sees every nest of a file, so it tries only briefly to keep named constants free.
constexpr Operations BudgetForConstants = RegionBudget / 30;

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
        analyses(subject.reordersFloatingPoint()), model(analyses.of(region).model()),
        locality(model) {}

  std::vector<Change> run() {
    std::set<Nodes> chains;
    for (const Statement &statement : model.statements)
      if (const Nodes &chain = statement.loops;
          !chain.empty() && std::ranges::all_of(chain, &Node::isLoop) &&
          std::ranges::none_of(chain.back()->children, containsLoop) && chains.insert(chain).second)
        adviseOnChain(chain);
    adviseOnThreads(model.region.nodes);
    return changes;
  }

private:
  StepLoop nameFor(const Node *loop) const { return nameOf(function, loop->original); }

  /// Adds the steps to those of their nest, if their warning would be shown and all of them are
  /// legal.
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
    std::ranges::copy(proposal.steps, std::back_inserter(joined.steps));
    joined.warnings.emplace_back(check, finding);
    try {
      NestAnalysis &nest = analyses.of(function, joined.root);
      checkReplaceable(file, nest.region);
      auto verdict =
          applySteps(nest.model(), nest.constraints(), stepsOnCopies(nest.model(), joined.steps));
      const auto *legal = std::get_if<LegalPlan>(&verdict);
      if (!legal)
        return false;
      joined.edit = writeForAllConstants(file, nest, joined.steps, *legal, BudgetForConstants);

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

  static Nodes withInnermost(Nodes chain, const Node *loop) {
    auto from = std::ranges::find(chain, loop);
    std::rotate(from, from + 1, chain.end());
    return chain;
  }

  /// From `chain` to `order`, which differ in the place of one loop.
  Proposal reordering(const Nodes &chain, const Nodes &order) const {
    Nodes moved(std::ranges::mismatch(order, chain).in1, order.end());
    Step step{moved.size() == 2 ? "interchange" : "permute"};
    if (moved.size() == 2)
      std::swap(moved[0], moved[1]);
    for (const Node *loop : moved)
      step.loops.push_back(nameFor(loop));
    return {{step},
            order.back()->original,
            chain.back()->original,
            locality.widestStride(chain, chain.back())->expr};
  }

  void noteOrder(const Nodes &chain, const Nodes &order, size_t tiled) {
    for (size_t at = 0; at < chain.size(); ++at)
      if (bool isTiled = at + tiled >= chain.size(); isTiled || order[at] != chain[at]) {
        inPlace[chain[at]] = {order[at], nameFor(order[at])};
        inPlace[chain[at]].name.suffix = isTiled ? ".tile" : "";
      }
  }

  /// With `reorders`, the loops are not in that order yet.
  bool adviseOnTiles(const Nodes &chain, const Nodes &order, bool reorders) {
    std::vector<int64_t> sizes = locality.tileSizes(chain, order);
    if (sizes.empty())
      return false;
    size_t first = chain.size() - sizes.size();
    Proposal proposal = reorders ? reordering(chain, order) : Proposal{{}, chain[first]->original};
    if (encloses(chain[first]->original, proposal.place))
      proposal.place = chain[first]->original;
    Step &step = proposal.steps.emplace_back(Step{"tile"});
    for (size_t at = first; at < chain.size(); ++at) {
      step.loops.push_back(nameFor(order[at]));
      step.loops.back().number = sizes[at - first];
    }
    bool accepted = accept("tile", proposal, checks::describeTile(proposal));
    if (accepted)
      noteOrder(chain, order, sizes.size());
    return accepted;
  }

  /// Tiles pay only in a good order, so they bring that along where `interchange` does not.
  void adviseOnChain(const Nodes &chain) {
    if (std::ranges::any_of(chain, [&](auto *loop) { return inPlace.contains(loop); }))
      return;
    for (const Node *better : locality.betterInnermost(chain)) {
      Nodes order = withInnermost(chain, better);
      Proposal proposal = reordering(chain, order);
      bool reordered = accept("interchange", proposal, checks::describeInterchange(proposal));
      if (reordered)
        noteOrder(chain, order, 0);
      if (adviseOnTiles(chain, order, !reordered) || reordered)
        return;
    }
    adviseOnTiles(chain, chain, false);
  }

  /// On the outermost loops that can take threads.
  void adviseOnThreads(const Nodes &nodes) {
    for (const Node *node : nodes) {
      if (node->isLoop) {
        Occupant own = inPlace.contains(node) ? inPlace.at(node) : Occupant{node, nameFor(node)};
        Proposal proposal{{Step{"parallel", {own.name}}}, node->original};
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
  Analyses analyses;
  const Model &model;
  Locality locality;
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
std::vector<Edit> fixFor(Subject &subject, const Change &change) {
  const SourceFile &file = subject.exact();
  std::vector<Edit> edits = completeEdits(file, {change.edit});
  Edit &edit = edits.back();
  auto has = [&](const char *name) { return std::ranges::count(change.steps, name, &Step::name); };
  if (!change.edit.isGuarded && change.edit.onlyIf.empty() && !has("tile") &&
      (isPerfectNest(*change.root) || size_t(has("parallel")) == change.steps.size()))
    return keepingLineNumbers(file, edits);
  std::vector<std::string> names;
  for (const char *check : {"interchange", "tile", "parallel"})
    if (subject.host.shows(check, change.root->span))
      names.push_back(CheckPrefix + std::string(check));
  Layout layout = layoutAt(file, change.root->span);
  // The word is in two parts, or clang-tidy would take it for a mark of this file.
  auto mark = [&](const char *which) {
    return joined({"/* NO", "LINT", which, "(", joined(names, ","), ") */"}, "");
  };
  std::string next = layout.newline + layout.indent;
  edit.text = mark("BEGIN") + (edit.text.starts_with(layout.newline) ? "" : next) + edit.text +
              next + mark("END");
  return keepingLineNumbers(file, edits);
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
          warning.fix = fixFor(subject, change);
        if (change.warnings.size() > 1)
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
