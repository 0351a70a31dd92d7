// What the user's function hands to generated ones, and checks before it does.
#pragma once

#include "codegen/Rows.h"
#include "codegen/kernels/Buffers.h"

namespace lw {

/// Sizes and counters are passed as 64-bit indices, whatever their own types.
bool passedAsIndex(const Model &model, const Variable *scalar);

/// The value of a scalar parameter, in the user's function. `indexType` is empty unless it is
/// passed as an index.
std::string argumentFor(const Variable *scalar, const ExprPrinter &caller,
                        const std::string &indexType);

/// Where the row starts in the buffer's box, in the user's function.
std::string positionOfRow(const Model &model, const Buffer &buffer, const RowText &row,
                          const std::string &indexType, HostArithmetic &arithmetic,
                          const ExprPrinter &caller);

/// Generated functions have types, layouts and integer constants built in. This fails to compile
/// when one has changed. `scalars` are those that are passed by value.
Lines pins(const Model &model, const VariableSet &scalars);

} // namespace lw
