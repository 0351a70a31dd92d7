// A loop whose length doubles or halves from pass to pass spends much of its time at the shortest
// lengths, where a compiler's vector loop is all overhead. Told the length, it unrolls that loop
// and vectorises the one around it:
//
//     for (b = 0; b < n; b += 2 * half)           if (half == 1)
//       for (k = b; k < b + half; k++)     =>       for (b = 0; b < n; b += 2 * 1)
//         ...                                         for (k = b; k < b + 1; k++) ...
//                                                 else if (half == 2) ...
#pragma once

#include "codegen/Code.h"

namespace lw {

Codes withShortLoopsApart(const Codes &kernel);

} // namespace lw
