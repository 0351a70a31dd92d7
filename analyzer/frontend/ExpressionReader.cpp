#include "analyzer/frontend/ExpressionReader.h"

#include <clang/AST/ExprCXX.h>
#include <llvm/Support/SaveAndRestore.h>

#include <algorithm>

namespace lw {
namespace {

using clang::dyn_cast;
using clang::isa;

/// Later stages recurse over expressions.
constexpr int MaxExpressionDepth = 1000;

std::optional<Op> binaryOp(clang::BinaryOperatorKind kind) {
  using namespace clang;
  static const std::map<BinaryOperatorKind, Op> ops = {
      {BO_Add, Op::Add},    {BO_Sub, Op::Sub},  {BO_Mul, Op::Mul}, {BO_Div, Op::Div},
      {BO_Rem, Op::Rem},    {BO_Shl, Op::Shl},  {BO_Shr, Op::Shr}, {BO_And, Op::BitAnd},
      {BO_Xor, Op::BitXor}, {BO_Or, Op::BitOr}, {BO_LT, Op::Lt},   {BO_LE, Op::Le},
      {BO_GT, Op::Gt},      {BO_GE, Op::Ge},    {BO_EQ, Op::Eq},   {BO_NE, Op::Ne},
      {BO_LAnd, Op::And},   {BO_LOr, Op::Or}};
  auto found = ops.find(kind);
  return found == ops.end() ? std::nullopt : std::optional(found->second);
}

/// The functions that C and OpenCL C both have under one name, and that only compute a value.
bool isMathFunction(llvm::StringRef name) {
  static const std::set<llvm::StringRef> names = {
      "acos", "acosh", "asin", "asinh", "atan",  "atan2", "atanh", "cbrt",   "ceil", "copysign",
      "cos",  "cosh",  "erf",  "erfc",  "exp",   "exp2",  "expm1", "fabs",   "fdim", "floor",
      "fma",  "fmax",  "fmin", "fmod",  "hypot", "log",   "log10", "log1p",  "log2", "pow",
      "rint", "round", "sin",  "sinh",  "sqrt",  "tan",   "tanh",  "tgamma", "trunc"};
  return names.contains(name);
}

ExprPtr zeroOf(Type type) {
  return convert(integer(0, IntType), type);
}

/// `value != 0` as an int.
ExprPtr truthOf(ExprPtr value) {
  while (value->op == Op::Cast && isPredicate(value->operands[0]->op))
    value = value->operands[0];
  return isPredicate(value->op) ? value : binary(Op::Ne, value, zeroOf(value->type));
}

bool reinterprets(clang::CastKind kind) {
  return kind == clang::CK_BitCast || kind == clang::CK_LValueBitCast ||
         kind == clang::CK_LValueToRValueBitCast;
}

bool isAssignment(const clang::Expr &expr) {
  const auto *binary = dyn_cast<clang::BinaryOperator>(expr.IgnoreParenImpCasts());
  return binary && binary->isAssignmentOp();
}

} // namespace

Refusal ExpressionReader::obstacle(clang::SourceRange where, const std::string &message) const {
  return unknown(spelling.spanOf(where), message);
}

Type ExpressionReader::typeOf(clang::QualType type, clang::SourceRange where) const {
  if (type.isVolatileQualified())
    throw obstacle(where, "a volatile access fixes the order of the code around it");
  if (type->isSpecificBuiltinType(clang::BuiltinType::Float))
    return {Type::Real, 32};
  if (type->isSpecificBuiltinType(clang::BuiltinType::Double))
    return {Type::Real, 64};
  if (type->isDependentType() || !type->isIntegralOrUnscopedEnumerationType() ||
      type->isBitIntType() || context.getTypeSize(type) > 64)
    throw obstacle(where, "values of type '" + type.getAsString() +
                              "' are not modelled, only integers, float and double");
  return {type->isSignedIntegerOrEnumerationType() ? Type::Signed : Type::Unsigned,
          int(context.getTypeSize(type))};
}

Variable &ExpressionReader::add(Variable variable) {
  variable.order = int(function.variables.size());
  return function.variables.emplace_back(std::move(variable));
}

ExprPtr ExpressionReader::extentOf(const clang::ArrayType &array, const Variable &owner,
                                   bool outermost) {
  if (const auto *fixed = dyn_cast<clang::ConstantArrayType>(&array))
    return integer(fixed->getSExtSize());
  const auto *sized = dyn_cast<clang::VariableArrayType>(&array);
  if (!sized || !sized->getSizeExpr())
    return nullptr;
  // The size expression stays true only while its variables keep their values and their names.
  try {
    ExprPtr size = value(*sized->getSizeExpr());
    bool stable = true;
    walk(size, [&](const ExprPtr &e) {
      if (e->op != Op::Access || e->variable->kind == Variable::Constant)
        return;
      const clang::VarDecl *declaration = declarationOf(e->variable);
      stable &= e->operands.empty() && flow.neverChanges(*declaration) &&
                flow.hasUniqueName(*declaration);
    });
    if (stable)
      return size;
  } catch (const Refusal &) { // NOLINT(bugprone-empty-catch): sizeof serves for any size.
  }
  if (outermost && owner.kind == Variable::Pointer)
    return nullptr;
  std::string whole = owner.name;
  for (size_t level = 0; level < owner.extents.size(); ++level)
    whole += "[0]";
  return access(&add({.name = owner.name + "_extent" + std::to_string(owner.extents.size()),
                      .type = IndexType,
                      .spelling = "(long)(sizeof " + whole + " / sizeof " + whole + "[0])"}));
}

const Variable *ExpressionReader::variable(const clang::VarDecl &declaration,
                                           clang::SourceRange use) {
  if (const Variable *known = variables.lookup(declaration.getCanonicalDecl()))
    return known;
  clang::QualType declared = declaration.getType(), type = declared.getNonReferenceType();
  bool isReference = declared->isReferenceType();
  if (declaration.getTLSKind() != clang::VarDecl::TLS_None)
    throw obstacle(use, "'" + declaration.getNameAsString() + "' differs from thread to thread");
  if (type->isPointerType() && type.isVolatileQualified())
    typeOf(type, use);
  Variable result{.name = declaration.getNameAsString(),
                  .reachable =
                      !declaration.hasLocalStorage() || isReference || flow.escapes(declaration),
                  .automatic = declaration.hasLocalStorage() && !isReference,
                  .inRegister = declaration.getStorageClass() == clang::SC_Register};
  if (type->isPointerType()) {
    result.kind = Variable::Pointer;
    result.restricted = type.isRestrictQualified();
    ExprPtr hint;
    if (const auto *parameter = dyn_cast<clang::ParmVarDecl>(&declaration)) {
      result.fixedParameter = flow.neverChanges(declaration);
      if (const auto *array = context.getAsArrayType(parameter->getOriginalType()))
        hint = extentOf(*array, result, true);
    }
    result.extents.push_back(hint);
    type = type->getPointeeType();
  } else if (type->isArrayType()) {
    result.kind = isReference ? Variable::Pointer : Variable::Array;
  }
  while (const clang::ArrayType *array = context.getAsArrayType(type)) {
    result.extents.push_back(extentOf(*array, result, result.extents.empty()));
    type = array->getElementType();
  }
  if (type->isPointerType())
    throw obstacle(use, "'" + result.name + "' holds pointers, and what they point at is not " +
                            "modelled; a flat or multi-dimensional array would be");
  result.type = typeOf(type, use);
  if (const auto *enumeration = type->getAs<clang::EnumType>())
    type = enumeration->getDecl()->getIntegerType();
  result.typeName = type.getUnqualifiedType().getAsString(context.getPrintingPolicy());
  // A reference may be another name for any scalar, which only matters once one is written.
  if (isReference && result.kind == Variable::Scalar)
    throw obstacle(use, "'" + result.name + "' is a reference and may be any variable; " +
                            "copy it to a local variable");
  const Variable *added = &add(std::move(result));
  variables[declaration.getCanonicalDecl()] = added;
  declarations[added] = &declaration;
  return added;
}

const Variable *ExpressionReader::variable(const clang::DeclRefExpr &use) {
  const Variable *result =
      variable(*clang::cast<clang::VarDecl>(use.getDecl()), use.getSourceRange());
  if (use.hasQualifier() || use.hasExplicitTemplateArgs())
    function.variables[result->order].spelling = spelling.textOf(use);
  return result;
}

ExprPtr ExpressionReader::literal(const clang::Expr &expr) {
  clang::Expr::EvalResult result;
  if (!expr.getType()->isArithmeticType() || !expr.EvaluateAsRValue(result, context) ||
      result.HasSideEffects || result.HasUndefinedBehavior)
    return nullptr;
  Type type = typeOf(expr.getType(), expr.getSourceRange());
  if (type.isReal())
    return real(result.Val.getFloat().convertToDouble(), type);
  if (!result.Val.isInt())
    return nullptr;
  const llvm::APSInt &number = result.Val.getInt();
  return integer(number.isSigned() ? number.getSExtValue() : int64_t(number.getZExtValue()), type);
}

ExprPtr ExpressionReader::namedConstant(const clang::Expr &expr) {
  // A macro such as `4 * 1024` needs parentheses to stay one operand wherever it is written.
  bool bare = isa<clang::BinaryOperator, clang::UnaryOperator>(expr);
  if (!bare &&
      !isa<clang::IntegerLiteral, clang::FloatingLiteral, clang::ParenExpr, clang::DeclRefExpr>(
          expr))
    return nullptr;
  std::string name = spelling.macroFor(expr);
  const auto *reference = dyn_cast<clang::DeclRefExpr>(&expr);
  // Generated code could not name a constant that is declared inside the nest.
  if (const auto *local = reference ? dyn_cast<clang::VarDecl>(reference->getDecl()) : nullptr;
      local && flow.isDeclaredInLoop(*local))
    return nullptr;
  if (name.empty() && reference)
    name = spelling.textOf(expr);
  if (name.empty())
    return nullptr;
  if (expr.getType()->isIntegralOrUnscopedEnumerationType() ? !expr.isIntegerConstantExpr(context)
                                                            : reference != nullptr)
    return nullptr;
  ExprPtr definition = literal(expr);
  if (!definition)
    return nullptr;
  for (auto [at, end] = constants.equal_range(name); at != end; ++at)
    if (sameExpr(*at->second->definition, *definition))
      return access(at->second);
  const Variable *constant = &add({.name = name.substr(name.rfind(':') + 1),
                                   .type = definition->type,
                                   .kind = Variable::Constant,
                                   .definition = definition,
                                   .spelling = bare ? "(" + name + ")" : name});
  constants.emplace(name, constant);
  return access(constant);
}

const Variable *ExpressionReader::pointee(const clang::Expr &pointer,
                                          std::vector<ExprPtr> &subscripts) {
  const clang::Expr *expr = pointer.IgnoreParens();
  if (const auto *cast = dyn_cast<clang::ImplicitCastExpr>(expr)) {
    const clang::Expr *source = cast->getSubExpr()->IgnoreParens();
    if (cast->getCastKind() == clang::CK_NoOp)
      return pointee(*source, subscripts);
    const auto *reference = dyn_cast<clang::DeclRefExpr>(source);
    if (cast->getCastKind() == clang::CK_ArrayToPointerDecay ||
        cast->getCastKind() == clang::CK_LValueToRValue) {
      const Variable *base = nullptr;
      if (reference && isa<clang::VarDecl>(reference->getDecl())) {
        base = variable(*reference);
      } else {
        ExprPtr row = element(*source);
        base = row->variable;
        subscripts = row->operands;
      }
      subscripts.push_back(nullptr);
      return base;
    }
  }
  const auto *sum = dyn_cast<clang::BinaryOperator>(expr);
  if (!sum || !sum->isAdditiveOp())
    throw obstacle(expr->getSourceRange(),
                   "this address is not an array or pointer variable plus an offset");
  bool pointerFirst = sum->getLHS()->getType()->isPointerType();
  const Variable *base = pointee(*(pointerFirst ? sum->getLHS() : sum->getRHS()), subscripts);
  ExprPtr offset = convert(value(*(pointerFirst ? sum->getRHS() : sum->getLHS())), IndexType);
  ExprPtr &last = subscripts.back();
  last = binary(*binaryOp(sum->getOpcode()), last ? last : integer(0), offset);
  return base;
}

/// A scalar, an element, or a row on the way to one.
ExprPtr ExpressionReader::element(const clang::Expr &lvalue) {
  const clang::Expr *expr = lvalue.IgnoreParens();
  clang::SourceRange where = expr->getSourceRange();
  Expr result{.op = Op::Access, .text = spelling.textOf(*expr), .span = spelling.spanOf(where)};
  const auto *unary = dyn_cast<clang::UnaryOperator>(expr);
  const auto *reference = dyn_cast<clang::DeclRefExpr>(expr);
  if (const auto *subscript = dyn_cast<clang::ArraySubscriptExpr>(expr)) {
    result.variable = pointee(*subscript->getBase(), result.operands);
    ExprPtr index = value(*subscript->getIdx()), &last = result.operands.back();
    last = last ? binary(Op::Add, last, convert(index, IndexType)) : index;
  } else if (unary && unary->getOpcode() == clang::UO_Deref) {
    result.variable = pointee(*unary->getSubExpr(), result.operands);
    if (!result.operands.back())
      result.operands.back() = integer(0);
  } else if (reference && isa<clang::VarDecl>(reference->getDecl())) {
    result.variable = variable(*reference);
    if (result.variable->isArray())
      throw obstacle(where, "the pointer '" + result.variable->name +
                                "' is used as a value, and only subscripts on it are modelled");
    if (std::string macro = spelling.macroFor(*expr); !macro.empty())
      function.macroUses.push_back({result.variable, macro, result.span});
  } else if (isa<clang::MemberExpr>(expr)) {
    throw obstacle(where, "members are not modelled; copy '" + result.text +
                              "' to a local variable before the loop");
  } else {
    return operatorValue(*expr);
  }
  result.type = result.variable->type;
  return std::make_shared<Expr>(std::move(result));
}

ExprPtr ExpressionReader::call(const clang::CallExpr &call) {
  const clang::FunctionDecl *callee = call.getDirectCallee();
  std::string spelled = callee ? "'" + callee->getNameAsString() + "'" : "a function pointer";
  auto opaque = [&] {
    return obstacle(call.getSourceRange(),
                    "the call to " + spelled + " may read or write anything");
  };
  if (!callee || !callee->getIdentifier() || isa<clang::CXXMethodDecl>(callee) ||
      !(context.getSourceManager().isInSystemHeader(callee->getLocation()) ||
        (callee->getBuiltinID() && !callee->hasBody())) ||
      !(callee->isExternC() || callee->isInStdNamespace() || !context.getLangOpts().CPlusPlus))
    throw opaque();
  llvm::StringRef name = callee->getName();
  name.consume_front("__builtin_");
  if (name.ends_with("f") && isMathFunction(name.drop_back()))
    name = name.drop_back();
  bool isAbsolute = name == "abs" || name == "labs" || name == "llabs";
  if ((!isAbsolute && !isMathFunction(name)) || (call.getNumArgs() > 2 && name != "fma"))
    throw opaque();
  Expr result{.op = Op::Call,
              .type = typeOf(call.getType(), call.getSourceRange()),
              .text = isAbsolute ? "fabs" : name.str(),
              .span = spelling.spanOf(call.getSourceRange())};
  for (const clang::Expr *argument : call.arguments())
    result.operands.push_back(convert(value(*argument), result.type));
  if (result.type.isReal())
    return std::make_shared<Expr>(std::move(result));
  if (!isAbsolute)
    throw opaque();
  ExprPtr x = result.operands.front();
  return operation(Op::Select, x->type,
                   {binary(Op::Lt, x, zeroOf(x->type)), operation(Op::Negate, x->type, {x}), x});
}

ExprPtr ExpressionReader::converted(const ExprPtr &value, clang::QualType to,
                                    clang::SourceRange where) {
  Type type = typeOf(to, where);
  return convert(to->isBooleanType() ? truthOf(value) : value, type);
}

ExprPtr ExpressionReader::value(const clang::Expr &expr) {
  llvm::SaveAndRestore nested(depth, depth + 1);
  if (depth > MaxExpressionDepth)
    throw obstacle(expr.getSourceRange(), "this expression is nested more than " +
                                              std::to_string(MaxExpressionDepth) + " deep");
  if (expr.isInstantiationDependent())
    throw obstacle(expr.getSourceRange(), "this depends on a template parameter");
  if (ExprPtr constant = namedConstant(expr))
    return constant;
  if (const auto *parenthesised = dyn_cast<clang::ParenExpr>(&expr))
    return value(*parenthesised->getSubExpr());
  if (const auto *full = dyn_cast<clang::FullExpr>(&expr))
    return value(*full->getSubExpr());
  if (const auto *cast = dyn_cast<clang::CastExpr>(&expr);
      cast && reinterprets(cast->getCastKind()))
    throw obstacle(expr.getSourceRange(), "reading a value's bits as another type is not modelled");
  if (const auto *cast = dyn_cast<clang::CastExpr>(&expr))
    return converted(value(*cast->getSubExpr()), cast->getType(), expr.getSourceRange());
  if (isa<clang::IntegerLiteral, clang::FloatingLiteral, clang::CharacterLiteral,
          clang::CXXBoolLiteralExpr, clang::UnaryExprOrTypeTraitExpr>(expr))
    if (ExprPtr number = literal(expr))
      return number;
  if (const auto *invocation = dyn_cast<clang::CallExpr>(&expr))
    return call(*invocation);
  return expr.isGLValue() ? element(expr) : operatorValue(expr);
}

ExprPtr ExpressionReader::operatorValue(const clang::Expr &expr) {
  clang::SourceRange where = expr.getSourceRange();
  auto make = [&](Op op, std::vector<ExprPtr> operands) {
    Type type = typeOf(expr.getType(), where);
    return convert(std::make_shared<Expr>(Expr{.op = op,
                                               .type = isPredicate(op) ? IntType : type,
                                               .operands = std::move(operands),
                                               .span = spelling.spanOf(where)}),
                   type);
  };
  if (const auto *pair = dyn_cast<clang::BinaryOperator>(&expr)) {
    if (std::optional<Op> op = binaryOp(pair->getOpcode())) {
      ExprPtr left = value(*pair->getLHS()), right = value(*pair->getRHS());
      return pair->isLogicalOp() ? make(*op, {truthOf(left), truthOf(right)})
                                 : make(*op, {left, right});
    }
  } else if (const auto *unary = dyn_cast<clang::UnaryOperator>(&expr)) {
    switch (unary->getOpcode()) {
    case clang::UO_Plus:
      return value(*unary->getSubExpr());
    case clang::UO_Minus:
      return make(Op::Negate, {value(*unary->getSubExpr())});
    case clang::UO_Not:
      return make(Op::Complement, {value(*unary->getSubExpr())});
    case clang::UO_LNot:
      return make(Op::Not, {truthOf(value(*unary->getSubExpr()))});
    default:
      break;
    }
  } else if (const auto *choice = dyn_cast<clang::ConditionalOperator>(&expr)) {
    return make(Op::Select, {truthOf(value(*choice->getCond())), value(*choice->getTrueExpr()),
                             value(*choice->getFalseExpr())});
  } else if (const auto *invocation = dyn_cast<clang::CallExpr>(&expr)) {
    return call(*invocation);
  }
  if (expr.HasSideEffects(context))
    throw obstacle(where, "a side effect inside an expression is not modelled; "
                          "make it a statement of its own");
  throw obstacle(where, "'" + spelling.textOf(expr) + "' is not modelled");
}

ExprPtr ExpressionReader::valueOrChain(const clang::Expr &expr) {
  if (!isAssignment(expr))
    return value(expr);
  if (const auto *cast = dyn_cast<clang::ImplicitCastExpr>(expr.IgnoreParens()))
    return converted(valueOrChain(*cast->getSubExpr()), cast->getType(), expr.getSourceRange());
  return effect(expr);
}

ExprPtr ExpressionReader::effect(const clang::Expr &statement) {
  const clang::Expr *expr = statement.IgnoreParens();
  clang::SourceRange where = expr->getSourceRange();
  if (expr->isInstantiationDependent())
    throw obstacle(where, "this depends on a template parameter");
  const auto *unary = dyn_cast<clang::UnaryOperator>(expr);
  const auto *pair = dyn_cast<clang::BinaryOperator>(expr);
  if (!(unary && unary->isIncrementDecrementOp()) && !(pair && pair->isAssignmentOp())) {
    value(*expr->IgnoreParenCasts());
    throw obstacle(where, "this statement assigns nothing");
  }
  const clang::Expr &lvalue = *(unary ? unary->getSubExpr() : pair->getLHS());
  ExprPtr target = element(lvalue), stored;
  if (target->op != Op::Access)
    throw obstacle(lvalue.getSourceRange(), "this is not a variable or an array element");
  if (unary) {
    Type promoted = target->type.bits < 32 ? IntType : target->type;
    stored = binary(unary->isIncrementOp() ? Op::Add : Op::Sub, convert(target, promoted),
                    convert(integer(1, IntType), promoted));
  } else if (const auto *compound = dyn_cast<clang::CompoundAssignOperator>(pair)) {
    Op op = *binaryOp(clang::BinaryOperator::getOpForCompoundAssignment(pair->getOpcode()));
    Type computed = typeOf(compound->getComputationResultType(), where);
    ExprPtr right = value(*pair->getRHS());
    stored = binary(op, convert(target, computed),
                    compound->isShiftAssignOp() ? right : convert(right, computed));
  } else {
    return binary(Op::Assign, target, valueOrChain(*pair->getRHS()));
  }
  return binary(Op::Assign, target, converted(stored, lvalue.getType(), where));
}

} // namespace lw
