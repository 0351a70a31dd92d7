// Names what many subscripts of one body have in common, which halves the text of long bodies:
//
//     a[4225*i + 65*j + k] = b[4225*i + 65*j + k + 1];     =>     at = 4225*i + 65*j + k;
//     ...                                                         a[at] = b[at + 1]; ...
#pragma once

#include "codegen/Code.h"

namespace lw {

Codes withCommonIndices(Codes codes, VariablePool &pool);

} // namespace lw
