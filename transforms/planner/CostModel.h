// Estimates that guide the planners. They affect speed only, never results.
#pragma once

#include "polyhedral/Plan.h"

namespace lw {

class CostModel {
public:
  CostModel(const Model &model, const Constraints &constraints, const Plan &plan);

  /// From constant bounds, else from a profile or the callers, else from the arrays that the
  /// counter runs along, else a guess.
  double trips(const Node *loop) const { return tripCounts.at(loop); }
  bool isGuess(const Node *loop) const { return guesses.contains(loop); }
  /// Of its loops' iterations, the share that runs the statement: less than 1 if only one does.
  double shareOf(int statement) const { return shares[statement]; }
  /// Statement instances that the unit runs for one value of all its loops but `loops`.
  double work(int unit, const Nodes &loops) const;

  enum class Stride { None, Unit, Far };
  /// How the element moves when the loop advances. A private value has a cell for each life.
  Stride stride(int reference, const Node *loop) const;
  /// How many separate memory accesses, beyond whole vectors, lanes along `loop` would cost.
  int gathers(int unit, const Node *loop) const;
  /// Whether the statement is a RunningExtreme whose innermost loop is long and walks along memory.
  bool isExtremeAlongMemory(int statement) const;
  /// Of the widest value that the unit computes with.
  int elementBytes(int unit) const;
  int elementBytes(const Statement &statement) const;

  /// For one instance, in code that a compiler has optimised but not reordered.
  double nanoseconds(const Statement &statement) const;

  std::vector<int> referencesOf(int unit) const;
  /// Null if the reference is to shared storage.
  const PrivateValue *privateValueOf(int reference) const;

private:
  double estimateTrips(const Node *loop);
  double estimateShare(const Statement &statement) const;

  const Model &model;
  const Plan &plan;
  std::map<const Node *, double> tripCounts;
  std::set<const Node *> guesses;
  std::vector<double> shares;
  std::map<int, const PrivateValue *> privates;
};

} // namespace lw
