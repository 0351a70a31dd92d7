// Follows a region's pointers, references and index variables through it, as closed forms:
// functions of the counters and of what the variables held on entry.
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
    /// Those that gain the same amount each time.
    Values steps;
    /// Pointers that trade places, each with its value in terms of the others.
    Values rotation;
    size_t period = 1;
  };

  // Resolver.cpp: expressions and statements.
  Region attempt();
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
  /// Those of them whose closed forms are right only modulo their range.
  VariableSet wrapping;
  /// The pointers, containers and references that the region sets, and the last two of those.
  VariableSet pointers, containers, references;
  /// What each loop writes, and under null the whole region. Pointers decide what a statement
  /// writes, so these grow from one attempt to the next.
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
  /// A loop's body is being tried out from unknown values, and the copies will be thrown away.
  bool probing = false;
  std::deque<Node> scratch;
  /// Within one statement, so that the two uses of x in `x += y` stay one node.
  std::map<const Expr *, ExprPtr> resolved;
};

} // namespace lw
