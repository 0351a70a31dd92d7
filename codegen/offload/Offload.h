// `offload` for a file, from its regions to edits.
#pragma once

#include "codegen/kernels/Outline.h"
#include "codegen/offload/KernelSource.h"

namespace lw {

struct OffloadOptions {
  std::vector<Device> devices{Device::Cpu, Device::Gpu};
  FloatingPoint rules = FloatingPoint::Exact;
  /// Offloads also what is unlikely to gain from it.
  bool always = false;
  Target target;
};

struct Offloaded : Rewritten {
  /// The task graphs, in Graphviz's language.
  std::string graph;
};

/// `code` is from selectCode.
Offloaded offload(const SourceFile &file, const std::vector<Region> &code,
                  const OffloadOptions &options);

} // namespace lw
