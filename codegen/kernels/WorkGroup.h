// What the work-items of a group share, in a kernel where they cooperate.
//
// Such code keeps three rules. Whether a barrier is reached never depends on the lane. A local
// array is filled in whole, with zeros where there is no element. And what all lanes read comes
// through local memory and a barrier.
#pragma once

#include "codegen/Code.h"

namespace lw {

struct WorkGroup {
  /// Along each dimension, dimension 0 first: how many lanes there are, and the number of this one.
  /// Empty where work-items do not cooperate.
  std::vector<int> sizes;
  Variables lanes;
  Variables localArrays;
};

} // namespace lw
