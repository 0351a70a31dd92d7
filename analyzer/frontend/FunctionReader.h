// One function of Clang's as `ir`. Expressions hold calls and calls hold statements, so this is one
// class, with a file for each group of members. What `ir` cannot express throws a Refusal, which
// ends up as an Opaque node and never gets back into Clang, which is built without exceptions.
#pragma once

#include "analyzer/frontend/ClangQueries.h"
#include "analyzer/frontend/Iterators.h"
#include "analyzer/frontend/Reliances.h"
#include "analyzer/frontend/Spelling.h"
#include "analyzer/frontend/TypeNames.h"
#include "analyzer/frontend/VariableFlow.h"
#include "ir/Path.h"

#include <clang/AST/ExprCXX.h>
#include <clang/AST/StmtCXX.h>
#include <clang/AST/StmtOpenMP.h>
#include <llvm/Support/SaveAndRestore.h>

#include <algorithm>

namespace lw {

class FunctionReader {
public:
  FunctionReader(const clang::FunctionDecl &definition, const Preprocessing &preprocessing,
                 Function &function);
  /// Fills in the function.
  void read();

private:
  using NewNodes = std::vector<Node *>;
  using Statements = std::vector<const clang::Stmt *>;

  /// What a callee's parameter or local stands for: a number or an Address, or else some memory.
  struct Binding {
    ExprPtr value;
    std::optional<Place> place;
  };
  /// A call whose body is being read in place of it.
  struct Frame {
    const clang::FunctionDecl *callee = nullptr;
    Frame *caller = nullptr;
    /// Of the outermost call; the body may be in another file.
    Span span;
    std::map<const clang::VarDecl *, Binding> bound;
    std::optional<Place> self, result;
  };
  /// The statements that one statement of the user's comes to.
  struct Effects {
    const clang::Stmt *whole = nullptr;
    /// The part of it that is being read, between two points where all effects are over.
    const clang::Stmt *expression = whole;
    NewNodes now;
    /// Post-increments, where they can wait until the end.
    NewNodes later;
    /// In a loop's test, the condition on which they happen; null if they always do.
    ExprPtr laterIf;
    bool mayDefer = true;
    /// The one call that nothing else in the statement could be ordered either way with.
    const clang::Expr *soleCall = nullptr;
    bool hasHostCall = false;
  };

  // VariableTable.cpp: types, declarations and constants.
  std::optional<Type> numberType(clang::QualType type) const;
  Type typeOf(clang::QualType type, clang::SourceRange where) const;
  std::string typeText(clang::QualType type, const std::string &name = "") const;
  int64_t sizeOf(clang::QualType type) const { return bytesOf(type, context); }
  Variable describe(const std::string &name, clang::QualType type) const;
  const Variable *variable(const clang::VarDecl &declaration, clang::SourceRange use);
  void traceAlias(const clang::VarDecl &declaration, Variable &pointer);
  Binding lookUp(const clang::VarDecl &declaration, const clang::Expr &use);
  Binding captured(const clang::VarDecl &declaration, const clang::Expr &use);
  void readWrittenExtents(const clang::VarDecl &declaration, Variable &array);
  Selector indexInto(const clang::ArrayType &array);
  ExprPtr literal(const clang::Expr &expr);
  bool meansTheSameBeforeLoops(const clang::Expr &expansion) const;
  ExprPtr namedConstant(const clang::Expr &expr);
  bool precedesFunction(clang::SourceLocation where) const;
  Variable &editable(const Variable *variable) { return function.variables[variable->order]; }

