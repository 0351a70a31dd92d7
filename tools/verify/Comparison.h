// Compares versions of one function through a derived driver.
#pragma once

#include "tools/verify/Difference.h"
#include "tools/verify/Workbench.h"

namespace lw::verification {

struct ComparisonOptions {
  Givens givens;
  Tolerance tolerance;
  bool withOverlaps = true;
  unsigned jobs = 0;
};

/// A version does not do what the original does.
struct Mismatch : Refusal {
  Mismatch(Span where, const std::string &message, const std::vector<std::string> &notes);
};

/// The best times of a call, in seconds.
struct Timing {
  /// Such as "n=700"; may be empty.
  std::string sizes;
  double original = 0, rewritten = 0;
  /// Of the rewritten function in a new process, where that starts a device.
  std::optional<double> firstCall;
};

/// All its members throw NoDriver where the original is at fault, and a Mismatch where another is.
class Comparison {
public:
  Comparison(Workbench &bench, const Function &function, ComparisonOptions options);

  /// Runs every case under sanitizers, and returns lines that say what was shown.
  std::vector<std::string> check(const std::vector<Version> &versions);

  Program buildForTiming(const Version &version) { return build(version, Purpose::Timing); }
  /// The seconds of a few calls at a realistic size, where the results are compared once more.
  /// Nothing if a limit is given and the whole run takes longer.
  std::optional<std::vector<double>> timeCalls(const Program &program, unsigned seconds = 0);
  /// Of one run of the original at that size.
  double originalRunSeconds();
  /// Side by side.
  Timing time(const Version &version);

  /// The largest difference so far that the tolerance has let through.
  double tolerated = 0;

private:
  struct Run {
    Ended ended;
    std::optional<Results> results;
  };
  Program build(const Version &version, Purpose purpose);
  Run run(const Program &program, const Case &call, int rounds, unsigned seconds) const;
  Difference holdAgainst(const Run &original, const Program &program, const Run &rewritten,
                         const Case &call) const;
  void calibrate();

  Workbench &bench;
  ComparisonOptions options;
  Memory memory;
  CaseChooser chooser;
  std::string driver;

  struct Baseline {
    Program program;
    Case call;
    Run run;
  };
  std::optional<Baseline> baseline;
};

} // namespace lw::verification
