// Keeps what launches have made, for as long as all that they read is unchanged.
//
// Each file appears at once and whole, under a name that follows from its contents or its key, so
// processes need no lock. An entry ends in its own digest, and one that fails that is made anew.
#pragma once

#include "tools/Process.h"
#include "tools/launch/Prepare.h"

namespace lw {

std::string digestOf(const Words &parts);

/// What changes when a program is built or installed anew.
std::string versionOf(const std::string &program);

class Cache {
public:
  /// In the folder that LOOPWRIGHT_CACHE names. If that is off or cannot be written, or without
  /// `keeps`, nothing outlives this object.
  explicit Cache(bool keeps);

  bool isLasting() const { return !scratch; }

  /// The parts that were stored under the key.
  std::optional<Words> load(const std::string &key) const;
  void store(const std::string &key, const Words &parts) const;

  /// The stored result for the key if its inputs are as they were, and else that of `prepare`. That
  /// runs in a process of its own, so that no crash stops a build.
  PreparedSource prepared(const std::string &key,
                          const std::function<PreparedSource(InputLog &)> &prepare) const;

  /// Gives a folder that holds the copies. Equal copies get the same one, as ccache needs.
  std::string folderWith(const std::vector<Copy> &copies) const;

private:
  void dropUnused() const;

  std::optional<Scratch> scratch;
  std::string root;
};

} // namespace lw
