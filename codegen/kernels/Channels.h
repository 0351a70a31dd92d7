// Vectors across interleaved channels, such as the colours of pixels. Lanes across `x` alone would
// each have to be gathered:
//
//     for (x in one block of 8)
//       for (c = 0; c < 3; c++)              =>      for (c = 0; c < 3 * 8; c += lanes)
//         out[3*x + c] = f(in[3*x + c]);               out[3*x + c ...] = f(in[3*x + c ...]);
#pragma once

#include "codegen/Code.h"

namespace lw {

/// As `inMaskedLanes`, for the body of a parallel loop that is one such loop over channels.
/// Nothing for any other.
std::optional<Codes> acrossChannels(const Codes &body, const Variable *counter, int lanes,
                                    int copies, VariablePool &pool);

} // namespace lw
