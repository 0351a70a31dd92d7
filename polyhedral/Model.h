// A region as integer sets: which statement instances run, in what order, and what they touch.
#pragma once

#include "ir/Combiner.h"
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
  /// The branch or loop under a condition whose every run, if it has one, makes the access.
  const Node *certainIn = nullptr;
  /// Data bounds a loop around it, so `instances` may go on without end.
  bool openEnded = false;
  /// One for each extent of the variable's Shape; absent where it is not affine.
  std::vector<std::optional<isl::pw_aff>> subscripts;
  /// The same where they are constants.
  std::vector<std::optional<int64_t>> constants;
  /// As `elements`, with no name for the variable, and perhaps with any value for the subscripts
  /// that are constants. References share it where only those differ.
  isl::map pattern;
  mutable std::optional<isl::map> knownElements;

  /// From instances to the elements that they may touch. A variable declared inside loops has an
  /// element for each of their iterations.
  const isl::map &elements() const;
  const Variable *variable() const { return expr->variable; }
  bool affine() const;
  /// Whether each instance surely touches exactly its one element.
  bool exact() const { return !condition && affine(); }
};

/// Whether two references to one variable have different constants for some subscript.
bool differInConstant(const Reference &a, const Reference &b);

/// An assignment, or the start or test of an `if` or a loop where that depends on data.
struct Statement {
  const Node *node = nullptr;
  std::string name;
  /// Around it within the region, outermost first.
  Nodes loops;
  /// In named form. Under a test on data, these are the instances that may run.
  isl::set instances;
  /// Its counters. All such tuples have one name, so that statements can share their relations.
  isl::multi_id tuple;
  std::vector<int> references;
};

/// The dimensions of an array as the model sees them. They differ from the declaration where
/// `a[i*n+j]` was split into rows, or where subscripts run from one row into the next.
struct Shape {
  /// Outermost first; absent where a pointer leads to them.
  std::vector<std::optional<isl::pw_aff>> extents;
  /// Where the first row starts, as in `a[offset + i*n + j]`.
  isl::pw_aff offset = constant(0);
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
  enum Kind { NoWrap, WithinRow, Terminates, NoExit } kind = NoWrap;
  Span where;
  std::string what;
  /// The sizes for which it is true.
  isl::set holds;
};

/// Two variables whose memory the model takes to be apart, though C does not promise it. One
/// variable twice stands for its rows.
struct Overlap {
  const Variable *written, *other;
};

/// An object behind a pointer, from which generated code may need a size or another pointer.
struct Load {
  const Variable *object;
  /// Sizes at which the original surely uses it. They involve only the objects of earlier loads.
  isl::set certain;
  Span where;
};

/// An inner subscript that is not affine. The model takes it to stay within its row, which
/// generated code tests by running the loops around it ahead of the region.
struct RowTest {
  int reference;
  size_t position;
  /// Set where the rows are the model's own, as in `a[i*n + at[j]]`: the part of the flat subscript
  /// that must be within a row, and the row's length.
  ExprPtr subscript, extent;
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
  /// Each node's number in the order of the text, and the depth of the deepest loop.
  std::map<const Node *, int> positions;
  size_t depth = 0;
  /// The `if`s whose conditions, and the loops whose headers, depend on data.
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
  /// Arrays that are known to start at the same byte. They have dependences on each other.
  std::vector<Overlap> views;
  std::vector<Load> loads;
  /// Sizes at which some subscript leaves its declared row. Generated code tests for these too.
  std::vector<isl::set> rowOverruns;
  std::vector<RowTest> rowTests;
  /// The exits that data decides on. The model takes none to be reached, and a scan tests that.
  Nodes exits;
  /// Under -ftrapv, an operation whose overflow no assumption rules out.
  std::optional<Span> mayOverflow;

  /// What `assumed` has worked out: the context with the first 0, 1, 2 ... assumptions.
  struct Conjunction {
    isl::set last, all;
  };
  mutable std::vector<Conjunction> conjunctions;

  /// `context` and all assumptions.
  isl::set assumed() const;
  /// The sizes that are in none of `rowOverruns`.
  isl::set declaredRowsHold() const;
  /// The sizes for which a set in named form has an instance.
  isl::set sizesOf(const isl::set &instances) const;
  const Statement &statementOf(const Reference &reference) const {
    return statements[reference.statement];
  }
};

