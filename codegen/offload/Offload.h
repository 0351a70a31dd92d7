// `offload` for a file, from its regions to edits.
#pragma once

#include "codegen/SourceText.h"
#include "codegen/offload/KernelSource.h"

namespace lw {

struct OffloadOptions {
  std::vector<Device> devices{Device::Cpu, Device::Gpu};
  FloatingPoint rules = FloatingPoint::Exact;
  /// Offloads also what is unlikely to gain from it.
  bool always = false;
  Target target;
};

struct Offloaded {
  std::vector<Edit> edits;
  /// What was offloaded, and why the rest was not.
  std::vector<Finding> remarks;
};

/// `code` is from selectCode.
Offloaded offload(const SourceFile &file, const std::vector<Region> &code,
                  const OffloadOptions &options);

} // namespace lw
