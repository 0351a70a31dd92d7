// The class behind MaskedLanes.h. Statements, values and memory call each other, so it is one
// class with a file for each.
#pragma once

#include "codegen/kernels/LaneValues.h"

namespace lw {

class LaneWriter {
public:
  LaneWriter(const Codes &body, const Variable *counter, Type maskType, int copies,
             VariablePool &pool);

  /// One of the vectors, and which of its lanes are on: all if `mask` is null, and else those that
  /// are -1 in that variable.
  struct Path {
    int copy;
    ExprPtr mask;
  };
  using Paths = std::vector<Path>;
  /// Thrown for code that has no vector form.
  struct Unsupported : std::exception {};

  // MaskedLanes.cpp: statements. Some lane of some path is on whenever their code runs, unless they
  // are `isQuiet`. So what is the same in all lanes is computed just as it stands.
  Codes statements(const Codes &codes, const Paths &paths);

private:
  Codes declaration(const Code &code, const Paths &paths);
  Codes assignment(const ExprPtr &expr, const Paths &paths);
  Codes branches(const Code &code, const Paths &paths);
  Codes loop(const Code &code, const Paths &paths);
  /// The code, skipped if no lane is on.
  Codes onPaths(const Codes &codes, const Paths &paths);
  /// The scalar code for each lane that is on, in turn.
  Code laneByLane(const Code &code, const Path &path);

  // MaskedValues.cpp. Each adds to `before` what must run first.
  /// A scalar if it is the same in all lanes.
  ExprPtr value(const ExprPtr &expr, const Path &path, Codes &before);
  ExprPtr vector(const ExprPtr &expr, const Path &path, Codes &before);
  /// The lanes of the path in which the test is true.
  ExprPtr where(const ExprPtr &test, const Path &path, Codes &before);
  ExprPtr choice(const Expr &expr, const Path &path, Codes &before);
  std::vector<ExprPtr> operandsOf(const Expr &expr, const Path &path, Codes &before);
  /// `compute`, which gives a vector of `type` for `expr`, skipped unless that is quiet or a lane
  /// is on.
  ExprPtr ifAny(const ExprPtr &expr, Type type, const Path &path, Codes &before,
                const std::function<ExprPtr(Codes &)> &compute);
  /// Whether its code does no harm if no lane is on.
  bool isQuiet(const ExprPtr &expr) const;
  ExprPtr named(const std::string &name, const ExprPtr &value, Codes &before);
  ExprPtr broadcast(const ExprPtr &value) const;
  ExprPtr zeros(Type type) const { return broadcast(convert(integer(0), type.withLanes(1))); }
  ExprPtr blend(const ExprPtr &mask, const ExprPtr &yes, const ExprPtr &no) const;
  ExprPtr except(const Path &path, const ExprPtr &mask, Codes &before);
  static ExprPtr any(const Paths &paths);

  // MaskedAccesses.cpp
  /// Notes the elements that each iteration touches, whatever path it takes.
  void findCertain(const Codes &codes, const VariableSet &changing);
  /// Whether idle lanes may load it too.
  bool isCertain(const Expr &element) const;
  ExprPtr load(const ExprPtr &element, const Path &path, Codes &before);
  Codes loadAll(const ExprPtr &target, const ExprPtr &element, int copy);
  Codes store(const ExprPtr &element, const ExprPtr &stored, const Path &path);
  /// The lanes' elements as one access, if they are known to lie side by side; otherwise null.
  ExprPtr whole(const ExprPtr &element, int copy);
  /// What one lane computes. `cells` may hold, for per-lane scalars, arrays with their lanes.
  using Cells = std::map<const Variable *, const Variable *, ByOrder>;
  ExprPtr inLane(const ExprPtr &expr, int copy, const ExprPtr &lane, const Cells &cells = {});
  /// Whether the witnesses are steady in the vector.
  ExprPtr areSteady(const LaneValues::Witnesses &witnesses, int copy);
  /// `full` if all lanes are on, and otherwise `some`.
  Codes allOrSome(const Path &path, Codes full, const Code &some);
  /// The path's mask, with lanes as wide as the vector's.
  ExprPtr maskFor(Type vector, const Path &path, Codes &before);
  /// The vector that holds a per-lane scalar.
  ExprPtr vectorOf(const Variable *scalar, int copy);
  /// A new per-lane scalar, for the path's vector alone.
  ExprPtr standIn(const ExprPtr &first, const Path &path, Codes &before);

  const Variable *counter;
  int lanes, copies;
  VariablePool &pool;
  LaneValues values;
  Type maskType;
  std::map<std::pair<const Variable *, int>, const Variable *> vectors;
  /// For each array that the body declares, one with the lanes of each element side by side.
  std::map<const Variable *, const Variable *> arrays;
  std::vector<ExprPtr> certain;
  /// Of the loop that is being written for as long as no lane leaves it.
  ExprPtr loopTest;
  /// Results that are 0 in the idle lanes of a mask, and that mask.
  std::map<ExprPtr, ExprPtr> zeroOutside;
};

} // namespace lw
