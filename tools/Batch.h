// Runs a command on many files at once, and shows the results in the order of the files.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace lw {

enum ExitStatus { Done = 0, Refused = 1, BadInput = 2, Fault = 3 };

/// What a command has to say of one file.
struct Outcome {
  ExitStatus status = Done;
  /// For standard output or `-o`, and for standard error.
  std::string output, messages;
};

/// `work` fills in the outcome for a file, or throws. One file's failure does not stop the others.
/// Messages go to standard error as soon as those of all earlier files have, and with more than one
/// file a progress line does too. `jobs` may be 0 for one for each core.
std::vector<Outcome> runOnFiles(const std::vector<std::string> &files, unsigned jobs,
                                const std::function<void(const std::string &, Outcome &)> &work);

} // namespace lw
