#include "analyzer/frontend/FunctionReader.h"

#include <clang/AST/DeclTemplate.h>
#include <clang/AST/RecordLayout.h>

namespace lw {
namespace {

using clang::dyn_cast;
using clang::isa;

const clang::TemplateArgumentList &argumentsOf(clang::QualType instantiation) {
  return clang::cast<clang::ClassTemplateSpecializationDecl>(instantiation->getAsCXXRecordDecl())
      ->getTemplateArgs();
}

/// Whether pointers to the two types step through memory and read it alike.
bool sameElements(const clang::ASTContext &context, clang::QualType a, clang::QualType b) {
  const clang::ArrayType *first = context.getAsArrayType(a), *second = context.getAsArrayType(b);
  if (!first || !second)
    return context.hasSameUnqualifiedType(a, b);
  const auto *left = dyn_cast<clang::ConstantArrayType>(first);
  const auto *right = dyn_cast<clang::ConstantArrayType>(second);
  return (!left || !right || left->getSExtSize() == right->getSExtSize()) &&
         sameElements(context, first->getElementType(), second->getElementType());
}

/// Whether the struct is nothing but numbers of one type, singly or in plain arrays.
bool consistsOf(const clang::ASTContext &context, clang::QualType type, clang::QualType number) {
  const clang::RecordDecl *record = type->getAsRecordDecl();
  const clang::CXXRecordDecl *withBases = type->getAsCXXRecordDecl();
  if (!record || !record->isCompleteDefinition() || record->field_empty() ||
      !standardName(type).empty() || !type.isTriviallyCopyableType(context) ||
      (withBases && withBases->getNumBases()))
    return false;
  return llvm::all_of(record->fields(), [&](const clang::FieldDecl *member) {
    const auto *array = context.getAsConstantArrayType(member->getType());
    return context.hasSameUnqualifiedType(array ? array->getElementType() : member->getType(),
                                          number) &&
           context.getFieldOffset(member) % context.getTypeSize(number) == 0;
  });
}

/// For a place of struct or array type: whether it comes from `overlay`. Only those end in a
/// number.
bool isOverlay(const Place &place) {
  return place.endsInIndex() && place.path.back().number;
}

} // namespace

Place FunctionReader::follow(Place cell, clang::QualType element, Selector how,
                             const std::string &decay) {
  how.kind = Selector::Follow;
  cell.path.push_back(how);
  cell.path.push_back({.kind = Selector::Index,
                       .after = decay,
                       .bytes = sizeOf(element),
                       .number = numberType(element)});
  cell.subscripts.push_back(integer(0));
  return cell;
}

std::optional<Place> FunctionReader::firstElement(Place whole, clang::QualType type) {
  if (type->isArrayType() && isOverlay(whole))
    return whole;
  type = type.getNonReferenceType();
  llvm::StringRef name = standardName(type);
  if (const clang::ArrayType *array = context.getAsArrayType(type)) {
    Selector index = indexInto(*array);
    // A short array at the end of a struct may be the start of a longer one.
    if (!whole.path.empty() && whole.path.back().kind == Selector::Member && index.value &&
        index.value->op == Op::Integer && index.value->integer <= 1)
      index.value = nullptr;
    whole.path.push_back(index);
    whole.subscripts.push_back(integer(0));
    return whole;
  }
  if (name != "vector" && name != "span" && name != "array" && name != "unique_ptr")
    return std::nullopt;
  clang::QualType element = argumentsOf(type)[0].getAsType();
  if (name == "unique_ptr")
    return element->isIncompleteArrayType()
               ? std::optional(
                     follow(whole, context.getAsArrayType(element)->getElementType(), {}, ".get()"))
               : std::nullopt;
  if (name == "vector" && element->isBooleanType())
    return std::nullopt;
  Place first = follow(whole, element, {.owns = name == "vector", .sized = true}, ".data()");
  if (name == "array") {
    first.path.erase(first.path.end() - 2);
    first.path.back().value = integer(argumentsOf(type)[1].getAsIntegral().getExtValue());
  }
  return first;
}

ExprPtr FunctionReader::lengthOf(Place whole, clang::QualType type, const clang::Expr &use) {
  std::optional<Place> first = firstElement(whole, type);
  if (first && first->path.back().value)
    return convert(first->path.back().value, *sizeQuery().number);
  if (!first || !first->holder() || !first->path.end()[-2].sized)
    throw obstacle(use, "the length of this range is not modelled");
  whole.path.push_back(sizeQuery());
  return accessTo(function, whole, "", spanOf(use.getSourceRange()));
}

Place FunctionReader::field(Place object, const clang::FieldDecl &member,
                            clang::SourceRange where) {
  clang::QualType type = member.getType();
  std::string name = member.getNameAsString();
  if (member.isBitField() && !function.lenient)
    throw obstacle(where, "the bit-field '" + name + "' shares its bytes with its neighbours");
  if (preprocessing.isImported(member.getLocation()))
    throw obstacle(where, "only the callee's file knows the type that has '" + name + "'");
  if (isOverlay(object)) {
    object.advance(
        integer(int64_t(context.getFieldOffset(&member) / 8) / object.path.back().bytes));
    return object;
  }
  Selector step{.name = "." + name,
                .after = name.empty() ? "" : "." + name,
                .bytes = int64_t(context.getFieldOffset(&member) / 8),
                .overlays = member.getParent()->isUnion(),
                .number = numberType(type)};
  if (name.empty())
    step.name = "";
  // An inline accessor uses what its caller may not name, so generated code goes by the offset.
  if (frame && !function.lenient && !canName(definition, member)) {
    if (type->isReferenceType() || !canSpell(type, definition))
      throw obstacle(where, "the member '" + name + "' cannot be named in the calling function");
    step.before = "(*(" + typeText(context.getPointerType(type)) + ")((char *)&";
    step.after = " + " + std::to_string(step.bytes) + "))";
    step.ownerBytes = sizeOf(context.getRecordType(member.getParent()));
  } else if (!name.empty() && (member.getAccess() == clang::AS_protected ||
                               member.getAccess() == clang::AS_private)) {
    step.owner = fullName(context.getRecordType(member.getParent()), context);
  }
  object.path.push_back(step);
  if (!type->isReferenceType())
    return object;
  object.path.push_back({.kind = Selector::View, .before = "(&", .after = ")"});
  return follow(object, type.getNonReferenceType());
}

Place FunctionReader::base(Place object, const clang::CastExpr &cast) {
  clang::QualType type = cast.getSubExpr()->getType();
  const clang::CXXRecordDecl *derived =
      type->isPointerType() ? type->getPointeeCXXRecordDecl() : type->getAsCXXRecordDecl();
  for (const clang::CXXBaseSpecifier *parent : cast.path()) {
    if (parent->isVirtual())
      throw obstacle(cast, "virtual base classes are not modelled");
    const clang::CXXRecordDecl *record = parent->getType()->getAsCXXRecordDecl();
    object.path.push_back(
        {.before = "((" + fullName(parent->getType().getUnqualifiedType(), context) + " &)",
         .after = ")",
         .bytes = context.getASTRecordLayout(derived).getBaseClassOffset(record).getQuantity()});
    derived = record;
  }
  return object;
}

Place FunctionReader::self(const clang::Expr &use) {
  if (frame && frame->self)
    return *frame->self;
  const auto *closure =
      frame ? dyn_cast<clang::CXXRecordDecl>(frame->callee->getParent()) : nullptr;
  if (frame && (!closure || closure->getDeclContext() != &definition ||
                llvm::any_of(closure->captures(), [](auto &capture) {
                  return capture.getCaptureKind() == clang::LCK_StarThis;
                })))
    throw obstacle(use, "a lambda's 'this' cannot be named here");
  return {ownObject()};
}

const Variable *FunctionReader::ownObject() {
  if (!thisObject)
    thisObject = &function.add({.name = "this",
                                .kind = Variable::Object,
                                .spelling = "(*this)",
                                .reachable = true,
                                .isReference = true,
                                .fixedParameter = true});
  return thisObject;
}

void FunctionReader::offset(Place &place, const ExprPtr &by, const clang::Expr &use) {
  if (place.endsInIndex())
    place.advance(by);
  else if (!isLiteral(by, 0))
    throw obstacle(use, "this steps away from an object that is not in an array");
}

ExprPtr FunctionReader::pointerTo(const Place &place) {
  if (place.endsInIndex() && place.path.size() > 1 && place.path.end()[-2].kind == Selector::Index)
    editable(place.root).walked = true;
  return addressOf(function, place);
}

ExprPtr FunctionReader::load(const Place &place, const clang::Expr &use) {
  Type type = typeOf(use.getType(), use.getSourceRange());
  ExprPtr result = accessTo(function, place, textAt(use), spanOf(use.getSourceRange()));
  if (result->variable->kind == Variable::Object || result->type != type)
    throw obstacle(use, "reading a value's bits as another type is not modelled");
  if (std::string macro = frame ? "" : spelling.macroFor(use);
      !macro.empty() && place.subscripts.empty())
    function.macroUses.push_back({result->variable, macro, result->span});
  return result;
}

std::optional<Place> FunctionReader::overlay(const clang::Expr &lvalue) {
  const clang::Expr &expr = *lvalue.IgnoreParenNoopCasts(context);
  const auto *unary = dyn_cast<clang::UnaryOperator>(&expr);
  const auto *member = dyn_cast<clang::MemberExpr>(&expr);
  const auto *part = member ? dyn_cast<clang::FieldDecl>(member->getMemberDecl()) : nullptr;
  std::optional<Place> whole;
  if (const auto *subscript = dyn_cast<clang::ArraySubscriptExpr>(&expr)) {
    const clang::Expr &array = *subscript->getBase()->IgnoreParenImpCasts();
    if (array.getType()->isArrayType())
      whole = overlay(array);
    if (whole)
      whole->advance(value(*subscript->getIdx()));
    return whole;
  }
  if (part && !member->isArrow()) {
    whole = overlay(*member->getBase());
  } else if (part || (unary && unary->getOpcode() == clang::UO_Deref)) {
    const auto *cast = dyn_cast<clang::ExplicitCastExpr>(
        (part ? member->getBase() : unary->getSubExpr())->IgnoreParens());
    const clang::Expr *source = cast ? cast->getSubExpr() : nullptr;
    if (source && source->getType()->isPointerType() &&
        numberType(source->getType()->getPointeeType()) &&
        consistsOf(context, cast->getType()->getPointeeType(),
                   source->getType()->getPointeeType())) {
      whole = pointee(*source);
      if (!isOverlay(*whole))
        throw obstacle(*cast, "this lays a struct over a number that is not in an array");
      pointerTo(*whole);
    }
  }
  return whole && part ? field(*whole, *part, expr.getSourceRange()) : whole;
}

Place FunctionReader::wholeValue(const clang::Expr &lvalue) {
  std::optional<Place> numbers = overlay(lvalue);
  if (!numbers)
    return pinned(place(lvalue), lvalue.getType(), lvalue);
  clang::QualType number =
      context.getBaseElementType(lvalue.getType()->getAsRecordDecl()->field_begin()->getType());
  Place pointer = temporary("referent", context.getPointerType(number), lvalue);
  effects->now.back()->expr = binary(Op::Assign, access(pointer.root), pointerTo(*numbers));
  return follow(pointer, number);
}

Place FunctionReader::place(const clang::Expr &lvalue) {
  const clang::Expr &expr = *lvalue.IgnoreParens();
  if (numberType(expr.getType()))
    if (std::optional<Place> number = overlay(expr))
      return *number;
  if (const auto *full = dyn_cast<clang::FullExpr>(&expr))
    return place(*full->getSubExpr());
  if (const auto *given = dyn_cast<clang::CXXDefaultArgExpr>(&expr))
    return place(*given->getExpr());
  const auto *unary = dyn_cast<clang::UnaryOperator>(&expr);
  if (const auto *iterator =
          unary ? dyn_cast<clang::DeclRefExpr>(unary->getSubExpr()->IgnoreImpCasts()) : nullptr;
      iterator && iterators.contains(iterator->getDecl()))
    return iterators.at(iterator->getDecl());
  const auto *reference = dyn_cast<clang::DeclRefExpr>(&expr);
  const auto *member = dyn_cast<clang::MemberExpr>(&expr);
  const clang::ValueDecl *named = reference ? reference->getDecl()
                                  : member  ? member->getMemberDecl()
                                            : nullptr;
  if (const auto *declaration = llvm::dyn_cast_or_null<clang::VarDecl>(named)) {
    if (Binding binding = lookUp(*declaration, expr); binding.place)
      return *binding.place;
    throw obstacle(expr, "it takes the address of '" + declaration->getNameAsString() + "'");
  }
  if (const auto *part = llvm::dyn_cast_or_null<clang::FieldDecl>(named); part && member)
    return field(member->isArrow() ? pointee(*member->getBase()) : place(*member->getBase()), *part,
                 expr.getSourceRange());
  if (const auto *subscript = dyn_cast<clang::ArraySubscriptExpr>(&expr);
      subscript && subscript->getBase()->getType()->isPointerType()) {
    Place element = pointee(*subscript->getBase());
    offset(element, value(*subscript->getIdx()), expr);
    return element;
  }
  if (unary && unary->getOpcode() == clang::UO_Deref)
    return pointee(*unary->getSubExpr());
  if (const auto *cast = dyn_cast<clang::CastExpr>(&expr); cast && cast->isGLValue()) {
    if (cast->getCastKind() == clang::CK_NoOp)
      return place(*cast->getSubExpr());
    if (cast->getCastKind() == clang::CK_DerivedToBase ||
        cast->getCastKind() == clang::CK_UncheckedDerivedToBase)
      return base(place(*cast->getSubExpr()), *cast);
  }
  if (const auto *invocation = dyn_cast<clang::CallExpr>(&expr); invocation && expr.isGLValue())
    return placeOf(*call(*invocation, true)->operands[0]);
  if (targetOf(expr) && expr.isGLValue())
    return sideEffect(expr);

  const clang::Expr *contents = expr.isPRValue() ? &expr : nullptr;
  if (const auto *materialized = dyn_cast<clang::MaterializeTemporaryExpr>(&expr))
    contents = materialized->getSubExpr();
  if (const auto *compound = dyn_cast<clang::CompoundLiteralExpr>(&expr))
    contents = compound->getInitializer();
  if (!contents)
    throw obstacle(expr, "'" + spelling.textOf(expr) + "' is not a variable or an array element");
  Place holder = temporary("temporary", expr.getType(), expr);
  initialize(holder, expr.getType(), *contents);
  return holder;
}

Place FunctionReader::pointeeOfCast(const clang::CastExpr &cast) {
  const clang::Expr &source = *cast.getSubExpr()->IgnoreParens();
  clang::QualType element = cast.getType()->getPointeeType();
  switch (cast.getCastKind()) {
  case clang::CK_NoOp:
    return pointee(source);
  case clang::CK_ArrayToPointerDecay:
    return *firstElement(place(source), source.getType());
  case clang::CK_DerivedToBase:
  case clang::CK_UncheckedDerivedToBase:
    return base(pointee(source), cast);
  case clang::CK_LValueToRValue:
    if (source.getType().isVolatileQualified())
      typeOf(source.getType(), source.getSourceRange());
    if (const auto *reference = dyn_cast<clang::DeclRefExpr>(&source); reference && frame)
      if (const auto *declaration = dyn_cast<clang::VarDecl>(reference->getDecl()))
        if (ExprPtr bound = lookUp(*declaration, source).value)
          return placeOf(*clone(bound)->operands[0]);
    if (ExprPtr target = function.lenient ? steadyValue(source) : nullptr)
      return placeOf(*target->operands[0]);
    return follow(place(source), element);
  case clang::CK_BitCast:
    break;
  default:
    throw obstacle(cast, "this pointer does not come from an array or another pointer");
  }
  Place target = pointee(source);
  // Between variable-length rows, only an explicit cast can mean another length.
  bool reshapes = isa<clang::ExplicitCastExpr>(cast) && element->isVariablyModifiedType();
  if (element->isVoidType() ||
      (!reshapes && sameElements(context, source.getType()->getPointeeType(), element)))
    return target;
  if (!target.endsInIndex() || !isLiteral(target.subscripts.back(), 0) ||
      (frame && (element->isVariablyModifiedType() || !element->isBuiltinType())) || reshapes)
    throw obstacle(cast, "this cast changes the type or shape of part of an array; "
                         "make it before the loop");
  std::string decay = target.path.back().after;
  Place whole =
      target.holder().value_or(Place{target.root,
                                     {target.path.begin(), target.path.end() - 1},
                                     {target.subscripts.begin(), target.subscripts.end() - 1}});
  std::string type = typeText(cast.getType());
  whole.path.push_back({.kind = Selector::View,
                        .name = " as " + type,
                        .before = "((" + type + ")",
                        .after = decay + ")",
                        .overlays = !target.holder()});
  return follow(whole, element);
}

Place FunctionReader::pointee(const clang::Expr &pointer) {
  const clang::Expr &expr = *pointer.IgnoreParens();
  llvm::SaveAndRestore nested(depth, depth + 1);
  spend(1, expr);
  if (const auto *full = dyn_cast<clang::FullExpr>(&expr))
    return pointee(*full->getSubExpr());
  if (const auto *cast = dyn_cast<clang::CastExpr>(&expr))
    return pointeeOfCast(*cast);
  if (isa<clang::CXXThisExpr>(expr))
    return self(expr);
  if (const auto *invocation = dyn_cast<clang::CallExpr>(&expr))
    return placeOf(*call(*invocation, false)->operands[0]);
  if (targetOf(expr))
    return follow(sideEffect(expr), expr.getType()->getPointeeType());
  if (const auto *unary = dyn_cast<clang::UnaryOperator>(&expr);
      unary && unary->getOpcode() == clang::UO_AddrOf) {
    Place target = place(*unary->getSubExpr());
    return function.lenient ? placeOf(*pointerTo(target)->operands[0]) : target;
  }
  const auto *sum = dyn_cast<clang::BinaryOperator>(&expr);
  if (!sum || !sum->isAdditiveOp() || expr.getType()->isVoidPointerType())
    throw obstacle(expr, "this address is not an array or pointer plus an offset");
  bool pointerFirst = sum->getLHS()->getType()->isPointerType();
  Place target = pointee(*(pointerFirst ? sum->getLHS() : sum->getRHS()));
  ExprPtr by = convert(value(*(pointerFirst ? sum->getRHS() : sum->getLHS())), IndexType);
  offset(target, sum->getOpcode() == clang::BO_Add ? by : operation(Op::Negate, IndexType, {by}),
         expr);
  return target;
}

} // namespace lw