  // PlaceReader.cpp: lvalues and pointers.
  Place place(const clang::Expr &lvalue);
  /// Where a struct is laid over an array of its numbers, as in `*(complex *)(data + 2 * i)`: the
  /// first number of the struct or member. No pointer or reference may be formed from the result.
  std::optional<Place> overlay(const clang::Expr &lvalue);
  Place sourceOfCopy(const clang::Expr &lvalue) {
    std::optional<Place> numbers = overlay(lvalue);
    return numbers ? *numbers : place(lvalue);
  }
  /// A struct that is about to be copied, or copied into. It stays put if subscripts change.
  Place wholeValue(const clang::Expr &lvalue);
  /// What the pointer points at.
  Place pointee(const clang::Expr &pointer);
  Place pointeeOfCast(const clang::CastExpr &cast);
  Place follow(Place cell, clang::QualType element, Selector how = {},
               const std::string &decay = "");
  Place field(Place object, const clang::FieldDecl &member, clang::SourceRange where);
  Place base(Place object, const clang::CastExpr &cast);
  Place self(const clang::Expr &use);
  /// The function's own `*this`.
  const Variable *ownObject();
  /// Of an array or a standard container.
  std::optional<Place> firstElement(Place whole, clang::QualType type);
  ExprPtr lengthOf(Place whole, clang::QualType type, const clang::Expr &use);
  void offset(Place &place, const ExprPtr &by, const clang::Expr &use);
  ExprPtr pointerTo(const Place &place);
  ExprPtr load(const Place &place, const clang::Expr &use);

  // Iterators.cpp
  Place iteratorTarget(const clang::Expr &iterator);
  Place throughIterator(const Place &cell, clang::QualType type);
  /// For the library's `begin` or `end`, as a member of `range` or else as a free function.
  std::optional<Place> endOfRange(const clang::CallExpr &call, const clang::Expr *range);
  ExprPtr iteratorAssignment(const clang::CXXOperatorCallExpr &call);
  ExprPtr iteratorCall(const clang::CXXOperatorCallExpr &call, bool asPlace);
  ExprPtr compareIterators(clang::BinaryOperatorKind kind, const clang::Expr &left,
                           const clang::Expr &right, const clang::Expr &whole);

  // ExpressionReader.cpp: values.
  ExprPtr value(const clang::Expr &expr) {
    return function.lenient ? lenientValue(expr) : exactValue(expr);
  }
  ExprPtr exactValue(const clang::Expr &expr);
  ExprPtr castValue(const clang::CastExpr &cast);
  ExprPtr operatorValue(const clang::Expr &expr);
  ExprPtr pointerValue(const clang::BinaryOperator &pair);
  /// The operation, wrapping around if -fwrapv says so.
  ExprPtr arithmetic(const ExprPtr &operation) const;
  ExprPtr isNonNull(const clang::Expr &pointer);
  ExprPtr test(const clang::Expr &condition);
  ExprPtr converted(const ExprPtr &value, clang::QualType to, clang::SourceRange where);

  // EffectReader.cpp: assignments and initialisation.
  void perform(const clang::Expr &expr);
  ExprPtr assignment(const clang::Expr &expr);
  /// The right side's value in a temporary, if the left side could tell that it comes first.
  std::optional<Place> rightSideAhead(const clang::BinaryOperator &assignment);
  ExprPtr valueOrChain(const clang::Expr &expr);
  /// An assignment or increment inside an expression; the result holds its value.
  Place sideEffect(const clang::Expr &expr);
  void initialize(const Place &target, clang::QualType type, const clang::Expr &init);
  void initializeFromList(const Place &target, clang::QualType type,
                          const clang::InitListExpr &list);
  /// Without a `source`, stores zeros.
  void copy(const Place &target, const std::optional<Place> &source, clang::QualType type,
            const clang::Expr &use);
  Place temporary(const std::string &name, clang::QualType type, const clang::Expr &use);
  /// The same memory, whatever becomes of its subscripts and pointers.
  Place pinned(const Place &place, clang::QualType type, const clang::Expr &use);
  Node &emit(ExprPtr assignment, const clang::Stmt &use);
  NewNodes gather(const clang::Stmt &whole, const std::function<void()> &work);

