// A source file's functions as trees of loops, conditions and statements, free of Clang.
#pragma once

#include "ir/Expr.h"

#include <deque>
#include <string_view>

namespace lw {

struct Node;
using Nodes = std::vector<const Node *>;

struct Node {
  enum Kind {
    Block,
    Loop,
    /// Its children are two Blocks: then and else.
    If,
    Statement,
    /// Code that the tree cannot express. Its children are Blocks of the code inside it.
    Opaque
  } kind = Block;
  /// With the final semicolon or brace.
  Span span;
  /// Whether the span's text is this node and nothing else, which macros can prevent.
  bool ownsText = true;
  const Node *parent = nullptr;
  Nodes children;

  /// A Statement's assignment (null in a bare declaration), or the condition of a Loop or an If.
  ExprPtr expr;
  /// A Loop's counter, or the variable that a Statement declares.
  const Variable *variable = nullptr;

  // A Loop is `for (variable = start; expr; variable += step)`.
  ExprPtr start;
  int64_t step = 1;
  /// The step as the user wrote it, less any `-=`.
  ExprPtr stride;
  /// The step is added in another type than the counter's, and the sum converted back.
  bool stepWraps = false;
  bool declaresCounter = false;
  /// From `for` or `if` to the closing parenthesis; empty where a macro wrote it.
  Span header;
  /// The loop's body, with any braces.
  Span body;
  /// Whether the children of a Loop or Block stand between braces.
  bool braced = false;
  /// The loop writes these scalars, and later code reads them only after writing them again.
  VariableSet deadAfter;

  /// What makes an Opaque node so.
  Note obstacle;
  /// True of every Loop, and of Opaque nodes that are loops of other forms.
  bool isLoop = false;
};

struct Function {
  std::string name;
  Span span;
  /// Where declarations that the function will use can go at file scope.
  unsigned preambleOffset = 0;
  /// Why generated host code cannot be called from this function, if it cannot.
  std::string noHostCalls;
  const Node *body = nullptr;
  /// A macro whose whole expansion is a variable, such as a size chosen at build time.
  struct MacroUse {
    const Variable *variable;
    std::string name;
    Span where;
  };
  std::vector<MacroUse> macroUses;

  std::deque<Node> nodes;
  std::deque<Variable> variables;
};

struct SourceFile {
  std::string path;
  std::string text;
  std::deque<Function> functions;
  /// From each `#pragma scop` to its `#pragma endscop`.
  std::vector<Span> markedRegions;
  /// The offsets of `_Pragma` operators, and of the macros that expand to them.
  std::vector<unsigned> pragmaOperators;
  /// Every identifier and macro of the translation unit; generated names avoid them.
  std::set<std::string, std::less<>> identifiers;

  std::string_view textOf(Span span) const {
    return std::string_view(text).substr(span.begin, span.end - span.begin);
  }
  unsigned lineAt(unsigned offset) const;
};

/// Consecutive siblings that are analysed together. Counters of loops around them count as sizes.
struct Region {
  const Function *function = nullptr;
  Nodes nodes;

  Span span() const;
};

/// Calls `visit` on every node, parents first.
void walk(const Nodes &roots, const std::function<void(const Node &)> &visit);
/// Calls `visit` on every expression node of the statements, conditions and loop headers.
void walkExprs(const Nodes &roots, const std::function<void(const ExprPtr &)> &visit);
bool encloses(const Node *outer, const Node *inner);
bool containsLoop(const Node *node);

/// How some code uses its variables.
struct Usage {
  VariableSet mentioned;
  /// By statements, not by loop headers.
  VariableSet assigned;
  VariableSet counters;
  /// With the counters that loop headers declare.
  VariableSet declared;
  /// Scalars read in loop headers or subscripts.
  VariableSet indexing;
  /// Counters that are read outside their own loops, and where.
  std::map<const Variable *, Span, ByOrder> strayReads;
};
Usage usageOf(const Nodes &nodes);

} // namespace lw
