// Under -ftrapv an overflow ends the program, at a point that a new order would move.
#pragma once

#include "analyzer/AffineReader.h"

namespace lw {

/// Assumes that no signed operation of the region overflows, so that the original loops run at the
/// sizes where one does. Sets the model's `mayOverflow` if sizes do not decide that.
void ruleOutOverflow(Model &model, AffineReader &reader);

} // namespace lw
