// The calls that enqueue one program's tasks, and the functions that are its host tasks.
#pragma once

#include "codegen/offload/KernelSource.h"
#include "codegen/offload/TaskGraph.h"

namespace lw {

/// All that is generated for one kind of device.
struct DeviceCode {
  const DeviceProgram *program;
  KernelSource source;
  std::vector<Task> tasks;
};

/// What the host function calls things.
struct HostNames {
  /// The start of names at file scope.
  std::string prefix;
  std::string region;
  /// Without its directory.
  std::string file;
  /// The handles of the error flags. Each flagged kernel has its own, since two unordered kernels
  /// may not write one buffer.
  std::vector<std::string> errorFlags;
};

/// The bytes of private arrays in the program's most demanding group of work-items.
int64_t privateBytesOfGroup(const DeviceProgram &program);

/// `printer` knows the buffers' handles and the scalars.
Lines printCommands(const Model &model, const DeviceCode &code, const HostNames &names,
                    Printer &printer);

/// For file scope.
Lines printHostTasks(const SourceFile &file, const Model &model, const DeviceCode &code,
                     const HostNames &names);

} // namespace lw
