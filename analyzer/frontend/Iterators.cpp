#include "analyzer/frontend/Iterators.h"
#include "analyzer/frontend/FunctionReader.h"
#include "ir/Path.h"

namespace lw {

using clang::dyn_cast;

clang::QualType iteratedType(clang::QualType type) {
  const auto *record = llvm::dyn_cast_or_null<clang::ClassTemplateSpecializationDecl>(
      type.getNonReferenceType()->getAsCXXRecordDecl());
  return record && record->getName() == "__normal_iterator"
             ? record->getTemplateArgs()[0].getAsType()->getPointeeType()
             : clang::QualType();
}

const clang::CXXOperatorCallExpr *asIteratorOperator(const clang::Stmt &statement) {
  const auto *call = dyn_cast<clang::CXXOperatorCallExpr>(&statement);
  const clang::FunctionDecl *callee = call ? call->getDirectCallee() : nullptr;
  const auto *method = llvm::dyn_cast_or_null<clang::CXXMethodDecl>(callee);
  if (!callee ||
      !callee->getASTContext().getSourceManager().isInSystemHeader(callee->getLocation()))
    return nullptr;
  auto isIterator = [](const clang::Expr *operand) {
    return !iteratedType(operand->getType()).isNull();
  };
  return (method ? isIterator(call->getArg(0)) : llvm::any_of(call->arguments(), isIterator))
             ? call
             : nullptr;
}

bool movesIterator(const clang::CXXOperatorCallExpr &call) {
  return call.isAssignmentOp() || call.getOperator() == clang::OO_PlusPlus ||
         call.getOperator() == clang::OO_MinusMinus;
}

Place FunctionReader::throughIterator(const Place &cell, clang::QualType type) {
  return follow(cell, iteratedType(type), {}, ".base()");
}

std::optional<Place> FunctionReader::endOfRange(const clang::CallExpr &call,
                                                const clang::Expr *range) {
  llvm::StringRef name =
      call.getDirectCallee()->getIdentifier() ? call.getDirectCallee()->getName() : "";
  name.consume_front("c");
  if (!range && call.getNumArgs() == 1)
    range = call.getArg(0);
  if (!range || (name != "begin" && name != "end"))
    return std::nullopt;
  bool indirect = range->getType()->isPointerType();
  clang::QualType type = indirect ? range->getType()->getPointeeType() : range->getType();
  Place whole = indirect ? pointee(*range) : place(*range);
  std::optional<Place> element = firstElement(whole, type);
  if (element && name == "end")
    element->advance(clone(lengthOf(whole, type, call)));
  return element;
}

Place FunctionReader::iteratorTarget(const clang::Expr &iterator) {
  const clang::Expr &expr = *iterator.IgnoreParenImpCasts();
  if (const clang::Expr *inner = unwrapped(expr))
    return iteratorTarget(*inner);
  if (const auto *hidden = dyn_cast<clang::DeclRefExpr>(&expr);
      hidden && iterators.contains(hidden->getDecl()))
    return iterators.at(hidden->getDecl());
  if (const auto *copying = dyn_cast<clang::CXXConstructExpr>(&expr);
      copying && copying->getNumArgs() == 1 &&
      !iteratedType(copying->getArg(0)->getType()).isNull())
    return iteratorTarget(*copying->getArg(0));
  if (targetOf(expr))
    return throughIterator(sideEffect(expr), expr.getType());
  if (const clang::CXXOperatorCallExpr *sum = asIteratorOperator(expr);
      sum && (sum->getOperator() == clang::OO_Plus || sum->getOperator() == clang::OO_Minus)) {
    unsigned at = iteratedType(sum->getArg(0)->getType()).isNull();
    Place target = iteratorTarget(*sum->getArg(at));
    ExprPtr by = convert(value(*sum->getArg(1 - at)), IndexType);
    offset(target,
           sum->getOperator() == clang::OO_Plus ? by : operation(Op::Negate, IndexType, {by}),
           expr);
    return target;
  }
  if (expr.isGLValue())
    return throughIterator(place(expr), expr.getType());
  if (const auto *invocation = dyn_cast<clang::CallExpr>(&expr)) {
    // The user's own `begin` may do anything.
    const clang::FunctionDecl *callee = invocation->getDirectCallee();
    const auto *member = dyn_cast<clang::CXXMemberCallExpr>(invocation);
    if (callee && context.getSourceManager().isInSystemHeader(callee->getLocation()))
      if (std::optional<Place> end =
              endOfRange(*invocation, member ? member->getImplicitObjectArgument() : nullptr))
        return *end;
  }
  throw obstacle(expr, "where this iterator points is not modelled; begin() or end() of a "
                       "container plus an offset would be");
}

ExprPtr FunctionReader::iteratorAssignment(const clang::CXXOperatorCallExpr &call) {
  const clang::Expr &iterator = *call.getArg(0);
  Place cell = place(iterator), target = throughIterator(cell, iterator.getType());
  clang::OverloadedOperatorKind kind = call.getOperator();
  if (kind == clang::OO_Equal) {
    target = iteratorTarget(*call.getArg(1));
  } else {
    ExprPtr by = call.isAssignmentOp() ? convert(value(*call.getArg(1)), IndexType) : integer(1);
    bool forward = kind == clang::OO_PlusPlus || kind == clang::OO_PlusEqual;
    target.advance(forward ? by : operation(Op::Negate, IndexType, {by}));
  }
  return binary(Op::Assign,
                accessTo(function, cell, textAt(iterator), spanOf(call.getSourceRange())),
                pointerTo(target));
}

ExprPtr FunctionReader::iteratorCall(const clang::CXXOperatorCallExpr &call, bool asPlace) {
  clang::OverloadedOperatorKind kind = call.getOperator();
  if (kind == clang::OO_Star || kind == clang::OO_Arrow || kind == clang::OO_Subscript) {
    Place element = iteratorTarget(*call.getArg(0));
    if (kind == clang::OO_Subscript)
      offset(element, value(*call.getArg(1)), call);
    return asPlace || kind == clang::OO_Arrow ? addressOf(function, element) : load(element, call);
  }
  if (!numberType(call.getType()) || (!call.isComparisonOp() && kind != clang::OO_Minus))
    throw obstacle(call, "this use of an iterator is not modelled");
  return compareIterators(clang::BinaryOperator::getOverloadedOpcode(kind), *call.getArg(0),
                          *call.getArg(1), call);
}

ExprPtr FunctionReader::compareIterators(clang::BinaryOperatorKind kind, const clang::Expr &left,
                                         const clang::Expr &right, const clang::Expr &whole) {
  ExprPtr to = pointerTo(iteratorTarget(left)), from = pointerTo(iteratorTarget(right));
  ExprPtr result = distanceBetween(to, from, spanOf(whole.getSourceRange()));
  if (kind != clang::BO_Sub)
    result = binary(*binaryOp(kind), result, integer(0));
  return convert(result, typeOf(whole.getType(), whole.getSourceRange()));
}

} // namespace lw