Variables countersOf(const Nodes &loops);
/// For instances of code within these loops.
isl::multi_id instanceTuple(const Nodes &loops);
/// The name of all such tuples.
isl::id instanceName();
size_t sharedDepth(const Nodes &a, const Nodes &b);
/// The counter, negated if it falls, so that it grows with time.
isl::pw_aff progressOf(const Node *loop);
/// From the statement's instances to their progress in its outermost `depth` loops.
isl::map progressOf(const Statement &statement, size_t depth);
/// The pairs of instances that agree in their outermost `depth` loops.
isl::map sameIterations(const Statement &source, const Statement &sink, size_t depth);

/// A vector of one length for all nodes that orders their instances as the original code does.
std::vector<isl::pw_aff> originalTime(const Model &model, const Node *node);
/// Where the node is the last of `loops`, the time of its test.
std::vector<isl::pw_aff> originalTime(const Model &model, const Node *node, const Nodes &loops);
std::vector<isl::pw_aff> originalTime(const Model &model, const Statement &statement);
/// The object behind a pointer that must exist for the variable's address to be computed, or null.
const Variable *anchorOf(const Function &function, const Variable &variable);

enum class DependenceKind { Flow, Anti, Output };
const char *nameOf(DependenceKind kind);
/// One of the two must write.
DependenceKind kindOf(bool sourceWrites, bool sinkWrites);
struct Dependence {
  DependenceKind kind = DependenceKind::Flow;
  /// Indices of references.
  int source = 0, sink = 0;
  /// From source instances to the later sink instances that touch the same element. Most
  /// regions have few different ones, and dependences share the very object where they can.
  isl::map pairs;
  /// False when the pairs may be more than really conflict.
  bool exact = true;
  /// The index of the Reduction that both ends belong to, or -1.
  int reduction = -1;
};

/// Accesses to a variable that pass values only among themselves, and only within one iteration
/// of `loops`. Each such iteration can have storage of its own.
struct PrivateValue {
  const Variable *variable = nullptr;
  std::vector<int> references;
  Nodes loops;
  /// Set for a scalar that is written only at these sizes, as under an option. At all others its
  /// reads see the value from before the region, so copies must start with that.
  std::optional<isl::set> writtenAt;
};

/// The instance that gives a private scalar the value that code after the region sees.
struct LastWrite {
  int reference = 0;
  /// In named form: at most one for any sizes.
  isl::set instances;
  /// From the other writes to it.
  std::vector<Dependence> earlier;
};

/// A variable that the region only accumulates into, with one operation.
struct Reduction {
  const Variable *variable = nullptr;
  Combiner operation = Combiner::Sum;
  /// Partial results in a new order could overflow, unless they are held in this type.
  std::optional<Type> wrapsIn;
  /// Why its order must be kept; empty if it need not.
  std::string obstacle;
  /// Whether threads can each accumulate a copy.
  bool combinable = false;
  /// How the partial results of consecutive blocks, taken in order, give just what one pass does.
  /// Integers always can. A floating-point extreme can if it passes over NaNs and keeps the first
  /// of equal values, as `if (x > best) best = x` does, or if it calls `fmax` or `fmin`.
  enum Merging { Inexact, Exact, ExactByCall } merging = Inexact;
};

/// One statement whose instances may update an element in any order, and in partial results.
struct Accumulation {
  int statement = 0;
  Combiner operation = Combiner::Sum;
  /// Its accesses to the element, the write first.
  std::vector<int> references;

  bool operator==(const Accumulation &) const = default;
};

/// What any new order of a region must respect.
struct Constraints {
  /// All pairs, except those that storage of its own for each PrivateValue removes.
  std::vector<Dependence> dependences;
  std::vector<PrivateValue> privates;
  std::vector<LastWrite> lastWrites;
  std::vector<Reduction> reductions;
  /// For loops that are `Combining`. Their dependences bind all others.
  std::vector<Accumulation> accumulations;
  /// Whether a private scalar can have a cell for every iteration, and not only those of a tile.
  bool canAllocate = false;
  /// Calls may set `errno` to different values, so each instance must report its own.
  bool ordersErrors = false;
};

} // namespace lw
