// Says why steps are refused, in the user's names.
#pragma once

#include "transforms/ApplySteps.h"

namespace lw {

/// *Illegal* with a witness and any skew that helps, or *unknown* with the construct in the way.
Finding explain(const Model &model, const Constraints &constraints, const std::vector<Step> &steps,
                const Violation &violation);

} // namespace lw
