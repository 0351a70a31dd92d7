#include "analyzer/faults/Exclusion.h"
#include "analyzer/faults/Sharing.h"
#include "analyzer/faults/ThreadRaces.h"

#include <algorithm>

namespace lw {
namespace {

bool sharesWork(const Node &node) {
  return node.directive && node.directive->sharesWork();
}

/// Some code of a parallel region, by who runs it.
struct Part {
  /// The Block of the directive that hands it out; null if every thread runs it.
  const Node *block = nullptr;
  /// The same, or for `sections` the one section.
  const Node *piece = nullptr;
  /// The loops of the region around it, which every thread runs.
  Nodes around;
  Access::Threads threads = Access::All;

  Directive::Kind kind() const { return block ? block->directive->kind : Directive::Region; }
};

class RegionExaminer {
public:
  RegionExaminer(const Function &function, const Node *source)
      : sketch(function, source ? Nodes{source} : function.body->children),
        team(source ? sketch.copyOf(source) : nullptr), exclusion(sketch) {}

  void run(const RaceReport &report) {
    if (std::ranges::any_of(sketch.model.region.nodes,
                            [](auto *node) { return Exclusion::synchronisesByHand(*node); }))
      return;
    findBarriers();
    auto contested = [&](const Access &access) {
      std::optional<Part> part = partOf(access);
      if (part)
        parts[&access] = *part;
      return part && sharingOf(access, team) == Sharing::Shared;
    };
    for (const std::vector<const Access *> &accesses : contestedVariables(sketch, contested)) {
      std::optional<Conflict> best;
      for (const Access *a : accesses)
        for (const Access *b : accesses)
          if ((a->writes || b->writes) && !sketch.differInConstant(*a, *b) &&
              improvesOn({a, b, Witness()}, best) &&
              !exclusion.excludes(*a, *b, team && team->directive->startsTeams) &&
              !(a->combines && b->combines))
            if (std::optional<Conflict> conflict = between(*a, *b))
              best = conflict;
      auto runner = [&](const Access *access) {
        return (parts.at(access).block ? parts.at(access).block : team)->directive;
      };
      if (best)
        report(sketch, {*best, runner(best->first), runner(best->second), Race::Parts});
    }
  }

private:
  /// Nothing where it is not known which threads run the access.
  std::optional<Part> partOf(const Access &access) const {
    Part part;
    const Node *inner = nullptr;
    for (const Node *at = access.node; at && sketch.model.reach.contains(at);
         inner = at, at = at->parent) {
      if (at != team && at->directive && at->directive->forks)
        return std::nullopt;
      // A task belongs to the part that creates it: only a barrier orders it with other parts.
      if (sharesWork(*at) && at->directive->kind != Directive::Task)
        part = {at, at->directive->kind == Directive::Sections ? inner : at};
    }
    part.threads = part.kind() == Directive::Master ? Access::First : access.threads;
    for (const Node *loop : access.loops)
      if (!part.block || !encloses(part.block, loop))
        part.around.push_back(loop);
    // A test in code that every thread runs may well be there to choose a thread.
    bool chosen = std::ranges::any_of(access.guards, [&](const Node *guard) {
      return !part.block || (guard->kind == Node::If && !encloses(part.block, guard));
    });
    bool ownIndex = std::ranges::any_of(access.expr->operands, [&](const ExprPtr &subscript) {
      return anyNode(subscript, [&](const Expr &e) {
        return sketch.model.sizes.contains(e.variable) && team &&
               isPerThread(e.variable, access.node, team);
      });
    });
    if (chosen || ownIndex || (part.block && access.threads != Access::All) ||
        (enclosing(access.node, Directive::Task) && !sketch.gaps(Gap::Locks).empty()) ||
        (!part.block && (!team || access.unclear)))
      return std::nullopt;
    return part;
  }

  void findBarriers() {
    walk(sketch.model.region.nodes, [&](const Node &node) {
      const Node *outer = nearest(node.parent, [&](const Node &at) {
        return &at == team || sharesWork(at) || (at.directive && at.directive->forks);
      });
      if (outer == team && !(team && sharesWork(*team)) && sketch.mayBeBarrier(node))
        barriers.push_back(&node);
    });
  }

  /// Whether a barrier lies between `a` and `b` in the same iteration of the first `depth` loops
  /// around them. With `next`, b is in the next iteration of the loop after those.
  bool separated(const Access &a, const Access &b, size_t depth, bool next) const {
    const Node *loop = next ? a.loops[depth] : nullptr;
    return std::ranges::any_of(barriers, [&](const Node *barrier) {
      if (loop && !encloses(loop, barrier))
        return false;
      for (const Access *access : {&a, &b})
        if (const Nodes &around = parts.at(access).around;
            around.size() > depth + next && encloses(around[depth + next], barrier))
          return true;
      size_t at = sketch.rangeOf(barrier).second;
      return next ? a.position < at || at <= b.position : a.position < at && at <= b.position;
    });
  }

  /// Whether the two loops give iteration k to the same thread, as static schedules of equal length
  /// do.
  bool dealAlike(const Part &a, const Part &b, const GovernedLoops &first,
                 const GovernedLoops &second) const {
    if (first.loops.empty() || first.numbers.size() != second.numbers.size() ||
        a.block->directive->dynamic || b.block->directive->dynamic ||
        a.block->directive->chunk != b.block->directive->chunk)
      return false;
    auto last = [&](const GovernedLoops &nest) {
      const isl::set &iterations = sketch.model.loops.at(nest.loops.back()).iterations;
      return iterations.is_empty() ? std::nullopt
                                   : constantBounds(nest.numbers[0], iterations).highest;
    };
    return !last(first) || !last(second) || last(first) == last(second);
  }

