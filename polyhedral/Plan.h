// A new order for a region's statement instances, as a tree of loops.
#pragma once

#include "polyhedral/Model.h"

namespace lw {

/// Sibling nodes that move as one and keep their inner order.
struct Unit {
  Nodes nodes;
  /// Around it within the region.
  Nodes loops;
  /// In named form.
  isl::set instances;
  std::vector<int> statements;
};

/// A block of accumulators held in vector registers through a reduction, and the packed copies
/// that feed it. The unit updates one element, which is the same in all reduction iterations.
struct RegisterTiling {
  /// Parts of the statement that vary along one side of the block, copied side by side.
  struct Side {
    const Variable *counter = nullptr;
    /// The block's extent along this side.
    int width = 0;
    /// The loop over blocks.
    const Variable *strip = nullptr;
    std::vector<ExprPtr> operands;
    /// Whether they lie side by side in memory already.
    bool alongMemory = true;
  };
  /// A loop of the reduction, which runs through [origin, origin + extent) between two packings.
  struct Depth {
    const Variable *counter = nullptr;
    isl::pw_aff origin;
    int64_t extent = 0;
  };

  int unit = 0;
  ExprPtr assignment, accumulator;
  Side rows, columns;
  /// Columns in one vector.
  int lanes = 0;
  /// The loop over tiles of columns, and their size. Columns are packed a tile at a time.
  const Variable *columnTile = nullptr;
  int64_t columnTileSize = 0;
  /// Outermost first.
  std::vector<Depth> depths;
};

struct PlanNode {
  enum Kind {
    Sequence,
    Loop,
    Leaf,
    /// Its contents run on the device, as one launch.
    Kernel,
    /// Fills the `tiling`'s copies of one side's operands, and then runs its contents.
    PackColumns,
    PackRows,
    /// Holds the `tiling`'s accumulators while its contents run.
    Registers
  } kind = Sequence;
  /// In order.
  std::vector<PlanNode> children;
  int unit = 0;
  std::shared_ptr<const RegisterTiling> tiling;

  // The rest describes a Loop.

  std::shared_ptr<Variable> variable;
  /// For each unit inside, the value of `variable` as a function of the unit's counters.
  std::map<int, isl::pw_aff> values;
  bool falling = false;
  /// The iterations of all but Sequential loops are unordered.
  enum Role { Sequential, Parallel, WorkItem, Vector } role = Sequential;
  /// A Vector loop runs this many vectors of `lanes` iterations side by side.
  int lanes = 1, vectors = 1;
  /// The user's loop that steps know it by, and how often that was tiled to give this one.
  const Node *origin = nullptr;
  int tileLevel = 0;
  /// Split off by distribution; the name stays with the other part.
  bool remainder = false;
  /// The distance between consecutive values.
  int64_t stride = 1;
  /// For a loop over tiles: the values that it rounds down to multiples of `stride`.
  std::map<int, isl::pw_aff> points;

  bool isLoop() const { return kind == Loop; }
  /// The value for `unit`, negated if it falls, so that it grows with time.
  isl::pw_aff progress(int unit) const;
};

struct Plan {
  std::vector<Unit> units;
  /// A Sequence.
  PlanNode root;
};

/// The original order. `open` says which loops become loops of the plan; the others stay inside
/// units. With `single`, each unit is one statement where it can be, and else as large as it can.
Plan originalPlan(const Model &model, const std::function<bool(const Node *)> &open, bool single);

PlanNode leafNode(int unit);
PlanNode loopNode(const std::string &name, std::map<int, isl::pw_aff> values);
/// The loop over tiles of `size` iterations of `loop`, without contents.
PlanNode tileLoopOf(const PlanNode &loop, int64_t size);

void walk(const PlanNode &root, const std::function<void(const PlanNode &)> &visit);
std::vector<int> unitsOf(const PlanNode &root);

using PlanPath = std::vector<const PlanNode *>;
/// For each unit, the nodes from the root to its leaf.
std::vector<PlanPath> pathsOf(const Plan &plan);
/// For each statement, its unit.
std::vector<int> unitsOfStatements(const Model &model, const Plan &plan);

/// Whether `value` is the counter itself.
bool isCounter(const isl::pw_aff &value, const Variable *counter);

/// One line for each node, for tests and debugging.
std::string toString(const Model &model, const Plan &plan);

} // namespace lw
