#include "analyzer/frontend/FunctionReader.h"
#include "analyzer/frontend/Sequencing.h"

namespace lw {
namespace {

using clang::dyn_cast;
using clang::isa;

/// A struct or array is copied number by number, up to this size.
constexpr int64_t MaxCopiedBytes = 512;

bool isAssignment(const clang::Expr &expr) {
  const auto *binary = dyn_cast<clang::BinaryOperator>(expr.IgnoreParenImpCasts());
  return binary && binary->isAssignmentOp() && !binary->getType()->isPointerType();
}

bool copiesBytes(const clang::FunctionDecl *callee) {
  const auto *method = llvm::dyn_cast_or_null<clang::CXXMethodDecl>(callee);
  return method && method->isTrivial() && method->getOverloadedOperator() == clang::OO_Equal;
}

} // namespace

Node &FunctionReader::emit(ExprPtr assignment, const clang::Stmt &use) {
  if (!effects)
    throw obstacle(use, "this has an effect that happens only on a condition, or in a loop's "
                        "header; make it a statement of its own");
  Node &node = add(Node::Statement, *effects->whole);
  node.expr = std::move(assignment);
  effects->now.push_back(&node);
  return node;
}

FunctionReader::NewNodes FunctionReader::gather(const clang::Stmt &whole,
                                                const std::function<void()> &work) {
  Effects own{&whole};
  llvm::SaveAndRestore collecting(effects, &own);
  work();
  own.now.insert(own.now.end(), own.later.begin(), own.later.end());
  return own.now;
}

Place FunctionReader::temporary(const std::string &name, clang::QualType type,
                                const clang::Expr &use) {
  if (type.isDestructedType() || (type->isArrayType() && type->isVariablyModifiedType()))
    throw obstacle(use, "a temporary of type '" + typeText(type) + "' is not modelled");
  Variable &variable = function.add(describe(name, type));
  variable.implicit = true;
  emit(nullptr, use).variable = &variable;
  return {&variable};
}

Place FunctionReader::pinned(const Place &place, clang::QualType type, const clang::Expr &use) {
  if (place.subscripts.empty())
    return place;
  Place reference = temporary("referent", context.getLValueReferenceType(type), use);
  effects->now.back()->expr = binary(Op::Assign, access(reference.root), pointerTo(place));
  return reference;
}

std::optional<Place> FunctionReader::rightSideAhead(const clang::BinaryOperator &assignment) {
  const clang::Expr &left = *assignment.getLHS(), &right = *assignment.getRHS();
  if (function.lenient ||
      (!interferes(left, right, presentFlow()) && !interferes(right, left, presentFlow())))
    return std::nullopt;
  Place held = temporary("value", right.getType(), right);
  initialize(held, right.getType(), right);
  return held;
}

ExprPtr FunctionReader::valueOrChain(const clang::Expr &expr) {
  if (!isAssignment(expr))
    return value(expr);
  if (const auto *cast = dyn_cast<clang::ImplicitCastExpr>(expr.IgnoreParens()))
    return converted(valueOrChain(*cast->getSubExpr()), cast->getType(), expr.getSourceRange());
  return assignment(*expr.IgnoreParens());
}

ExprPtr FunctionReader::assignment(const clang::Expr &expr) {
  if (const clang::CXXOperatorCallExpr *call = asIteratorOperator(expr))
    return iteratorAssignment(*call);
  clang::SourceRange where = expr.getSourceRange();
  const clang::Expr &lvalue = *targetOf(expr)->IgnoreParens();
  const auto *unary = dyn_cast<clang::UnaryOperator>(&expr);
  const auto *pair = dyn_cast<clang::BinaryOperator>(&expr);
  std::optional<Place> held = pair ? rightSideAhead(*pair) : std::nullopt;
  auto rightValue = [&] { return held ? access(held->root) : value(*pair->getRHS()); };
  Place cell = place(lvalue);
  if (lvalue.getType()->isPointerType() && !lvalue.getType().isVolatileQualified()) {
    Place target = follow(cell, lvalue.getType()->getPointeeType());
    if (pair && pair->getOpcode() == clang::BO_Assign) {
      target = held ? follow(*held, lvalue.getType()->getPointeeType()) : pointee(*pair->getRHS());
    } else {
      if (lvalue.getType()->isVoidPointerType())
        throw obstacle(where, "arithmetic on 'void *' is not modelled");
      ExprPtr by = unary ? integer(1) : convert(rightValue(), IndexType);
      bool forward = unary ? unary->isIncrementOp() : pair->getOpcode() == clang::BO_AddAssign;
      target.advance(forward ? by : operation(Op::Negate, IndexType, {by}));
    }
    return binary(Op::Assign, accessTo(function, cell, textAt(lvalue), spanOf(where)),
                  pointerTo(target));
  }
  ExprPtr target = load(cell, lvalue), stored;
  if (unary) {
    Type promoted = target->type.bits < 32 ? IntType : target->type;
    stored = binary(unary->isIncrementOp() ? Op::Add : Op::Sub, convert(target, promoted),
                    convert(integer(1, IntType), promoted));
  } else if (const auto *compound = dyn_cast<clang::CompoundAssignOperator>(pair)) {
    Op op = *binaryOp(clang::BinaryOperator::getOpForCompoundAssignment(pair->getOpcode()));
    Type computed = typeOf(compound->getComputationResultType(), where);
    ExprPtr right = rightValue();
    stored = binary(op, convert(target, computed),
                    compound->isShiftAssignOp() ? right : convert(right, computed));
  } else {
    return binary(Op::Assign, target, held ? rightValue() : valueOrChain(*pair->getRHS()));
  }
  return binary(Op::Assign, target, converted(arithmetic(stored), lvalue.getType(), where));
}

Place FunctionReader::sideEffect(const clang::Expr &expr) {
  if (const clang::Stmt *disputed = effects && !function.lenient
                                        ? findInterference(*effects->expression, presentFlow())
                                        : nullptr)
    throw obstacle(*disputed, "one part of this may change what another uses; make the change a "
                              "statement of its own");
  ExprPtr change = assignment(expr);
  Place cell = placeOf(*change->operands[0]);
  const auto *unary = dyn_cast<clang::UnaryOperator>(&expr);
  bool plain = cell.path.empty() && !cell.root->isReference;
  // A prefix operator or an assignment gives the new value. For an iterator, those are the
  // operators that return a reference.
  if (unary ? !unary->isPostfix() : !asIteratorOperator(expr) || expr.isGLValue()) {
    if (!plain && anyNode(change->operands[0], [&](const Expr &e) {
          return &e != change->operands[0].get() && e.variable == change->operands[0]->variable;
        }))
      throw obstacle(expr, "this changes its own subscript; make it a statement of its own");
    emit(change, expr);
    std::ranges::transform(cell.subscripts, cell.subscripts.begin(), clone);
    return cell;
  }
  // Nothing else in the statement can read this variable, so its increment can wait until the end.
  if (effects && effects->mayDefer && plain && !cell.root->reachable &&
      isSoleMention(*targetOf(expr), *effects->expression)) {
    effects->later.push_back(&emit(change, expr));
    effects->now.pop_back();
    return cell;
  }
  Place old = temporary(cell.root->name + "_old", expr.getType(), expr);
  std::ranges::transform(cell.subscripts, cell.subscripts.begin(), clone);
  copy(old, cell, expr.getType(), expr);
  emit(change, expr);
  return old;
}

void FunctionReader::copy(const Place &target, const std::optional<Place> &source,
                          clang::QualType type, const clang::Expr &use) {
  Span span = spanOf(use.getSourceRange());
  auto at = [&](const Place &part) { return clone(accessTo(function, part, "", span)); };
  spend(1, use);
  if (!iteratedType(type).isNull()) {
    if (!source)
      throw obstacle(use, "this iterator points nowhere");
    emit(binary(Op::Assign, at(target), clone(pointerTo(throughIterator(*source, type)))), use);
    return;
  }
  if (type->isPointerType() && source && !type.isVolatileQualified()) {
    emit(binary(Op::Assign, at(target), clone(pointerTo(follow(*source, type->getPointeeType())))),
         use);
    return;
  }
  if (isComplex(type))
    return storeComplex(target, type,
                        source ? partsAt(*source, type, use) : Complex{integer(0), nullptr}, use);
  if (!type->isRecordType() && !type->isConstantArrayType()) {
    Type number = typeOf(type, use.getSourceRange());
    emit(binary(Op::Assign, at(target), source ? at(*source) : convert(integer(0), number)), use);
    return;
  }
  auto refusal = [&] {
    return obstacle(use, "copying a whole '" + typeText(type) + "' is not modelled");
  };
  const clang::CXXRecordDecl *record = type->getAsCXXRecordDecl();
  if (sizeOf(type) > MaxCopiedBytes || type->isUnionType() || type.isVolatileQualified() ||
      !type.isTriviallyCopyableType(context) || (record && record->getNumBases()))
    throw refusal();
  if (type->isArrayType() || standardName(type) == "array") {
    clang::QualType element =
        context.getAsArrayType(type->isArrayType() ? type : record->field_begin()->getType())
            ->getElementType();
    for (int64_t index = 0; index * sizeOf(element) < sizeOf(type); ++index) {
      auto part = [&](const Place &whole) {
        Place result = *firstElement(whole, type);
        result.advance(integer(index));
        return result;
      };
      copy(part(target), source ? std::optional(part(*source)) : std::nullopt, element, use);
    }
    return;
  }
  if (!standardName(type).empty() && !(function.lenient && standardName(type) == "complex"))
    throw refusal();
  for (const clang::FieldDecl *member : type->getAsRecordDecl()->fields()) {
    if (member->getType()->isReferenceType())
      throw refusal();
    copy(field(target, *member, use.getSourceRange()),
         source ? std::optional(field(*source, *member, use.getSourceRange())) : std::nullopt,
         member->getType(), use);
  }
}

void FunctionReader::initializeFromList(const Place &target, clang::QualType type,
                                        const clang::InitListExpr &list) {
  if (list.isTransparent())
    return initialize(target, type, *list.getInit(0));
  const clang::CXXRecordDecl *record = type->getAsCXXRecordDecl();
  if (sizeOf(type) > MaxCopiedBytes || type->isUnionType() || (record && record->getNumBases()))
    throw obstacle(list, "initialising a whole '" + typeText(type) + "' is not modelled");
  const clang::InitListExpr *elements = &list;
  if (standardName(type) == "array")
    elements = list.getNumInits() == 1 ? dyn_cast<clang::InitListExpr>(list.getInit(0)) : nullptr;
  if (!elements && list.getNumInits() > 0 && !isa<clang::ImplicitValueInitExpr>(list.getInit(0)))
    throw obstacle(list, "initialising a whole '" + typeText(type) + "' is not modelled");
  if (!elements)
    return copy(target, std::nullopt, type, list);
  if (const auto *array = context.getAsConstantArrayType(elements->getType())) {
    for (unsigned index = 0; index < array->getZExtSize(); ++index) {
      Place element = *firstElement(target, type);
      element.advance(integer(index));
      const clang::Expr *init =
          index < elements->getNumInits() ? elements->getInit(index) : elements->getArrayFiller();
      if (index > 0 && index < elements->getNumInits() && init &&
          init == elements->getInit(index - 1) && init->HasSideEffects(context))
        throw obstacle(*init, "a range of elements shares the effects of one initialiser");
      if (init)
        initialize(element, array->getElementType(), *init);
      else
        copy(element, std::nullopt, array->getElementType(), list);
    }
    return;
  }
  for (const clang::FieldDecl *member : type->getAsRecordDecl()->fields()) {
    if (member->getFieldIndex() >= list.getNumInits() || member->getType()->isReferenceType() ||
        isa<clang::CXXDefaultInitExpr>(list.getInit(member->getFieldIndex())))
      throw obstacle(list, "initialising a whole '" + typeText(type) + "' is not modelled");
    initialize(field(target, *member, list.getSourceRange()), member->getType(),
               *list.getInit(member->getFieldIndex()));
  }
}

void FunctionReader::initialize(const Place &target, clang::QualType type,
                                const clang::Expr &init) {
  const clang::Expr &expr = *init.IgnoreParens();
  auto store = [&](const ExprPtr &stored) {
    emit(binary(Op::Assign, clone(accessTo(function, target, "", spanOf(expr.getSourceRange()))),
                stored),
         expr);
  };
  if (!iteratedType(type).isNull())
    return store(pointerTo(iteratorTarget(expr)));
  if (isComplex(type))
    return storeComplex(target, type, complexValue(expr), expr);
  if (!type->isRecordType() && !type->isArrayType()) {
    if (!type->isPointerType() || type.isVolatileQualified())
      typeOf(type, expr.getSourceRange());
    return store(type->isPointerType() ? pointerTo(pointee(expr)) : value(init));
  }
  if (const clang::Expr *inner = unwrapped(expr))
    return initialize(target, type, *inner);
  if (const auto *list = dyn_cast<clang::InitListExpr>(&expr))
    return initializeFromList(target, type, *list);
  if (isa<clang::ImplicitValueInitExpr>(expr))
    return copy(target, std::nullopt, type, expr);
  if (const auto *construction = dyn_cast<clang::CXXConstructExpr>(&expr))
    return construct(target, *construction);
  if (expr.isGLValue())
    return copy(target, sourceOfCopy(expr), type, expr);
  if (const auto *invocation = dyn_cast<clang::CallExpr>(&expr)) {
    call(*invocation, false, target);
    return;
  }
  const auto *cast = dyn_cast<clang::CastExpr>(&expr);
  if (!cast || !context.hasSameUnqualifiedType(cast->getSubExpr()->getType(), type))
    throw obstacle(expr, "values of type '" + typeText(type) + "' are not modelled here");
  initialize(target, type, *cast->getSubExpr());
}

void FunctionReader::perform(const clang::Expr &statement) {
  const clang::Expr &expr = *statement.IgnoreParenCasts();
  if (expr.isInstantiationDependent())
    throw obstacle(expr, "this depends on a template parameter");
  const auto *pair = dyn_cast<clang::BinaryOperator>(&expr);
  const auto *invocation = dyn_cast<clang::CallExpr>(&expr);
  if (pair && pair->isCommaOp()) {
    for (const clang::Expr *side : {pair->getLHS(), pair->getRHS()})
      for (Node *node : gather(*effects->whole, [&] {
             effects->expression = side;
             perform(*side);
           }))
        effects->now.push_back(node);
    return;
  }
  if (performComplex(expr))
    return;
  bool copiesStruct = (pair && pair->isAssignmentOp() && expr.getType()->isRecordType()) ||
                      (invocation && isa<clang::CXXOperatorCallExpr>(expr) &&
                       copiesBytes(invocation->getDirectCallee()));
  if (asIteratorOperator(expr) && targetOf(expr)) {
    emit(assignment(expr), expr);
  } else if (copiesStruct) {
    const clang::Expr &to = *(pair ? pair->getLHS() : invocation->getArg(0));
    const clang::Expr *from =
        pair ? pair->getRHS()->IgnoreParenLValueCasts() : invocation->getArg(1);
    if (!context.hasSameUnqualifiedType(from->getType(), to.getType()))
      from = pair ? pair->getRHS() : from;
    Place source = wholeValue(*from);
    copy(wholeValue(to), source, to.getType(), expr);
  } else if (invocation) {
    effects->soleCall = invocation;
    if (!performLibraryCall(*invocation) && !performBlockCall(*invocation))
      call(*invocation, false, {}, true);
  } else if (targetOf(expr)) {
    if (pair && pair->getOpcode() == clang::BO_Assign &&
        isa<clang::DeclRefExpr>(pair->getLHS()->IgnoreParens()))
      effects->soleCall = pair->getRHS()->IgnoreParenImpCasts();
    emit(assignment(expr), expr);
  } else {
    value(expr);
    throw obstacle(expr, "this statement assigns nothing");
  }
}

} // namespace lw
