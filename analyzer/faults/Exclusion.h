// What keeps two threads from making their accesses at once.
#pragma once

#include "analyzer/faults/Sketch.h"

namespace lw {

/// The innermost Block around the node whose directive is of the kind, or null.
const Node *enclosing(const Node *node, Directive::Kind kind);

class Exclusion {
public:
  explicit Exclusion(const Sketch &sketch);

  /// Whether both are atomic, in critical sections of one name, or under locks. Any two locks count
  /// as the same. With `acrossTeams` only atomics count, since the others hold within one team.
  bool excludes(const Access &a, const Access &b, bool acrossTeams) const;

  /// Whether the code orders threads by hand, with `flush` or by waiting for an atomic value. Such
  /// an order cannot be followed.
  static bool synchronisesByHand(const Node &node);

private:
  bool isLocked(const Access &access) const;

  std::vector<Gap> locks, unlocks;
  Nodes directives;
};

} // namespace lw
