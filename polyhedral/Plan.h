// A new order for a region's statement instances, as a tree of loops.
#pragma once

#include "polyhedral/Model.h"

#include <variant>

namespace lw {

/// What a plan is made for. `Threads` is the CPU too, reached through OpenMP and not OpenCL.
enum class Device { Cpu, Gpu, Threads };

/// OpenCL's limit.
inline constexpr size_t MaxWorkItemLoops = 3;

/// Sibling nodes that move as one and keep their inner order.
struct Unit {
  Nodes nodes;
  /// Around it within the region.
  Nodes loops;
  /// In named form.
  isl::set instances;
  std::vector<int> statements;
  /// That of its first statement. The parts of S2 are S2.1, S2.2 and S2.3.
  std::string name;
  /// Set for a part of another unit, which no leaf then runs itself.
  struct Part {
    int whole;
    /// The counter that was compared, and the variable of the loop that it was compared with.
    const Variable *counter, *loop;
    /// Where the counter lies against the values that one iteration of that loop covers.
    enum Side { Below, Within, Above } side;
  };
  std::optional<Part> part;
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
    bool falling = false;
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
  /// If set, the block is a whole tile, which the work-items of a group share in a grid of this
  /// size. The outermost depth then runs in chunks of its `extent`, each packed into local memory.
  int groupRows = 0, groupColumns = 0;
};

/// What steps call a loop: its counter, and a suffix such as ".tile".
struct LoopName {
  /// Null for a loop that a step made.
  const Node *origin = nullptr;
  std::string counter, suffix;
};

struct PlanNode {
  /// How a loop's iterations run. Those of all but Sequential loops are unordered.
  enum Role { Sequential, Parallel, WorkItem, Vector, Combining };

  struct Sequence {};

  struct Leaf {
    int unit;
  };

  struct Loop {
    std::shared_ptr<Variable> variable;
    /// For each unit inside, the value of `variable` as a function of the unit's counters.
    std::map<int, isl::pw_aff> values;
    bool falling = false;
    /// The distance between consecutive values.
    int64_t stride = 1;

    Role role = Sequential;
    /// A Vector loop runs this many vectors of `lanes` iterations side by side.
    int lanes = 1, vectors = 1;
    /// A Combining loop deals its iterations in turn to the `lanes` work-items of each of `groups`.
    /// Each keeps partial results of the accumulations, whose elements the loop does not move.
    int groups = 1;
    std::vector<Accumulation> accumulations;

    /// The user's loop whose header it may borrow, and how often that was tiled to give this one.
    const Node *origin = nullptr;
    int tileLevel = 0;
    /// For each unit inside. They differ once loops are fused. Planners leave them out.
    std::map<int, LoopName> names;
    /// Split off by distribution; the name stays with the other part.
    bool remainder = false;

    /// For a loop over tiles: the values that it rounds down to multiples of `stride`.
    std::map<int, isl::pw_aff> points;
    /// For a loop over strips: its iterations lie innermost, in loops that name it their `strip`.
    bool jams = false;
    /// Set for such an inner loop, which is written out wherever the strip is whole.
    const Variable *strip = nullptr;
    int64_t stripSpan = 0;
    /// For a wavefront: how many of the loops directly inside it sum up to it.
    size_t waveLoops = 0;
  };

  /// Its contents run on the device, as one launch.
  struct Kernel {
    /// It has HostCalls, and so runs as a task on the host instead.
    bool onHost;
  };

  /// Copies what its contents read of the array, and then runs them.
  struct Pack {
    const Variable *array;
  };

  /// The three nodes of a register tile, outermost first. The first two fill the copies of one
  /// side's operands. The third holds the accumulators while its contents run.
  struct Tiled {
    std::shared_ptr<const RegisterTiling> tiling;
  };
  struct PackColumns : Tiled {};
  struct PackRows : Tiled {};
  struct Registers : Tiled {};