  GovernedLoops nestOf(const Part &part) const {
    return part.kind() == Directive::SharedLoop
               ? governedLoops(sketch, *part.block, part.block->directive->loops)
               : GovernedLoops();
  }

  /// The iterations of a shared loop that need not be on the thread of the `other` part. A static
  /// schedule gives its first chunk to thread 0.
  static isl::set awayFromFirstThread(const Part &part, const GovernedLoops &nest,
                                      const Part &other) {
    if (nest.loops.empty() || other.threads != Access::First || part.block->directive->dynamic)
      return everything();
    isl::set later = nest.numbers.back().ge_set(constant(part.block->directive->chunk));
    for (size_t at = 0; at + 1 < nest.numbers.size(); ++at)
      later = later.unite(nest.numbers[at].gt_set(constant(0)));
    return later;
  }

  ConflictFinder &finderFor(const Part &a, const Part &b, size_t depth, bool next) {
    std::tuple key(a.piece, b.piece, a.around, depth, next, a.threads, b.threads);
    if (auto found = finders.find(key); found != finders.end())
      return found->second;
    GovernedLoops first = nestOf(a), second = nestOf(b);
    Nodes spread = first.loops, around = a.around;
    spread.insert(spread.end(), second.loops.begin(), second.loops.end());
    bool alike = dealAlike(a, b, first, second);
    isl::set leftRuns = awayFromFirstThread(a, first, b),
             rightRuns = awayFromFirstThread(b, second, a);
    auto relation = [=](const Nodes &left, const Nodes &right) {
      std::vector<isl::pw_aff> now, then;
      for (size_t at = 0; at < depth + next; ++at) {
        now.push_back(named(around[at]->variable));
        then.push_back(now.back().add_constant(at == depth ? around[at]->step : 0));
      }
      bool inFirst = !first.loops.empty() && std::ranges::count(left, first.loops.back());
      bool inSecond = !second.loops.empty() && std::ranges::count(right, second.loops.back());
      isl::map pairs = coincides(imageIn(left, then), imageIn(right, now));
      if (inFirst)
        pairs = pairs.intersect_domain(instancesIn(left, leftRuns));
      if (inSecond)
        pairs = pairs.intersect_range(instancesIn(right, rightRuns));
      return alike && inFirst && inSecond
                 ? pairs.subtract(
                       coincides(imageIn(left, first.numbers), imageIn(right, second.numbers)))
                 : pairs;
    };
    return finders.try_emplace(key, sketch, spread, relation, false).first->second;
  }

  std::optional<Conflict> between(const Access &a, const Access &b) {
    const Part &first = parts.at(&a), &second = parts.at(&b);
    // Two accesses that thread 0 alone makes cannot race. Nor need two that the other threads make,
    // as a team of two has only one other; and `masked` may choose that one.
    if (first.threads != Access::All && second.threads != Access::All &&
        (first.threads == second.threads || first.block || second.block))
      return std::nullopt;
    for (const auto &[access, part] : {std::pair(&a, &first), std::pair(&b, &second)})
      if (part->kind() == Directive::SharedLoop && !isInside(*access, *part))
        return std::nullopt;
    size_t shared = sharedDepth(first.around, second.around);
    for (size_t depth = shared + 1; depth-- > 0;) {
      bool next = depth < shared;
      if ((!next && (a.position > b.position || (first.piece && first.piece == second.piece))) ||
          (next && !first.block && !second.block && a.position == b.position) ||
          separated(a, b, depth, next))
        continue;
      if (std::optional<Conflict> conflict = finderFor(first, second, depth, next).between(a, b))
        return conflict;
    }
    return std::nullopt;
  }

  /// Whether the model has the part's loops, and the access lies in all of them.
  bool isInside(const Access &access, const Part &part) {
    auto [found, fresh] = innermost.try_emplace(part.block);
    if (Nodes loops = fresh ? nestOf(part).loops : Nodes(); !loops.empty())
      found->second = loops.back();
    return access.combines || std::ranges::count(access.loops, found->second) > 0;
  }

  Sketch sketch;
  const Node *team;
  Exclusion exclusion;
  Nodes barriers;
  std::map<const Access *, Part> parts;
  std::map<const Node *, const Node *> innermost;
  std::map<
      std::tuple<const Node *, const Node *, Nodes, size_t, bool, Access::Threads, Access::Threads>,
      ConflictFinder>
      finders;
};

} // namespace

void findRegionRaces(const Function &function, const Node *team, const RaceReport &report) {
  bool worthwhile = team && !team->directive->oneThread &&
                    team->directive->kind != Directive::SharedLoop &&
                    team->directive->kind != Directive::Master;
  // Without `nowait`, barriers keep all the parts of a function apart.
  walk(team ? Nodes() : Nodes{function.body}, [&](const Node &node) {
    worthwhile |= sharesWork(node) && node.directive->kind != Directive::Task &&
                  (!node.directive->endsInBarrier || node.directive->kind == Directive::Sections) &&
                  !nearest(&node, [](auto &at) { return at.directive && at.directive->forks; });
  });
  if (worthwhile)
    RegionExaminer(function, team).run(report);
}

} // namespace lw
