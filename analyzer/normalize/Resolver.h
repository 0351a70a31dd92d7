// Replaces a region's pointers, references and index variables by closed forms: functions of the
// counters and of what the variables held on entry. With `k += 2` at the end of a loop from i = 0,
// `a[k]` becomes `a[k + 2 * i]`, where k is now the value on entry.
#pragma once

#include "ir/Path.h"

namespace lw {

class Resolver {
public:
  /// It will resolve as many of `integers` as it can, and every pointer that the region changes.
  Resolver(const Region &region, VariableSet integers);
  Region run();

private:
  /// An integer's value is an index expression, and a pointer's an Address or a choice of those.
  /// Null is unknown, and a variable that is left out is as it was on entry.
  using Values = Substitution;
  /// What one iteration of a loop does to the variables.
  struct Motion {
    /// The variables that gain the same amount in each iteration, with that amount. For a pointer,
    /// it is the Address after one step.
    Values steps;
    /// Pointers that trade places, as in `t = a; a = b; b = t;`, each with its next value in terms
    /// of the others. They are back where they started after `period` iterations.
    Values rotation;
    size_t period = 1;
  };

  // Resolver.cpp: expressions and statements.
  Region attempt();
  /// Whether only the subscripts of an access to it can change.
  bool staysInPlace(const Variable &variable) const;
  ExprPtr resolve(const ExprPtr &expr, const Values &values);
  std::optional<Place> locate(const Expr &access, const Values &values);
  std::optional<Place> targetOf(const Variable *pointer, const Expr &use, const Values &values);
  ExprPtr distance(const Expr &expr, const Values &values);
  const Variable *cellAt(const Place &place) const;
  ExprPtr valueOf(const Variable *variable, const Values &values) const;
  bool isClosed(const ExprPtr &value) const;
  void addNodes(const Nodes &sources, Node &parent, Values &values);
  void addStatement(const Node &source, Node &copy, Values &values);
  void setPointer(const Node &source, const Variable *cell, Values &values);
  void addIf(const Node &source, Node &copy, Values &values);
  Node &copyInto(Node &parent, const Node &source, const Values &values);
  Values merged(const ExprPtr &test, const Values &yes, const Values &no) const;
  void noteWrite(const Variable *variable, Values &values);

  void giveUp(const Variable *integer);
  void fail(Span where, const std::string &why);
  void recordFinals(const Region &result, const Values &values);

  // LoopResolver.cpp
  const Node &asWhileLoop(const Node &loop);
  void addLoop(const Node &source, Node &parent, Values &values);
  const Motion &motionOf(const Node &loop);
  bool changesIn(const Node &loop, const ExprPtr &expr);
  ExprPtr advanced(const Variable *variable, const ExprPtr &step, const ExprPtr &count,
                   const Values &values);
  std::vector<Values> phasesOf(const Motion &motion, const Values &values);
  void addPhases(const Node &source, Node &loop, const std::vector<Values> &phases, Values &values);
  Values choosePhase(const ExprPtr &count, const std::vector<Values> &phases) const;

  const Region &region;
  const Function &function;
  VariableSet integers;
  /// The `integers` whose arithmetic may wrap, so that a closed form must be converted to their
  /// type.
  VariableSet wrapping;
  /// `pointers` has all pointers, containers and references that the region sets. The other two are
  /// subsets of it.
  VariableSet pointers, containers, references;
  /// The variables that each loop writes; under the key null, those of the whole region. Resolving
  /// a pointer can reveal another write, so `run` repeats its attempt until these stop growing.
  std::map<const Node *, VariableSet> written;
  bool settled = false;
  std::shared_ptr<std::deque<Node>> lowered = std::make_shared<std::deque<Node>>();

  // The rest belongs to one attempt.
  std::shared_ptr<Resolution> resolution;
  std::optional<Refusal> failure;
  VariableSet givenUp;
  std::map<const Node *, Motion> motions;
  std::map<const Node *, const Variable *> targets;
  /// The loops around the node being copied, and that node.
  Nodes loops;
  const Node *current = nullptr;
  /// Counts the reads of resolved variables.
  size_t uses = 0;
  /// Set during a trial pass, as over a loop's body to find its Motion. Its copies go to `scratch`,
  /// and its failures do not count.
  bool probing = false;
  std::deque<Node> scratch;
  /// The accesses already resolved in this statement, so that both x of `x += y` stay one node.
  std::map<const Expr *, ExprPtr> resolved;
};

} // namespace lw
