// The files that a run has read, so that it can refuse to write over them.
#pragma once

#include <mutex>
#include <set>
#include <string>

namespace lw {

/// Threads may use it at once.
class InputLog {
public:
  void add(const std::string &path);
  /// Whether `path` leads to one of the files, by any name or link.
  bool contains(const std::string &path) const;

private:
  mutable std::mutex lock;
  std::set<std::string> paths;
};

} // namespace lw
