// When generated code may read through a pointer ahead of a region.
#pragma once

#include "polyhedral/Model.h"

namespace lw {

/// Fills in the model's loads. The original may never touch `w->count`, and `w` may then be null.
void findLoads(Model &model);

} // namespace lw
