// The planners' working state: some units, the loops chosen around them so far, and the
// dependences that those loops leave unordered.
//
// A planner takes a group apart into strongly connected parts, picks a loop for each, and goes on
// inside it. A loop here is one counter for each unit, not necessarily of one source loop: in a
// factorisation the update's `k` and the division's `j` make one loop.
#pragma once

#include "transforms/Target.h"
#include "transforms/planner/CostModel.h"

namespace lw {

struct Planning {
  const Model &model;
  const Constraints &constraints;
  /// Supplies the units, and gains those that splitting makes.
  Plan &original;
  const CostModel &cost;
  const Target &target;
};

/// For each unit, the source loop whose counter a new loop runs through.
using LoopChoice = std::map<int, const Node *>;

/// Bounds the backtracking over the units' counters, which is exponential at worst.
inline constexpr int MaxSearchSteps = 2000;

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
  /// Of a vector of its widest elements.
  int lanes() const;
  /// Of one of the unit's free loops, in one run of the group.
  double trips(int unit, const Node *loop) const;
  /// The bytes of arrays that one run of the group touches.
  double footprint() const;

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
  /// The same with all dependences kept, which is quicker where the loop cuts few.
  Group withinAll(const PlanNode &loop) const;
  /// Replaces the unit by its parts before, at and after the innermost outer loop, along `loop`.
  void split(int unit, const Node *loop);

  /// Whether `nest`, within the outer loops, keeps every dependence and has room for private
  /// values.
  bool allows(const PlanNode &nest) const;

  /// Between instances of units.
  using Edges = std::map<std::pair<int, int>, isl::map>;
  const Edges &dependences() const { return edges; }
  /// From the unit's instances to functions of its counters.
  isl::map imageOf(int unit, const std::vector<isl::pw_aff> &values) const;

  /// Units that must share their next loop, which must be one of `loops`, for a private value
  /// among them to need only one cell.
  struct Tie {
    std::vector<int> units;
    Nodes loops;
  };
  const std::vector<Tie> &ties() const;
  /// Whether the unit's loop in `choice` suits its ties, as far as the others have chosen.
  bool keepsTies(const LoopChoice &choice, int unit) const;

  /// Lets statements that share a private value part ways, where its lives are bounded by tiles.
  void allowExpansion() {
    expand = true;
    forget();
  }

  /// The same for one value, wherever its statements go. It must then live outside the kernels.
  void giveScratch(const PrivateValue *value) {
    scratch.insert(value);
    forget();
  }
  bool hasScratch(const PrivateValue *value) const { return scratch.contains(value); }

private:
  enum class Order { Same, Forward, Mixed };
  Order orderOf(std::pair<int, int> edge, const Node *from, const Node *to) const;
  std::optional<LoopChoice> complete(int lead, const Node *loop, bool parallel,
                                     const std::vector<LoopChoice> &taken) const;
  bool fits(const LoopChoice &choice, int unit, bool parallel) const;
  double workOf(int unit) const;
  /// Drops what was worked out for the group as it stood before.
  void forget() {
    knownTies.reset();
    knownParallel.reset();
  }

  const Planning *context;
  std::vector<int> members;
  std::vector<PlanNode> outer;
  Edges edges;
  /// Where the outer loops leave a loop fewer iterations than it has in all.
  std::map<std::pair<int, const Node *>, double> shortened;
  bool expand = false;
  std::set<const PrivateValue *> scratch;
  /// By the pairs, the depths of the two loops, and whether they rise. All copies share it.
  using Orders = std::map<std::tuple<Identity<isl::map>, ptrdiff_t, ptrdiff_t, bool>, Order>;
  std::shared_ptr<Orders> orders = std::make_shared<Orders>();
  mutable std::optional<std::vector<LoopChoice>> knownParallel;
  mutable std::optional<std::vector<Tie>> knownTies;
};

/// `node`, with a note for `--explain`.
PlanNode because(PlanNode node, std::string reason);

} // namespace lw
