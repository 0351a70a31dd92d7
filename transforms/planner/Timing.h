// Predicted times, for the original loops and for a plan. They decide only whether a rewrite pays.
// The constants are round figures from scripts/calibrate; docs/performance.md has both.
#pragma once

#include "transforms/Target.h"
#include "transforms/planner/CostModel.h"

namespace lw {

/// In nanoseconds. Threads repay their waking, and the lines that move between their caches, only
/// in a launch that would take this long.
inline constexpr double LeastForThreads = 25'000;
/// And the tests, tiles and copies of any rewrite only in a region that would take this long.
inline constexpr double LeastForRewrite = 5'000;

/// Of two cores over one.
inline constexpr double ThreadGain = 1.8;

class Timing {
public:
  Timing(const Model &model, const Constraints &constraints, const CostModel &cost,
         const Target &target);

  // These are in nanoseconds, for one instance of the statement on one thread.
  /// As a compiler would leave it: in vectors if its innermost loop carries nothing.
  double original(int statement) const;
  /// Without vectors.
  double oneByOne(int statement) const;
  /// In a block of registers, without the packing.
  double inRegisters(int statement) const;
  /// In `lanes` lanes along `loop`, under masks.
  double inMaskedLanes(int statement, const Node *loop, int lanes) const;

  int vectorBytes() const { return target.vectorBytes; }

  /// At the guessed sizes.
  double instancesOf(int statement) const;
  /// `original` for each statement.
  std::vector<double> ofOriginal() const;
  /// The same under the plan, for which `cost` must have been made.
  std::vector<double> ofPlan(const Plan &plan) const;
  /// Of all instances at the guessed sizes, given the time of one of each statement.
  double totalOf(const std::vector<double> &times) const;
  /// How many times faster the plan runs at the guessed sizes, if threads give that much.
  double gainOf(const Plan &plan, double threadGain = ThreadGain) const;
  /// Whether the guard must look at each of the reference's subscripts.
  bool needsScan(const Reference &reference) const;
  /// The side that a block of the statement needs, for its packing to cost less than it gains.
  int64_t leastSideToPack(int statement) const;

private:
  /// What the innermost loop around some statements carries from one iteration to the next.
  struct Carried {
    /// Each iteration waits for a result of the last.
    bool chain = false;
    bool anything = false;
  };
  Carried carriedBy(const std::vector<int> &statements) const;
  /// For each of the statements, which share their loops and run together.
  std::vector<double> asCompiled(const std::vector<int> &statements, bool isOriginal) const;
  /// Processors run a light body while they wait for its sum, so the sum alone takes as
  /// long. That time for a part of a body with such a chain, or 0 if the body is not light.
  double hiddenBehindChain(const std::vector<int> &part) const;
  /// With accesses along `loop`, in `lanes` lanes.
  double throughput(int statement, const Node *loop, int lanes) const;
  int lanesFor(int statement) const;

  const Model &model;
  const Constraints &constraints;
  const CostModel &cost;
  const Target &target;
  mutable std::map<int, double> originals;
};

} // namespace lw
