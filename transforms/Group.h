// The planners' working state: some units, the loops chosen around them so far, and the
// dependences that those loops leave unordered.
//
// A planner takes a group apart into strongly connected parts, picks a loop for each, and goes on
// inside it. A loop here is one counter for each unit, not necessarily of one source loop: in a
// factorisation the update's `k` and the division's `j` make one loop.
#pragma once

#include "transforms/CostModel.h"
#include "transforms/Target.h"

namespace lw {

struct Planning {
  const Model &model;
  const Constraints &constraints;
  /// Supplies the units.
  const Plan &original;
  const CostModel &cost;
  const Target &target;
};

/// For each unit, the source loop whose counter a new loop runs through.
using LoopChoice = std::map<int, const Node *>;

class Group {
public:
  /// All the units.
  explicit Group(const Planning &planning);

  const Planning &planning() const { return *context; }
  const std::vector<int> &units() const { return members; }
  /// The loops around the group, outermost first, without their contents.
  const std::vector<PlanNode> &outerLoops() const { return outer; }

  /// The unit's source loops that no outer loop runs through yet.
  Nodes freeLoops(int unit) const;
  /// The unit that runs most often.
  int heaviest() const;
  /// Statement instances in one run of the group.
  double work() const;

  /// The strongly connected parts, in an order that respects the dependences, with neighbours
  /// joined where `join` says so of (first, second, both).
  using JoinTest = std::function<bool(const Group &, const Group &, const Group &)>;
  std::vector<Group> distribute(const JoinTest &join) const;
  /// This group with other members, all of which belong to it.
  Group only(std::vector<int> units) const;

  /// Loops that carry nothing, at most one for each free loop of the heaviest unit.
  std::vector<LoopChoice> parallelLoops() const;
  /// Loops that can come next, in the source order of the heaviest unit's loops.
  std::vector<LoopChoice> sequentialLoops() const;
  /// Whether the unit's own instances would be independent along `loop` if it came last.
  bool parallelWhenInnermost(int unit, const Node *loop) const;

  /// A loop without contents. It rises unless it is Sequential and the source loops fall.
  PlanNode header(const LoopChoice &choice, PlanNode::Role role) const;
  /// The group as it stands inside the loop, which is a header or a header's tile loop.
  Group inside(const PlanNode &loop) const;

  /// Lets statements that share a private value part ways, where its lives are bounded by tiles.
  void allowExpansion() {
    expand = true;
    knownTies.reset();
  }

private:
  enum class Order { Same, Forward, Mixed };
  Order orderOf(std::pair<int, int> edge, const Node *from, const Node *to) const;
  std::optional<LoopChoice> complete(int lead, const Node *loop, bool parallel,
                                     const std::vector<LoopChoice> &taken) const;
  bool fits(const LoopChoice &choice, int unit, bool parallel) const;

  /// Units that must share their next loop, which must be one of `loops`, for a private value
  /// among them to need only one cell.
  struct Tie {
    std::vector<int> units;
    Nodes loops;
  };
  const std::vector<Tie> &ties() const;
  isl::map counterOf(int unit, const isl::pw_aff &value) const;

  const Planning *context;
  std::vector<int> members;
  std::vector<PlanNode> outer;
  /// Between instances of units.
  std::map<std::pair<int, int>, isl::map> edges;
  bool expand = false;
  mutable std::map<std::tuple<std::pair<int, int>, const Node *, const Node *>, Order> orders;
  mutable std::optional<std::vector<Tie>> knownTies;
};

/// `loop` with `contents` as its children.
PlanNode around(PlanNode loop, std::vector<PlanNode> contents);

} // namespace lw
