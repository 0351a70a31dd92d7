// A region as integer sets: which statement instances run, in what order, and what they touch.
#pragma once

#include "ir/Tree.h"
#include "polyhedral/Isl.h"

namespace lw {

/// One read or write in the text of a statement.
struct Reference {
  ExprPtr expr;
  bool writes = false;
  int statement = 0;
  /// The instances that may make the access, in named form.
  isl::set instances;
  /// The condition on data that decides whether they do; absent when they all do.
  std::optional<Span> condition;
  /// One for each extent of the variable's Shape; absent where it is not affine.
  std::vector<std::optional<isl::pw_aff>> subscripts;
  /// From instances to the elements that they may touch. A variable declared inside loops has an
  /// element for each of their iterations.
  isl::map elements;

  const Variable *variable() const { return expr->variable; }
  bool affine() const;
  /// Whether each instance surely touches exactly its one element.
  bool exact() const { return !condition && affine(); }
};

/// An assignment, or the test of an `if` that depends on data.
struct Statement {
  const Node *node = nullptr;
  std::string name;
  /// Around it within the region, outermost first.
  Nodes loops;
  /// In named form. Under a test on data, these are the instances that may run.
  isl::set instances;
  /// The statement's name over its counters.
  isl::multi_id tuple;
  std::vector<int> references;
};

/// The dimensions of an array as the model sees them. They differ from the declaration where
/// `a[i*n+j]` was split into rows, or where subscripts run from one row into the next.
struct Shape {
  /// Outermost first; only the first can be absent.
  std::vector<std::optional<isl::pw_aff>> extents;
  /// The loops of the region around the declaration.
  Nodes declaredIn;
  /// Subscripts were joined into one, which relies on the declared extents.
  bool flattened = false;
};

/// Both in named form.
struct LoopDomain {
  /// The outer iterations that reach the loop.
  isl::set entries;
  isl::set iterations;
  isl::pw_aff start;
};

/// Something that the model relies on and that generated code tests at run time.
struct Assumption {
  enum Kind { NoWrap, WithinRow, Terminates } kind = NoWrap;
  Span where;
  std::string what;
  /// The sizes for which it is true.
  isl::set holds;
};

/// Two variables whose memory the model takes to be apart, though C does not promise it.
struct Overlap {
  const Variable *written, *other;
};

struct Model {
  Region region;
  Usage usage;
  std::vector<Statement> statements;
  std::vector<Reference> references;
  std::map<const Variable *, Shape, ByOrder> shapes;
  std::map<const Node *, LoopDomain> loops;
  /// The instances, in named form, that reach each node.
  std::map<const Node *, isl::set> reach;
  /// The `if`s whose conditions depend on data.
  std::set<const Node *> dataTests;

  /// The integers that bounds and subscripts use and the region does not change.
  VariableSet sizes;
  /// Named constants whose present values the model relies on.
  VariableSet folded;
  /// Sizes that stand for a product or the like of others.
  std::vector<std::shared_ptr<Variable>> derivedSizes;

  /// What is known of the sizes from the code around the region.
  isl::set context = everything();
  /// The ranges of the sizes' types. Apart from `context` because large constants slow isl down.
  isl::set typeLimits = everything();
  std::vector<Assumption> assumptions;
  std::vector<Overlap> overlaps;
  /// The sizes at which subscripts stay within declared rows, as C requires of them.
  isl::set declaredRowsHold = everything();

  /// `context` and all assumptions.
  isl::set assumed() const;
  const Statement &statementOf(const Reference &reference) const {
    return statements[reference.statement];
  }
  /// Whether the scalar's value on leaving the region is never read.
  bool deadAfter(const Variable *variable) const;
};

Variables countersOf(const Nodes &loops);
size_t sharedDepth(const Nodes &a, const Nodes &b);
/// The counter, negated if it falls, so that it grows with time.
isl::pw_aff progressOf(const Node *loop);
/// From the statement's instances to their progress in its outermost `depth` loops.
isl::map progressOf(const Statement &statement, size_t depth);
/// A vector of one length for all nodes that orders their instances as the original code does.
std::vector<isl::pw_aff> originalTime(const Model &model, const Node *node);

enum class DependenceKind { Flow, Anti, Output };
const char *nameOf(DependenceKind kind);

struct Dependence {
  DependenceKind kind = DependenceKind::Flow;
  /// Indices of references.
  int source = 0, sink = 0;
  /// From source instances to the later sink instances that touch the same element.
  isl::map pairs;
  /// False when the pairs may be more than really conflict.
  bool exact = true;
};

/// Accesses to a variable that pass values only among themselves, and only within one iteration
/// of `loops`. Each such iteration can have storage of its own.
struct PrivateValue {
  const Variable *variable = nullptr;
  std::vector<int> references;
  Nodes loops;
};

/// What any new order of a region must respect.
struct Constraints {
  /// All pairs, except those that storage of its own for each PrivateValue removes.
  std::vector<Dependence> dependences;
  std::vector<PrivateValue> privates;
};

} // namespace lw