  // CallReader.cpp: the standard library, and bodies read in place.
  /// A number, or the Address of what a pointer points at. With `asPlace`, a reference gives an
  /// Address too. Null for a call whose `result` is a struct or unused.
  ExprPtr call(const clang::CallExpr &call, bool asPlace, const std::optional<Place> &result = {},
               bool unused = false);
  ExprPtr mathCall(const clang::CallExpr &call, llvm::StringRef name);
  ExprPtr containerCall(const clang::CallExpr &call, bool asPlace);
  bool performLibraryCall(const clang::CallExpr &call);
  void construct(const Place &target, const clang::CXXConstructExpr &construction);
  Frame enter(const clang::FunctionDecl &callee, llvm::ArrayRef<const clang::Expr *> arguments,
              bool substitute, const clang::Expr &use);
  const clang::FunctionDecl &bodyOf(const clang::FunctionDecl *callee, const clang::Expr &use);
  void within(Frame &callee, const std::function<void()> &work);
  void runBody(Frame &callee, const clang::Expr &use);
  bool isFormula(const clang::FunctionDecl &callee);
  ExprPtr formula(Statements rest, bool asPlace);
  /// Null if the formula would drop or reorder a call that may set `errno`.
  ExprPtr callAsFormula(const clang::CallExpr &call, const clang::FunctionDecl &body, bool asPlace);
  /// Refuses a callee's variable whose declaration does more than the tree would show.
  void checkLocal(const clang::VarDecl &local, const clang::Stmt &declaration) const;
  Binding bind(clang::QualType type, const clang::Expr &init);
  const VariableFlow &flowOf(const clang::FunctionDecl &callee);
  /// Of the function whose text is being read.
  const VariableFlow &presentFlow() { return frame ? flowOf(*frame->callee) : flow; }

  // HostCalls.cpp
  /// Nothing unless the call can be a HostCall here. Its value is null if it is `unused`.
  std::optional<ExprPtr> hostCall(const clang::CallExpr &call, bool unused);

  // StatementReader.cpp
  /// Which jump the statements being read may take: the tree shows it as branches.
  enum class Exit { None, Continue, Return };
  Node &add(Node::Kind kind, const clang::Stmt &statement);
  static void adopt(Node &parent, Node &child);
  /// A Block of the statements of `statement`, braced or not.
  Node &block(const clang::Stmt *statement, Exit exit = Exit::None);
  void appendAll(Statements statements, Node &parent, Exit exit);
  void appendBranches(const clang::IfStmt &choice, const Statements &rest, Node &parent, Exit exit);
  void append(const clang::Stmt &statement, Node &parent);
  void appendJump(const clang::Stmt &jump, Node &parent);
  void appendAsOne(const NewNodes &parts, const clang::Stmt &whole, Node &parent);
  void appendDeclarations(const clang::DeclStmt &group, Node &parent);
  Node &appendIf(const clang::IfStmt &choice, Node &parent);
  Node &opaque(const clang::Stmt &statement, const Finding &why);
  /// Whether it does nothing. A macro that may do something elsewhere makes the code fragile.
  bool isIdle(const clang::Stmt &statement);
  static Statements contentsOf(const clang::Stmt *statement);
  Span header(clang::SourceLocation keyword, clang::SourceLocation closing) const;

  // DirectiveReader.cpp: pragmas, in a lenient reading.
  Node &readDirective(const clang::OMPExecutableDirective &statement);
  void readClause(const clang::OMPClause &clause, Directive &directive);
  void readDependItems(const clang::OMPDependClause &clause, Directive &directive, Node &block);
  /// An item of a `depend` clause, or the first element of a section. Sets `type` to its type.
  Place startOfItem(const clang::Expr &item, clang::QualType &type);
  void listVariablesOf(const clang::Stmt *code, VariableSet &into);
  Node &readHints(const clang::AttributedStmt &statement);
  /// The declared object that the expression names, or a part of which it selects; or null.
  const Variable *objectOf(const clang::Expr &expr);

