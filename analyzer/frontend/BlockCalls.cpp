#include "analyzer/frontend/FunctionReader.h"

namespace lw {
namespace {

using clang::dyn_cast;

/// Which argument has each part; -1 where there is none.
struct BlockCall {
  llvm::StringRef name;
  int target, source, filler;
  /// The count of bytes or of elements, or the end of the range that the first argument starts.
  int extent;
  enum { Bytes, Elements, End } unit;
};

constexpr BlockCall Calls[] = {
    {"memcpy", 0, 1, -1, 2, BlockCall::Bytes},    {"memset", 0, -1, 1, 2, BlockCall::Bytes},
    {"copy", 2, 0, -1, 1, BlockCall::End},        {"fill", 0, -1, 2, 1, BlockCall::End},
    {"copy_n", 2, 0, -1, 1, BlockCall::Elements}, {"fill_n", 0, -1, 2, 1, BlockCall::Elements}};

/// The pointer or iterator, before it became a `void *`.
const clang::Expr &typed(const clang::Expr &argument) {
  const auto *cast = dyn_cast<clang::CastExpr>(argument.IgnoreParens());
  return cast && cast->getType()->isVoidPointerType() &&
                 cast->getSubExpr()->getType()->isPointerType()
             ? typed(*cast->getSubExpr())
             : argument;
}

clang::QualType elementOf(const clang::Expr &position) {
  clang::QualType type = position.getType();
  return type->isPointerType() ? type->getPointeeType() : iteratedType(type);
}

} // namespace

ExprPtr FunctionReader::held(const std::string &name, const ExprPtr &number,
                             const clang::Expr &use) {
  clang::QualType type =
      number->type.isReal()
          ? (number->type.bits == 32 ? context.FloatTy : context.DoubleTy)
          : context.getIntTypeForBitwidth(number->type.bits, number->type.kind == Type::Signed);
  const Variable *holder = temporary(name, type, use).root;
  effects->now.back()->expr = binary(Op::Assign, access(holder), number);
  return access(holder);
}

ExprPtr FunctionReader::countOf(const clang::Expr &bytes, int64_t size) {
  // A negative count would be a huge one, for which the call is undefined.
  auto asCount = [&](const clang::Expr &factor) -> ExprPtr {
    const clang::Expr &own = *factor.IgnoreParenImpCasts();
    return numberType(own.getType()) && own.getType()->isIntegerType()
               ? narrowed(value(own.isPRValue() ? own : factor), IndexType)
               : nullptr;
  };
  const clang::Expr &whole = *bytes.IgnoreParenImpCasts();
  if (const auto *query = dyn_cast<clang::UnaryExprOrTypeTraitExpr>(&whole);
      query && query->getKind() == clang::UETT_SizeOf) {
    int64_t known = sizeOf(query->getTypeOfArgument());
    if (known == size)
      return integer(1);
    return known > 0 && known % size == 0
               ? binary(Op::Div, narrowed(value(whole), IndexType), integer(size))
               : nullptr;
  }
  if (const auto *product = dyn_cast<clang::BinaryOperator>(&whole);
      product && product->getOpcode() == clang::BO_Mul)
    for (auto [sized, other] : {std::pair(product->getRHS(), product->getLHS()),
                                std::pair(product->getLHS(), product->getRHS())})
      if (ExprPtr each = size > 1 ? countOf(*sized, size) : nullptr)
        if (ExprPtr times = asCount(*other))
          return isLiteral(each, 1) ? times : binary(Op::Mul, each, times);
  return size == 1 ? asCount(bytes) : nullptr;
}

bool FunctionReader::performBlockCall(const clang::CallExpr &call) {
  llvm::StringRef name = libraryName(call.getDirectCallee());
  name.consume_front("__builtin_");
  const auto *form = llvm::find_if(Calls, [&](auto &each) { return each.name == name; });
  if (form == std::end(Calls) || function.lenient || !effects || call.getNumArgs() != 3 ||
      (form->unit != BlockCall::Bytes && !call.getDirectCallee()->isInStdNamespace()) ||
      llvm::any_of(call.arguments(),
                   [&](auto *each) { return each->HasSideEffects(context, false); }))
    return false;
  auto argument = [&](int at) -> const clang::Expr & { return typed(*call.getArg(at)); };
  clang::QualType element = elementOf(argument(form->target));
  if (element.isNull() || !numberType(element) || element->isBooleanType() ||
      element->isEnumeralType())
    return false;
  if (clang::QualType from = form->source < 0 ? element : elementOf(argument(form->source));
      from.isNull() || from.isVolatileQualified() || !context.hasSameUnqualifiedType(from, element))
    return false;
  Type type = typeOf(element, call.getSourceRange());
  auto placeAt = [&](int at) {
    return argument(at).getType()->isPointerType() ? pointee(argument(at))
                                                   : iteratorTarget(argument(at));
  };

  // An argument's own effects would have no fixed order.
  ExprPtr filler, count;
  std::optional<Place> target, source;
  {
    llvm::SaveAndRestore pure(effects, static_cast<Effects *>(nullptr));
    if (form->filler >= 0) {
      filler = value(*call.getArg(form->filler));
      if (form->unit == BlockCall::Bytes && type.bits > 8 && !isLiteral(filler, 0))
        return false;
      // The library takes it by reference, so the loop could change it.
      if (form->unit != BlockCall::Bytes && filler->variable && filler->variable->isArray())
        return false;
    }
    const clang::Expr &extent = *call.getArg(form->extent);
    if (form->unit == BlockCall::Elements && !extent.getType()->isIntegerType())
      return false;
    count = form->unit == BlockCall::Bytes ? countOf(extent, type.bytes())
            : form->unit == BlockCall::End
                ? distanceBetween(pointerTo(placeAt(form->extent)), pointerTo(placeAt(0)),
                                  spanOf(call.getSourceRange()))
                : narrowed(value(extent), IndexType);
    target = placeAt(form->target);
    if (form->source >= 0)
      source = placeAt(form->source);
  }
  if (!count || !target->endsInIndex() || (source && !source->endsInIndex()))
    return false;

  inlined = true;
  const Variable *counter =
      &function.add({.name = name.str(), .type = IndexType, .automatic = true, .implicit = true});
  auto each = [&](const Place &first) {
    Place start = temporary("start", context.getPointerType(element), call);
    effects->now.back()->expr = binary(Op::Assign, access(start.root), pointerTo(first));
    Place own = follow(start, element);
    own.advance(access(counter));
    return accessTo(function, own, "", spanOf(call.getSourceRange()));
  };
  ExprPtr stored = source ? each(*source)
                   : filler->operands.empty() && !filler->variable
                       ? convert(filler, type)
                       : convert(held("filler", filler, call), type);
  ExprPtr assignment = binary(Op::Assign, each(*target), stored);
  ExprPtr end = held("count", convert(count, IndexType), call);
  Node &loop = add(Node::Loop, *effects->whole), &body = add(Node::Statement, *effects->whole);
  loop.variable = counter;
  loop.declaresCounter = true;
  loop.start = integer(0);
  loop.expr = binary(Op::Lt, access(counter), end);
  loop.ownsText = body.ownsText = false;
  loop.inlines = body.inlines = true;
  body.expr = assignment;
  adopt(loop, body);
  effects->now.push_back(&loop);
  return true;
}

} // namespace lw