  std::variant<Sequence, Leaf, Loop, Kernel, Pack, PackColumns, PackRows, Registers> payload;
  /// In order.
  std::vector<PlanNode> children;
  /// Why a planner chose it.
  std::string reason;
  /// The names of the strategies that gave it, outermost first.
  std::vector<std::string> strategies;

  template <class Payload> bool is() const { return std::holds_alternative<Payload>(payload); }
  bool isLoop() const { return is<Loop>(); }
  /// These throw for a node of another kind.
  Loop &header() { return std::get<Loop>(payload); }
  const Loop &header() const { return std::get<Loop>(payload); }
  int unit() const { return std::get<Leaf>(payload).unit; }
  /// The loop's value for `unit`, negated if it falls, so that it grows with time.
  isl::pw_aff progress(int unit) const;

  // These may be asked of any node.
  Role role() const { return isLoop() ? header().role : Sequential; }
  bool isOverTiles() const { return isLoop() && !header().points.empty(); }
  bool isOverStrips() const { return isLoop() && header().jams; }
  bool isWithinStrip() const { return isLoop() && header().strip; }
  bool isWavefront() const { return isLoop() && header().waveLoops > 0; }
  bool isHostTask() const { return is<Kernel>() && std::get<Kernel>(payload).onHost; }
  /// Null unless it is a Pack.
  const Variable *packed() const { return is<Pack>() ? std::get<Pack>(payload).array : nullptr; }
  /// Null unless it is one of a register tile's nodes.
  const RegisterTiling *tiling() const;
  /// What steps call the loop for the unit; null if it is no loop or has no names.
  const LoopName *nameFor(int unit) const;
};

struct Plan {
  std::vector<Unit> units;
  /// A Sequence.
  PlanNode root;
};

using NodeTest = std::function<bool(const Node *)>;

/// The original order. `open` says which loops become loops of the plan; the others stay inside
/// units. A unit is as large as it can be, except that nodes which are `alone` form their own, and
/// are taken apart if they are blocks or affine tests.
Plan originalPlan(const Model &model, const NodeTest &open, const NodeTest &alone);
/// With every loop open and a unit for each statement, as far as tests on data allow.
Plan finestPlan(const Model &model);
/// Planning takes the square of the number of units, and a long body keeps the processor busy in
/// any order.
inline constexpr size_t LongestRunApart = 32;
/// The same, but more than `longest` statements in a row within a loop are one unit.
Plan bundledPlan(const Model &model, size_t longest = LongestRunApart);

PlanNode leafNode(int unit);
PlanNode kernelNode(std::vector<PlanNode> contents, bool onHost = false);
PlanNode loopNode(const std::string &name, std::map<int, isl::pw_aff> values);
/// The loop over tiles of `size` iterations of `loop`, without contents.
PlanNode tileLoopOf(const PlanNode &loop, int64_t size);

/// `loop` with `contents` as its children.
PlanNode around(PlanNode loop, std::vector<PlanNode> contents);
/// The same for several loops, outermost first.
PlanNode around(const std::vector<PlanNode> &loops, std::vector<PlanNode> contents);

/// Adds units for the instances at which `counter` is below, within and above the values that one
/// iteration of `loop` covers, as far as there are any, and returns them.
std::vector<int> splitUnit(Plan &plan, int unit, const Variable *counter, const PlanNode &loop,
                           const isl::set &known);
/// Makes each loop treat the parts inside it as it treats their wholes.
void adoptParts(const std::vector<Unit> &units, PlanNode &root);
/// The same for one loop and one part.
void adoptPart(const std::vector<Unit> &units, PlanNode &loop, int part);

void walk(const PlanNode &root, const std::function<void(const PlanNode &)> &visit);
std::vector<int> unitsOf(const PlanNode &root);

using PlanPath = std::vector<const PlanNode *>;
/// For each unit, the nodes from the root to its leaf; none if it was split.
std::vector<PlanPath> pathsOf(const Plan &plan);
/// For each statement, its whole unit.
std::vector<int> unitsOfStatements(const Model &model, const Plan &plan);

/// Whether `value` is the counter itself.
bool isCounter(const isl::pw_aff &value, const Variable *counter);

} // namespace lw
