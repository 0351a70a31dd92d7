// Which values of a loop's body differ from one iteration, and so one lane, to the next.
#pragma once

#include "codegen/Code.h"

namespace lw {

class LaneValues {
public:
  LaneValues(const Codes &body, const Variable *counter);

  /// Each lane needs its own of the variable: an array that the body declares, or a scalar that it
  /// gives different values, or sets on different paths.
  bool isPerLane(const Variable *variable) const { return perLane.contains(variable); }
  bool varies(const ExprPtr &expr) const;

  /// Integers that do not vary within a vector if they are equal in its first and last lanes.
  using Witnesses = std::vector<ExprPtr>;
  /// Whether the integer moves by the same amount from each lane to the next, wherever the
  /// witnesses that this adds are steady. For `i < 0 ? 0 : i` the witness is `i < 0`, and for
  /// `i % n` it is `i / n`. They load nothing.
  bool isLinear(const ExprPtr &value, Witnesses &witnesses) const;
  /// The same for a test that then has one outcome in all lanes.
  bool isSteady(const ExprPtr &test, Witnesses &witnesses) const;

private:
  /// `settled` are the variables that were declared since the paths of the lanes last parted; all
  /// of the body's until they do.
  void spread(const Codes &codes, VariableSet settled);
  bool addWitness(const ExprPtr &witness, Witnesses &witnesses) const;

  const Variable *counter;
  VariableSet declared, perLane;
};

} // namespace lw
