// Which of a region's variables may share memory.
#pragma once

#include "polyhedral/Model.h"

namespace lw {

/// Fills in the model's overlaps and views. Throws a Refusal where neither a test at run time nor
/// the model can account for the sharing.
void findOverlaps(Model &model);

/// The pairs of instances in which two references to views of one array touch a common byte, if
/// that is affine.
std::optional<isl::map> sharedBytes(const Model &model, const Reference &a, const Reference &b);

} // namespace lw
