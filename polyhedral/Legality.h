// The one legality check. Every rewrite goes through `checkLegality`.
#pragma once

#include "polyhedral/Storage.h"

#include <variant>

namespace lw {

struct Violation {
  enum Kind {
    /// Some sinks would run before their sources.
    Reversed,
    /// Some sinks would run in parallel with their sources.
    Unordered,
    /// A private value would need a cell for each of unboundedly many iterations.
    NoStorage,
    /// A packed copy would be out of date when it is read.
    StaleCopy,
    /// A vector, register or combining node would do what the original does not.
    Unsafe
  } kind = Reversed;
  /// With only the offending pairs. Absent for NoStorage and Unsafe.
  std::optional<Dependence> dependence;
  /// The offending loop of a Reversed or Unordered; absent when two statements change places.
  std::optional<PlanNode> loop;
  const PrivateValue *value = nullptr;
  /// What is Unsafe.
  Note why;
};

/// A plan that computes what the original code does, under the model's assumptions.
class LegalPlan {
public:
  const Plan &plan() const { return *checked; }
  /// One for each of the constraints' private values.
  const std::vector<Placement> &placements() const { return places; }

  /// The indices of the constraints' reductions whose order it changes.
  const std::set<int> &reordered() const { return reorderedReductions; }

private:
  LegalPlan() = default;
  friend std::variant<LegalPlan, Violation> checkLegality(const Model &, const Constraints &, Plan);

  std::shared_ptr<const Plan> checked;
  std::vector<Placement> places;
  std::set<int> reorderedReductions;
};

/// Checks that every instance runs once, that each source runs before its sink, that every read of
/// private or packed storage sees the write it saw before, and all of polyhedral/NodeSafety.h. Of
/// several violations it reports one that is certain if there is one.
std::variant<LegalPlan, Violation> checkLegality(const Model &model, const Constraints &constraints,
                                                 Plan plan);

/// All the pairs of `dependence`, one of the constraints' or a part of it, that `checkLegality`
/// would hold against the plan.
isl::map offendingPairs(const Model &model, const Constraints &constraints, const Plan &plan,
                        const Dependence &dependence);

/// The part of `checkLegality` that checks order, for planners that try out a piece of a plan.
/// `piece` need hold only some units; dependences that leave it are not its concern.
std::optional<Violation> findViolation(const Model &model,
                                       const std::vector<Dependence> &dependences, const Plan &plan,
                                       const PlanNode &piece);

} // namespace lw
