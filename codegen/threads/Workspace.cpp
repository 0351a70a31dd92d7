#include "codegen/threads/Workspace.h"
#include "ir/IndexAlgebra.h"

namespace lw {
namespace {

/// For all the arrays of one function.
constexpr int64_t MaxStackBytes = 32 << 10;
ExprPtr roughly(const ExprPtr &count) {
  if (count->op == Op::Mul)
    return binary(Op::Mul, roughly(count->operands[0]), roughly(count->operands[1]));
  return convert(count, {Type::Real, 64});
}

} // namespace

void Workspace::add(const Variable *array, const ExprPtr &count) {
  if (!offsets.emplace(array, size).second)
    return;
  ExprPtr bytes = times(count, array->type.bytes());
  ExprPtr lines = bytes->op == Op::Integer
                      ? integer((bytes->integer + Alignment - 1) / Alignment)
                      : binary(Op::Div, plus(bytes, Alignment - 1), integer(Alignment));
  size = plus(size, times(lines, Alignment));
  roughSize = binary(Op::Add, roughSize, roughly(bytes));
}

Codes Workspace::takeLargeArrays(Codes codes) {
  std::erase_if(codes, [&](const Code &code) {
    const Variable *array = code.variable;
    if (code.kind != Code::Declare || !array->isArray() || array->type.lanes > 1 ||
        small.contains(array))
      return false;
    const ExprPtr &count = array->extents.front();
    int64_t bytes = count->op == Op::Integer ? count->integer * array->type.bytes() : INT32_MAX;
    if (!offsets.contains(array) && onStack + bytes <= MaxStackBytes) {
      onStack += bytes;
      small.insert(array);
      return false;
    }
    add(array, count);
    return true;
  });
  for (Code &code : codes) {
    code.body = takeLargeArrays(std::move(code.body));
    code.otherwise = takeLargeArrays(std::move(code.otherwise));
  }
  return codes;
}

} // namespace lw
