// Calls that only the host can make, but that touch none of the program's variables: printing,
// drawing random numbers, and the user's own functions that do no more than that. A clock is not
// among them, since when it is read matters.
#include "analyzer/frontend/FunctionReader.h"
#include "ir/MathFunctions.h"

namespace lw {
namespace {

using clang::dyn_cast;
using clang::isa;

constexpr int MaxCallDepth = 8;

/// The argument's text if it is a string literal or a standard stream, and else nothing.
std::string fixedText(const clang::Expr &argument) {
  const clang::Expr *bare = argument.IgnoreParenImpCasts();
  if (const auto *name = dyn_cast<clang::DeclRefExpr>(bare)) {
    const clang::ValueDecl &stream = *name->getDecl();
    std::string text = stream.getNameAsString();
    bool isStandard =
        stream.getASTContext().getSourceManager().isInSystemHeader(stream.getLocation());
    return isStandard && (text == "stdout" || text == "stderr") ? text : "";
  }
  const auto *literal = dyn_cast<clang::StringLiteral>(bare);
  if (!literal || !literal->isOrdinary())
    return "";
  std::string text = "\"";
  for (unsigned char c : literal->getString()) {
    bool isPlain = c >= ' ' && c <= '~' && !std::strchr("\"\\?", c);
    text += isPlain     ? std::string(1, char(c))
            : c == '\n' ? "\\n"
                        : std::string{'\\', char('0' + (c >> 6)), char('0' + (c >> 3 & 7)),
                                      char('0' + (c & 7))};
  }
  return text + '"';
}

bool isNumber(clang::QualType type) {
  return type->isBuiltinType() && type->isRealType();
}

/// Whether each argument is a number, a string literal or a standard stream. Then not even `%n` or
/// `%s` reaches the program's memory.
bool takesOnlyValues(const clang::CallExpr &call) {
  return llvm::all_of(call.arguments(), [](const clang::Expr *argument) {
    return (isNumber(argument->getType()) && argument->isPRValue()) ||
           !fixedText(*argument).empty();
  });
}

enum class Reach { Nothing, HostState, Anything };

Reach reachOf(const clang::CallExpr &call, int depth);

/// What code in a callee's body can touch. Forming a pointer counts as Anything, so nothing else
/// can reach the callee's static variables, and they count as the host's state.
Reach reachOf(const clang::Stmt *statement, int depth) {
  if (!statement)
    return Reach::Nothing;
  if (const auto *name = dyn_cast<clang::DeclRefExpr>(statement)) {
    const auto *variable = dyn_cast<clang::VarDecl>(name->getDecl());
    if (!variable)
      return isa<clang::EnumConstantDecl>(name->getDecl()) ? Reach::Nothing : Reach::Anything;
    clang::QualType type = variable->getType();
    if (!isNumber(type) || type.isVolatileQualified() || variable->getTLSKind())
      return Reach::Anything;
    return variable->hasLocalStorage() || type.isConstQualified() ? Reach::Nothing
           : variable->isStaticLocal()                            ? Reach::HostState
                                                                  : Reach::Anything;
  }
  Reach reach = Reach::Nothing;
  if (statement->getStmtClass() == clang::Stmt::CallExprClass) {
    const auto &call = *clang::cast<clang::CallExpr>(statement);
    reach = reachOf(call, depth + 1);
    for (const clang::Expr *argument : call.arguments())
      if (fixedText(*argument).empty())
        reach = std::max(reach, reachOf(argument, depth));
    return reach;
  }
  const auto *expr = dyn_cast<clang::Expr>(statement);
  const auto *group = dyn_cast<clang::DeclStmt>(statement);
  bool isPlain =
      expr ? (isNumber(expr->getType()) || expr->getType()->isVoidType()) &&
                 isa<clang::BinaryOperator, clang::UnaryOperator, clang::ConditionalOperator,
                     clang::CastExpr, clang::ParenExpr, clang::IntegerLiteral,
                     clang::FloatingLiteral, clang::CharacterLiteral, clang::CXXBoolLiteralExpr>(
                     expr)
      : group
          ? llvm::all_of(group->decls(),
                         [](const clang::Decl *declaration) {
                           const auto *local = dyn_cast<clang::VarDecl>(declaration);
                           return local && isNumber(local->getType()) && !local->hasAttrs();
                         })
          : isa<clang::CompoundStmt, clang::IfStmt, clang::ForStmt, clang::WhileStmt, clang::DoStmt,
                clang::ReturnStmt, clang::BreakStmt, clang::ContinueStmt, clang::NullStmt>(
                statement);
  if (!isPlain)
    return Reach::Anything;
  for (const clang::Stmt *child : statement->children())
    reach = std::max(reach, reachOf(child, depth));
  return reach;
}

/// What the call can touch, apart from computing its arguments.
Reach reachOf(const clang::CallExpr &call, int depth) {
  static const std::set<llvm::StringRef> withState = {
      "drand48", "fflush",  "fprintf", "fputc", "fputs",  "lrand48", "mrand48", "printf",
      "putc",    "putchar", "puts",    "rand",  "random", "srand",   "srand48", "srandom"};
  const clang::FunctionDecl *callee = call.getDirectCallee(), *definition = nullptr;
  if (!callee || !takesOnlyValues(call) || depth > MaxCallDepth)
    return Reach::Anything;
  if (llvm::StringRef name = libraryName(callee); !name.empty())
    return withState.contains(name) ? Reach::HostState
           : findMathFunction(name) ? Reach::Nothing
                                    : Reach::Anything;
  if (!callee->hasBody(definition) || definition->isWeak() || !definition->hasPrototype())
    return Reach::Anything;
  return reachOf(definition->getBody(), depth);
}

} // namespace

std::optional<ExprPtr> FunctionReader::hostCall(const clang::CallExpr &call, bool unused) {
  const clang::FunctionDecl *callee = call.getDirectCallee();
  // C leaves open which of two calls in a statement comes first.
  if (!function.hasHostCalls || frame || !effects || effects->hasHostCall || !callee ||
      !(unused || numberType(call.getType())) || reachOf(call, 0) != Reach::HostState)
    return std::nullopt;
  // Generated code calls it by its plain name, from in front of this function.
  const clang::FunctionDecl &first = *callee->getFirstDecl();
  if (!first.getLexicalDeclContext()->getRedeclContext()->isTranslationUnit() ||
      !first.getIdentifier() || first.isTemplateInstantiation() ||
      &first == definition.getFirstDecl() || !precedesFunction(first.getEndLoc()))
    return std::nullopt;
  effects->hasHostCall = true;
  if (const clang::FunctionDecl *body = callee->getDefinition())
    callees.insert(body);

  Type state{Type::Real, 64};
  if (!hostState)
    hostState = &function.add(
        {.name = "the host's state", .type = state, .implicit = true, .isHostState = true});
  Expr result{.op = Op::HostCall,
              .type = numberType(call.getType()).value_or(IntType),
              .operands = {binary(Op::Assign, access(hostState),
                                  operation(Op::Negate, state, {access(hostState)}))},
              .text = callee->getNameAsString() + "(",
              .span = spanOf(call.getSourceRange())};
  for (const clang::Expr *argument : call.arguments()) {
    result.text += argument == call.getArg(0) ? "" : ", ";
    std::string text = fixedText(*argument);
    if (text.empty()) {
      // A format tells `long` from `long long`, which the tree does not.
      text = "(" + typeText(argument->getType().getCanonicalType().getUnqualifiedType()) + ")\1";
      result.operands.push_back(value(*argument));
    }
    result.text += text;
  }
  result.text += ")";
  // As a statement of its own, it runs once however often its value is used.
  Place answer = temporary(callee->getNameAsString() + "_result",
                           numberType(call.getType()) ? call.getType() : context.IntTy, call);
  emit(binary(Op::Assign, access(answer.root), std::make_shared<Expr>(result)), call);
  return unused ? nullptr : load(answer, call);
}

} // namespace lw
