// What a survey found, in the form that is kept with a project and read by its later builds.
#pragma once

#include "analyzer/frontend/InputLog.h"
#include "ir/Tree.h"

#include <optional>

namespace lw {

inline constexpr const char *ProfileName = "loopwright-profile.json";
/// In place of a path: use none.
inline constexpr const char *NoProfile = "off";

struct Profile {
  struct Loop {
    std::string function;
    /// As from loopDigest. It finds the loop; the line, share and speed-up are for people.
    std::string digest;
    int line = 0;
    double share = 0;
    std::optional<double> speedUp;
    bool isSlower = false;
    std::map<std::string, int64_t> sizes;
  };
  struct File {
    std::vector<Loop> loops;
    /// The functions whose loops took next to no time.
    std::vector<std::string> cold;
  };

  /// Absolute.
  std::string path;
  /// By their paths from the profile's folder.
  std::map<std::string, File> files;

  /// The key in `files` for a source or header.
  std::string keyFor(const std::string &source) const;
  /// Sets what its functions hold of a profile. A loop whose text has changed gets nothing.
  void applyTo(SourceFile &file) const;
  std::string toJson() const;
};

/// Whether it is a loop of the function's own, or a statement that may hold a callee's.
bool beginsRegion(const Node &node);
/// Of the loop's text without its white space.
std::string loopDigest(const SourceFile &file, const Node &loop);

/// Throws UsageError for a file that is no profile.
Profile readProfile(const std::string &path);

/// The one at the `given` path. If that is empty, the nearest ProfileName above the source, or else
/// above the working directory.
std::optional<Profile> findProfile(const std::string &given, const std::string &source,
                                   InputLog &inputs);

} // namespace lw
