// Models, constraints and plans as text, for `--show-stage` and tests. Sets are in isl's notation.
#pragma once

#include "polyhedral/Legality.h"

namespace lw {

std::string toString(const Model &model);
std::string toString(const Model &model, const Constraints &constraints);

enum class Detail {
  /// Only how the nodes nest.
  Shape,
  /// With each loop's value for each unit, and the strategies that chose the nodes.
  Full
};
/// One line for each node.
std::string toString(const Model &model, const Plan &plan, Detail detail = Detail::Shape);

/// Such as "it reverses flow S1 -> S2 on a".
std::string toString(const Model &model, const Violation &violation);

} // namespace lw
