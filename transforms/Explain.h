// Says why steps are refused, in the user's names.
#pragma once

#include "polyhedral/Witness.h"
#include "transforms/ApplySteps.h"

namespace lw {

/// *Illegal* with a witness and any skew that helps, or *unknown* with the construct in the way.
Finding explain(const Model &model, const Constraints &constraints, const std::vector<Step> &steps,
                const Violation &violation);

/// As "a flow dependence on 'a'".
std::string describe(DependenceKind kind, const Variable &variable);
/// As "(i=1, j=2)".
std::string iterationText(const Nodes &loops, const std::vector<int64_t> &counters);
/// In the dimensions that the user declared, or as one flat index.
std::string elementText(const Model &model, const Variable *variable, const Witness &witness);
/// As ", with n=3", or nothing.
std::string sizesText(const Witness &witness);

} // namespace lw
