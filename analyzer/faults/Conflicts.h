// Two accesses to one element, in iterations that a pragma takes to be independent, and the rules
// for when that is certain enough to warn of.
#pragma once

#include "analyzer/faults/Sketch.h"
#include "polyhedral/Witness.h"

namespace lw {

struct Conflict {
  const Access *first, *second;
  /// Absent where the conflict is only possible.
  std::optional<Witness> witness;
};

/// From the instances of code inside `loops` to the given functions of their counters.
isl::map imageIn(const Nodes &loops, const std::vector<isl::pw_aff> &values);
/// The instances of code inside `loops` whose counters, as parameters, satisfy the condition.
isl::set instancesIn(const Nodes &loops, const isl::set &condition);
/// The pairs of instances, of code in `a` and in `b`, in one iteration of the first `depth` loops.
/// The two must have those loops in common.
isl::map inOneIteration(const Nodes &a, const Nodes &b, size_t depth);

class ConflictFinder {
public:
  /// The pairs of instances, of code in the two lists of loops, that are in question.
  using Relation = std::function<isl::map(const Nodes &, const Nodes &)>;

  /// `spread` are the loops whose iterations the pragmas take apart. `withDoubts` also admits
  /// conflicts that have no witness.
  ConflictFinder(const Sketch &sketch, Nodes spread, Relation relation, bool withDoubts)
      : sketch(sketch), spread(std::move(spread)), relation(std::move(relation)),
        withDoubts(withDoubts) {}

  std::optional<Conflict> between(const Access &a, const Access &b);
  /// Whether iterations of the `spread` loops reach different elements.
  bool moves(const Access &access) const;

private:
  const isl::map &related(const Access &a, const Access &b);
  bool bothHappen(const Access &a, const Access &b) const;
  bool picksIterations(const Node &guard) const;
  bool restsOnComputedSizes(const Access &access) const;
  isl::set sizesWithinArray(const Access &access) const;
  bool holdsAtAllSizes(const isl::map &pairs, const isl::map &running) const;

  const Sketch &sketch;
  Nodes spread;
  Relation relation;
  bool withDoubts;
  std::map<std::pair<Nodes, Nodes>, isl::map> relations;
  /// Long bodies repeat a few subscripts, which share their isl objects.
  using Form = std::tuple<Nodes, const isl_set *, std::vector<const isl_pw_aff *>>;
  std::set<std::pair<Form, Form>> apart;
};

/// Whether `better` should be reported in place of `known`: it has a witness, or shows a read.
bool improvesOn(const Conflict &better, const std::optional<Conflict> &known);

/// The sketch's accesses to each variable that any of them writes and `wanted` admits.
std::vector<std::vector<const Access *>>
contestedVariables(const Sketch &sketch, const std::function<bool(const Access &)> &wanted);

/// The loops that a directive governs, and where their iterations go.
struct GovernedLoops {
  /// Outermost first. Empty if the model does not have them all.
  Nodes loops;
  /// For each loop that the directive sees, after any transforming directives below it: the number
  /// of its iteration, as a function of the counters of `loops`.
  std::vector<isl::pw_aff> numbers;
};
/// `count` loops from the Block of a directive, or from a loop, in the sketch's model. With
/// `applied`, the Block's own transformation counts too.
GovernedLoops governedLoops(const Sketch &sketch, const Node &block, size_t count,
                            bool applied = false);

/// The pairs of iterations, of code in `a` and in `b`, that a vector loop may run together.
isl::map inOneVector(const GovernedLoops &nest, int64_t safeLength, const Nodes &a, const Nodes &b);

} // namespace lw
