// The files that a run has read, so that it can refuse to write over them, and know when its result
// is out of date.
#pragma once

#include <llvm/ADT/StringRef.h>

#include <map>
#include <mutex>
#include <set>
#include <string>

namespace lw {

/// 32 hexadecimal digits.
std::string digestOfText(llvm::StringRef text);
/// The digest of a regular file, and else a word for what is there. Empty if nothing is.
std::string stateOf(const std::string &path);

/// Threads may use it at once.
class InputLog {
public:
  /// With `takesStates`, each file's state is noted before the run reads it, so any later change
  /// shows.
  explicit InputLog(bool takesStates = false) : takesStates(takesStates) {}

  void add(const std::string &path);
  /// The run looked for a file there and found none.
  void addMissing(const std::string &path);
  /// Whether `path` leads to one of the files, by any name or link.
  bool contains(const std::string &path) const;

  /// Of all the paths, once the run is over.
  const std::map<std::string, std::string> &states() const { return seen; }

private:
  mutable std::mutex lock;
  bool takesStates;
  std::set<std::string> paths;
  std::map<std::string, std::string> seen;
};

} // namespace lw
