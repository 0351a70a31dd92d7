// The planner's outer level: it takes a group apart, and offers each part to the strategies.
#pragma once

#include "transforms/planner/Group.h"

namespace lw {

using PlanNodes = std::vector<PlanNode>;

class HostPlanner {
public:
  HostPlanner(Device device, const Target &target);

  /// Host loops and kernels for all of the group. Strategies call it for what their loops hold.
  PlanNodes plan(const Group &group) const;
  /// The pieces that the group runs as, in order.
  std::vector<Group> partsOf(const Group &group) const;

  /// Whether the group has parallel loops outermost, and the work to repay a launch.
  bool fillsLaunch(const Group &group) const;
  /// The part of the group's work that can run in parallel within `lookahead` more host loops.
  double parallelShare(const Group &group, int lookahead) const;

  struct HostLoop {
    /// Without contents.
    std::optional<PlanNode> loop;
    /// The part of the group's work that it lets run in parallel.
    double share = 0;
  };
  HostLoop bestHostLoop(const Group &group, int lookahead) const;

  const Device device;
  /// In statement instances.
  const double launchCost;
};

/// One part, as a strategy is offered it.
struct Offer {
  const HostPlanner &planner;
  const Group &group;
  /// The part as one plain launch, for a strategy to compare its own plan with. Empty unless the
  /// part `fillsLaunch`.
  const PlanNodes &launch;
};

/// Nothing where the strategy does not apply, or would not gain. To add one, write a function of
/// this type in a new file under strategies/, and give it a line in strategies/Table.def.
using Strategy = PlanNodes(const Offer &);

bool callsHost(const Group &group);
/// False inside a loop over tiles, and for host calls.
bool canTile(const Group &group);

} // namespace lw
