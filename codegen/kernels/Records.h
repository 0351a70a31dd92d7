// A search for an extreme and its place seldom finds a new record. So vectors test a stretch of
// iterations against the record so far, and only a stretch in which some value beats it is run:
//
//     for (i ...)                           for (each stretch)
//       if (a[i] > best)            =>        if (any(a[stretch] > best))
//         { best = a[i]; at = i; }              for (i in the stretch) as before
#pragma once

#include "codegen/Code.h"

namespace lw {

Codes withRecordsSoughtInLanes(Codes codes, int vectorBytes, VariablePool &pool);

} // namespace lw
