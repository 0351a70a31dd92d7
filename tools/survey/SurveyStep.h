// How `survey` steers the launches of the build that it runs: through the environment, and files
// in a folder of its own.
#pragma once

#include <string>
#include <vector>

namespace lw {

/// Which of its builds is running.
enum class SurveyStep { None, Probe, Plain, Optimized };

struct SurveyLink {
  SurveyStep step = SurveyStep::None;
  std::string folder;
  /// As for findProfile.
  std::string profile;
  /// The build asked for a compiler, and got the launcher only through `shimFolder`.
  bool isShimmed = false;

  /// Put in front of the PATH, it leads compilers' names to the launcher.
  std::string shimFolder() const { return folder + "/shims"; }
  /// As NAME=VALUE, for the build's command. Makes the shims.
  std::vector<std::string> environment() const;

  /// Records what a command is about to make, so that it can be removed and will be made again.
  void noteProducts(const std::vector<std::string> &paths) const;
  /// Removes what has been recorded.
  void removeProducts() const;
  /// Whether the build named the launcher itself.
  bool namesLauncher() const;
};

/// That of the survey around this process, if there is one. The programs that this process starts
/// will find the real compilers.
SurveyLink joinSurvey();

/// Adds a line to a file that processes share, and gives the number of lines before it.
size_t appendLine(const std::string &path, const std::string &line);
std::vector<std::string> linesIn(const std::string &path);

} // namespace lw
