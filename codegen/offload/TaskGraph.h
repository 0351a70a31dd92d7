// Which command waits for which.
//
// A task is a transfer, or all launches of one kernel or host task. Each has one event, which names
// its latest command. An edge from A to B makes every command of B wait for the latest command of A
// before it. Launches of one kernel are chained, so waiting for the latest is waiting for them all.
#pragma once

#include "codegen/kernels/KernelLowering.h"

namespace lw {

struct Task {
  enum Kind { Upload, Launch, Download } kind = Launch;
  /// Of a transfer.
  const Buffer *buffer = nullptr;
  struct Wait {
    size_t task;
    /// Such as "flow on a, anti on b".
    std::string reason;
  };
  std::vector<Wait> waits;
};

/// The kernels' tasks come first, in the kernels' order. An edge is left out only where other edges
/// imply it at all sizes, since a launch with nothing to do is skipped.
std::vector<Task> buildTaskGraph(const Model &model, const DeviceProgram &program);

} // namespace lw
