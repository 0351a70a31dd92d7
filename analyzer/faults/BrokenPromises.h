// Dependences that a pragma breaks when it has the compiler reorder or vectorise a nest unchecked.
#pragma once

#include "analyzer/faults/Conflicts.h"

namespace lw {

/// `governed` is the directive's Block, or for `ivdep` its loop, in the function's own tree.
/// Reports at most one Conflict for each variable. Its `first` is the access that runs first
/// without the pragma.
void findBrokenDependences(const Function &function, const Node &governed,
                           const Directive &directive, bool withDoubts,
                           const std::function<void(const Sketch &, const Conflict &)> &report);

} // namespace lw
