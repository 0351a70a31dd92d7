// Hands a kernel's work-items to the threads of support/pool.h.
#pragma once

#include "codegen/Printer.h"

namespace lw {

/// A struct with the kernel's arguments, and a function that calls it for one work-item.
class PoolTask {
public:
  struct Parameter {
    std::string type;
    /// Set if it is the work-item's number in this dimension.
    std::optional<size_t> dimension;
    /// It points into the workspace that each thread has of its own.
    bool isPerThread = false;
  };

  /// `index` is the type of counts.
  PoolTask(std::string kernel, std::vector<Parameter> parameters, size_t dimensions,
           std::string index);

  Lines definitions() const;
  /// Shares the work-items if `wanted` is true. It ends in an `if` for the statement that runs them
  /// otherwise, and starts with a declaration. The arguments are those of the first thread, and
  /// each thread's workspace has `ownBytes`.
  Lines launch(const std::vector<std::string> &arguments, const std::vector<std::string> &counts,
               const std::string &ownBytes, const std::string &wanted) const;

private:
  bool hasWorkspace() const;

  std::string kernel;
  std::vector<Parameter> parameters;
  size_t dimensions;
  std::string index;
};

} // namespace lw
