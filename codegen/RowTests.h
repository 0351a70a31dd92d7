// Tests, ahead of a region, the inner subscripts that only data keeps within their rows.
#pragma once

#include "codegen/Printer.h"

namespace lw {

/// Statements that clear the `int` called `flag` if one of the model's row tests fails. They load
/// only what the original loops would.
Lines testDataRows(const Model &model, const std::string &flag, Printer &printer);

} // namespace lw
