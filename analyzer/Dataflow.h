// Which write each reference sees.
#pragma once

#include "polyhedral/Model.h"

namespace lw {

/// Finds, for each instance of a reference, the last certain write to its element before it.
/// Within an instance, references run in their order: the reads, then the write.
///
/// isl's own dataflow analysis, with reads as may-sources, keeps anti pairs that a write cuts.
class Dataflow {
public:
  explicit Dataflow(const Model &model) : model(model), assumed(model.assumed()) {}

  /// The pairs of the dependence with no certain write in between.
  isl::map direct(const Dependence &dependence);
  /// Whether some instance of the reference can see a value from before the region.
  bool seesEntryValue(int reference) { return !lastWrite(reference).without.is_empty(); }
  /// The sizes at which one does.
  isl::set sizesWithEntryValue(int reference) { return lastWrite(reference).without.params(); }
  /// Whether the last write before each instance lies in the same iteration of `depth` loops.
  bool seesOwnIteration(int reference, size_t depth);
  /// From the reference's instances to their places in the original order.
  const isl::map &timeOf(int reference);

private:
  /// From the reference's instances to the time of that write.
  const LastImages &lastWrite(int reference);
  /// The pairs of their instances in which `write` surely happens if `own` does.
  std::optional<isl::map> accompanies(const Reference &own, const Reference &write) const;

  const Model &model;
  isl::set assumed;
  std::map<int, isl::map> times;
  std::map<int, LastImages> lastWrites;
};

} // namespace lw
