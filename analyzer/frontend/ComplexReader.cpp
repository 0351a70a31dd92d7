#include "analyzer/frontend/FunctionReader.h"
#include "ir/MathFunctions.h"
#include "ir/Speculation.h"

#include <clang/AST/DeclTemplate.h>

namespace lw {
namespace {

using clang::dyn_cast;
using clang::isa;

ExprPtr negated(const ExprPtr &part) {
  return part ? operation(Op::Negate, part->type, {part}) : nullptr;
}

/// The name of a library function, without `__builtin_` or C's suffix for `float`.
llvm::StringRef plainName(const clang::FunctionDecl *callee) {
  if (!callee || !callee->getIdentifier() || !isFromLibrary(*callee))
    return "";
  llvm::StringRef name = callee->getName();
  name.consume_front("__builtin_");
  name.consume_back("f");
  return name;
}

/// The library's operator for `std::complex`, or null.
const clang::CXXOperatorCallExpr *asLibraryOperator(const clang::Expr &expr) {
  const auto *call = dyn_cast<clang::CXXOperatorCallExpr>(&expr);
  return call && call->getDirectCallee() && isFromLibrary(*call->getDirectCallee()) ? call
                                                                                    : nullptr;
}

bool isArithmetic(clang::BinaryOperatorKind kind) {
  return kind == clang::BO_Add || kind == clang::BO_Sub || kind == clang::BO_Mul ||
         kind == clang::BO_Div;
}

} // namespace

clang::QualType FunctionReader::partOfComplex(clang::QualType type) const {
  clang::QualType part;
  type = type.getNonReferenceType();
  if (const auto *builtIn = type->getAs<clang::ComplexType>())
    part = builtIn->getElementType();
  else if (standardName(type) == "complex")
    part = clang::cast<clang::ClassTemplateSpecializationDecl>(type->getAsCXXRecordDecl())
               ->getTemplateArgs()[0]
               .getAsType();
  bool isModelled = !function.lenient && !part.isNull() && !type.isVolatileQualified() &&
                    numberType(part) && numberType(part)->isReal();
  return isModelled ? part : clang::QualType();
}

FunctionReader::Complex FunctionReader::partsAt(const Place &whole, clang::QualType type,
                                                const clang::Expr &use) {
  Type number = *numberType(partOfComplex(type));
  auto part = [&](int at) {
    // Both languages lay a complex number out as an array of two.
    Place own = whole;
    own.path.push_back({.name = at ? ".imag" : ".real",
                        .before = number.bits == 32 ? "((float *)&" : "((double *)&",
                        .after = at ? ")[1]" : ")[0]",
                        .bytes = int64_t(at) * number.bytes(),
                        .number = number});
    return clone(accessTo(function, own, "", spanOf(use.getSourceRange())));
  };
  return {part(0), part(1)};
}

FunctionReader::Complex FunctionReader::multiply(Complex left, Complex right,
                                                 const clang::Expr &use) {
  std::vector<ExprPtr> parts;
  for (const ExprPtr &part : {left.real, left.imaginary, right.real, right.imaginary})
    parts.push_back(held("factor", part, use));
  auto product = [&](int first, int second) {
    return roundedByItself(binary(Op::Mul, clone(parts[first]), clone(parts[second])));
  };
  Complex result{held("real", binary(Op::Sub, product(0, 2), product(1, 3)), use),
                 held("imag", binary(Op::Add, product(0, 3), product(1, 2)), use)};
  // Only where both parts are NaN does C look for an infinity among the factors.
  auto isNan = [](const ExprPtr &part) { return binary(Op::Ne, clone(part), clone(part)); };
  Node &holder = function.nodes.emplace_back();
  Node &mends = appendTest(binary(Op::And, isNan(result.real), isNan(result.imaginary)),
                           *effects->whole, *effects->whole, holder);
  for (const auto &[part, name] :
       {std::pair(result.real, ProductReal), {result.imaginary, ProductImaginary}}) {
    Expr call{.op = Op::Call,
              .type = part->type,
              .text = std::string(name),
              .span = spanOf(use.getSourceRange())};
    std::ranges::transform(parts, std::back_inserter(call.operands), clone);
    Node &node = add(Node::Statement, *effects->whole);
    node.expr = binary(Op::Assign, clone(part), std::make_shared<Expr>(call));
    adopt(mends, node);
  }
  effects->now.push_back(const_cast<Node *>(mends.parent));
  return result;
}

FunctionReader::Complex FunctionReader::combine(clang::BinaryOperatorKind kind, Complex left,
                                                Complex right, const clang::Expr &use) {
  Op op = *binaryOp(kind);
  if (left.real->type != right.real->type || (op == Op::Div && right.imaginary))
    throw obstacle(use, op == Op::Div ? "division by a complex number is not modelled"
                                      : "complex arithmetic in mixed types is not modelled");
  if (op == Op::Add || op == Op::Sub)
    return {binary(op, left.real, right.real), left.imaginary && right.imaginary
                                                   ? binary(op, left.imaginary, right.imaginary)
                                               : left.imaginary ? left.imaginary
                                               : op == Op::Add  ? right.imaginary
                                                                : negated(right.imaginary)};
  if (left.imaginary && right.imaginary)
    return multiply(left, right, use);
  if (right.imaginary)
    std::swap(left, right);
  ExprPtr factor = held("factor", right.real, use);
  return {roundedByItself(binary(op, left.real, factor)),
          roundedByItself(binary(op, left.imaginary, clone(factor)))};
}

FunctionReader::Complex FunctionReader::complexCast(const clang::CastExpr &cast) {
  Type type = *numberType(partOfComplex(cast.getType()));
  const clang::Expr &operand = *cast.getSubExpr();
  if (!isComplex(operand.getType()) && !numberType(operand.getType()))
    throw obstacle(cast, "this conversion to a complex type is not modelled");
  Complex own = complexValue(operand);
  return {convert(own.real, type), convert(own.imaginary ? own.imaginary : integer(0), type)};
}

std::optional<FunctionReader::Complex> FunctionReader::complexCall(const clang::CallExpr &call) {
  llvm::StringRef name = plainName(call.getDirectCallee());
  auto argument = [&](unsigned at) { return complexValue(*call.getArg(at)); };
  if (name == "complex" && call.getNumArgs() == 2)
    return Complex{argument(0).real, argument(1).real};
  if (call.getNumArgs() == 0 ||
      llvm::none_of(call.arguments(), [&](auto *each) { return isComplex(each->getType()); }))
    return std::nullopt;
  if (name == "conj") {
    Complex own = argument(0);
    return Complex{own.real, negated(own.imaginary)};
  }
  const clang::CXXOperatorCallExpr *use = asLibraryOperator(call);
  if (use && call.getNumArgs() == 1 && use->getOperator() == clang::OO_Minus) {
    Complex own = argument(0);
    return Complex{negated(own.real), negated(own.imaginary)};
  }
  if (!use || !use->isInfixBinaryOp())
    return std::nullopt;
  clang::BinaryOperatorKind kind = clang::BinaryOperator::getOverloadedOpcode(use->getOperator());
  if (!isArithmetic(kind))
    return std::nullopt;
  Complex left = argument(0);
  return combine(kind, left, argument(1), call);
}

FunctionReader::Complex FunctionReader::complexValue(const clang::Expr &whole) {
  if (!isComplex(whole.getType()))
    return {value(whole), nullptr};
  llvm::SaveAndRestore nested(depth, depth + 1);
  spend(1, whole);
  const clang::Expr &expr = *whole.IgnoreParens();
  Type type = *numberType(partOfComplex(expr.getType()));
  auto realOf = [&](const clang::Expr &part) { return convert(value(part), type); };
  if (expr.isInstantiationDependent() || targetOf(expr))
    throw obstacle(expr, "this complex value is not modelled; make it a statement of its own");
  if (const clang::Expr *inner = unwrapped(expr))
    return complexValue(*inner);
  if (const auto *literal = dyn_cast<clang::ImaginaryLiteral>(&expr))
    return {convert(integer(0), type), realOf(*literal->getSubExpr())};
  if (isa<clang::ImplicitValueInitExpr, clang::CXXScalarValueInitExpr>(expr))
    return {convert(integer(0), type), convert(integer(0), type)};
  if (const auto *cast = dyn_cast<clang::CastExpr>(&expr);
      cast && cast->getCastKind() != clang::CK_LValueBitCast &&
      cast->getCastKind() != clang::CK_LValueToRValueBitCast)
    return complexCast(*cast);
  if (const auto *made = dyn_cast<clang::CXXConstructExpr>(&expr); made && made->getNumArgs() == 2)
    return {realOf(*made->getArg(0)), realOf(*made->getArg(1))};
  if (const auto *made = dyn_cast<clang::CXXConstructExpr>(&expr);
      made && made->getNumArgs() == 1 && isComplex(made->getArg(0)->getType())) {
    Complex own = complexValue(*made->getArg(0));
    return {convert(own.real, type), convert(own.imaginary, type)};
  }
  if (const auto *pair = dyn_cast<clang::BinaryOperator>(&expr);
      pair && isArithmetic(pair->getOpcode())) {
    Complex left = complexValue(*pair->getLHS());
    return combine(pair->getOpcode(), left, complexValue(*pair->getRHS()), expr);
  }
  if (const auto *unary = dyn_cast<clang::UnaryOperator>(&expr);
      unary && (unary->getOpcode() == clang::UO_Minus || unary->getOpcode() == clang::UO_Not)) {
    Complex own = complexValue(*unary->getSubExpr());
    return {unary->getOpcode() == clang::UO_Minus ? negated(own.real) : own.real,
            negated(own.imaginary)};
  }
  const auto *invocation = dyn_cast<clang::CallExpr>(&expr);
  if (std::optional<Complex> known = invocation ? complexCall(*invocation) : std::nullopt)
    return *known;
  if (invocation && expr.isPRValue()) {
    Place result = temporary("result", expr.getType(), expr);
    call(*invocation, false, result);
    return partsAt(result, expr.getType(), expr);
  }
  if (expr.isPRValue() && !isa<clang::MemberExpr>(expr))
    throw obstacle(expr, "'" + spelling.textOf(expr) + "' is not modelled");
  return partsAt(place(expr), expr.getType(), expr);
}

void FunctionReader::storeComplex(const Place &target, clang::QualType type, Complex stored,
                                  const clang::Expr &use) {
  Complex parts = partsAt(target, type, use);
  Type number = parts.real->type;
  ExprPtr imaginary = convert(stored.imaginary ? stored.imaginary : integer(0), number);
  // It may read the real part that is about to change. A sum into the target reads only itself.
  auto mayRead = [&](const Expr &e) {
    return e.variable && e.variable != parts.imaginary->variable &&
           (e.variable == parts.real->variable ||
            (e.variable->reachable && parts.real->variable->reachable));
  };
  if (anyNode(imaginary, mayRead))
    imaginary = held("imag", imaginary, use);
  emit(binary(Op::Assign, parts.real, convert(stored.real, number)), use);
  emit(binary(Op::Assign, parts.imaginary, imaginary), use);
}

ExprPtr FunctionReader::partOfValue(const clang::Expr &expr) {
  const clang::Expr *whole = nullptr;
  bool isReal = true;
  if (const auto *unary = dyn_cast<clang::UnaryOperator>(&expr);
      unary && (unary->getOpcode() == clang::UO_Real || unary->getOpcode() == clang::UO_Imag)) {
    whole = unary->getSubExpr();
    isReal = unary->getOpcode() == clang::UO_Real;
  } else if (const auto *invocation = dyn_cast<clang::CallExpr>(&expr)) {
    const auto *member = dyn_cast<clang::CXXMemberCallExpr>(invocation);
    llvm::StringRef name = plainName(invocation->getDirectCallee());
    name.consume_front("c");
    if ((name == "real" || name == "imag") && invocation->getNumArgs() == (member ? 0 : 1))
      whole = member ? member->getImplicitObjectArgument() : invocation->getArg(0);
    isReal = name == "real";
  }
  if (!whole || !isComplex(whole->getType()))
    return nullptr;
  Complex parts = complexValue(*whole);
  // The part that is dropped may raise a flag.
  if (const ExprPtr &other = isReal ? parts.imaginary : parts.real; !canSpeculate(other, Overflows))
    held("unused", other, expr);
  return isReal ? parts.real : parts.imaginary;
}

bool FunctionReader::performComplex(const clang::Expr &expr) {
  const auto *pair = dyn_cast<clang::BinaryOperator>(&expr);
  const clang::CXXOperatorCallExpr *use = asLibraryOperator(expr);
  if (!(pair ? pair->isAssignmentOp() : use && use->isAssignmentOp()) || !isComplex(expr.getType()))
    return false;
  const clang::Expr &left = *(pair ? pair->getLHS() : use->getArg(0)),
                    &right = *(pair ? pair->getRHS() : use->getArg(1));
  clang::BinaryOperatorKind kind =
      pair ? pair->getOpcode() : clang::BinaryOperator::getOverloadedOpcode(use->getOperator());
  if (anyWithin(&left, targetOf) || anyWithin(&right, targetOf))
    throw obstacle(
        expr,
        "an effect inside complex arithmetic is not modelled; make it a statement of its own");
  Complex stored = complexValue(right);
  Place target = pinned(place(left), left.getType(), left);
  if (kind != clang::BO_Assign)
    stored = combine(clang::BinaryOperator::getOpForCompoundAssignment(kind),
                     partsAt(target, left.getType(), left), stored, expr);
  storeComplex(target, left.getType(), stored, expr);
  return true;
}

} // namespace lw
