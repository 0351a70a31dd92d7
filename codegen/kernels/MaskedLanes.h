// Runs independent iterations side by side although each takes its own path.
//
// A mask says which lanes are on a path. An idle lane loads, stores and raises nothing: its
// operands are harmless ones, and what it computes is dropped. A loop goes on until all its lanes
// have left:
//
//     while (x < y)                       on = x < y;
//       x = x * x;              =>        while (any(on)) { x = on ? (on & x) * (on & x) : x; on &=
//       x < y; }
//
// Most vectors lie wholly on one side of an edge, such as `i < 0`. The first and last lanes show
// that, and such a vector needs no mask and loads its elements at once. The others, and any
// scattered or narrow access under a mask that is not full, go one lane at a time.
#pragma once

#include "codegen/Code.h"

namespace lw {

/// The body for `copies` vectors of `lanes` iterations from `counter` on, in the vectors of GCC and
/// Clang. Nothing if the lanes of an inner loop would start at different values.
std::optional<Codes> inMaskedLanes(const Codes &body, const Variable *counter, int lanes,
                                   int copies, VariablePool &pool);

/// The Helper that tells whether any lane of its argument, a mask in a variable, is on.
std::string anyLaneHelper(Type mask);
/// Those that take an Address and a mask, and touch only the lanes that are on. The load gives 0 in
/// the others, and the store takes a vector too.
std::string maskedLoadHelper(Type vector);
std::string maskedStoreHelper(Type vector);

} // namespace lw