  // Approximation.cpp: what a lenient reading makes of the rest.
  ExprPtr lenientValue(const clang::Expr &expr);
  /// What a local variable that never changes was set to, if that is still so at its uses.
  ExprPtr steadyValue(const clang::Expr &use);
  ExprPtr unknownValue(const clang::Stmt &code, Type type);
  /// Notes what the code may do, and adds to `reads` those that it is sure to make.
  void salvage(const clang::Stmt *code, std::vector<ExprPtr> *reads);
  void salvageCall(const clang::Stmt &call, const clang::NamedDecl *callee);
  void noteGap(Gap::Kind kind, const clang::Stmt &code, const Variable *object = nullptr);
  void approximate(const clang::Stmt &statement, Node &parent);
  ExprPtr sureTarget(const clang::Expr &expr);
  void approximateSimple(const clang::Stmt &statement, Node &parent);
  void approximateJump(const clang::Stmt &jump);

  // SignatureReader.cpp
  void readSignature();
  void addNeighbours(const Place &place, clang::QualType type, int depth);
  void addGlobalNeighbours();
  Signature::Parameter readParameter(const clang::ParmVarDecl &declaration);

  // LoopReader.cpp
  Node &readLoop(const clang::Stmt &loop);
  bool readCountedHeader(const clang::ForStmt &loop, Node &node);
  bool readStep(const clang::Expr &increment, Node &node);
  Effects readTest(const clang::Expr &condition, Node &loop);
  void readOtherLoop(const clang::Stmt &loop, Node &node);
  void readOwnRange(const clang::CXXForRangeStmt &loop, Node &node);
  void readRangeFor(const clang::CXXForRangeStmt &loop, Node &node);
  void readBody(const clang::Stmt &body, Node &node);
  void nameLoop(const clang::Stmt &loop, Node &node);
  Nodes headerPart(const clang::Stmt *part, Node &loop);

  Span spanOf(clang::SourceRange where) const {
    return frame ? frame->span : spelling.spanOf(where);
  }
  /// Empty within a callee, whose names mean nothing to the caller.
  std::string textAt(const clang::Expr &expr) const { return frame ? "" : spelling.textOf(expr); }
  Refusal obstacle(clang::SourceRange where, const std::string &message) const {
    return unknown(spanOf(where), message);
  }
  Refusal obstacle(const clang::Stmt &where, const std::string &message) const {
    return obstacle(where.getSourceRange(), message);
  }
  /// Counts work done on callees' bodies, and refuses past the limit.
  void spend(size_t amount, const clang::Stmt &use);

  const clang::FunctionDecl &definition;
  const clang::ASTContext &context;
  const Preprocessing &preprocessing;
  Spelling spelling;
  VariableFlow flow;
  Function &function;
  llvm::DenseMap<const clang::VarDecl *, const Variable *> variables;
  llvm::DenseMap<const Variable *, const clang::VarDecl *> declarations;
  std::multimap<std::string, const Variable *> constants;
  std::map<const clang::FunctionDecl *, VariableFlow> calleeFlows;
  Callees callees;
  /// What the hidden iterator of each range-for stands on.
  std::map<const clang::ValueDecl *, Place> iterators;
  const Variable *thisObject = nullptr, *hostState = nullptr;
  /// Null where `steadyValue` has found none.
  std::map<const clang::VarDecl *, ExprPtr> steadyValues;
  /// The loops and `switch` statements around the code being read, outermost first.
  Statements breakable;
  /// Null in the function's own text.
  Frame *frame = nullptr;
  /// Null where an expression is evaluated only on a condition, or more than once.
  Effects *effects = nullptr;
  /// For the next node that is added.
  std::string fragile;
  bool inlined = false;
  int depth = 0, forksAround = 0;
  size_t spent = 0;
};

/// A loop statement, unless it only runs once, as `do { ... } while (0)` does.
bool isLoop(const clang::Stmt &statement);
/// With Min and Max for each `a < b ? a : b`, and `i < a && i < b` for `i < MIN(a, b)`. Generated
/// code nests such bounds so deeply that their cases would outlast the solver.
ExprPtr withExtremes(const ExprPtr &bound);
/// `value != 0` as an int.
ExprPtr truthOf(ExprPtr value);

} // namespace lw
