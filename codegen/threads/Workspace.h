// Keeps the stack small: large arrays of generated code come from one block on the heap.
#pragma once

#include "codegen/Code.h"

namespace lw {

/// Consecutive arrays, each on a cache line of its own.
class Workspace {
public:
  static constexpr int64_t Alignment = 64;

  void add(const Variable *array, const ExprPtr &count);
  /// Takes over the arrays that `codes` declare, but for the small ones that fit the stack.
  Codes takeLargeArrays(Codes codes);

  /// In bytes.
  std::map<const Variable *, ExprPtr, ByOrder> offsets;
  ExprPtr size = integer(0);
  /// The same in floating point, which cannot overflow.
  ExprPtr roughSize = real(0, {Type::Real, 64});

private:
  int64_t onStack = 0;
  VariableSet small;
};

} // namespace lw
