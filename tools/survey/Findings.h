// What a survey has measured, and what follows from it.
#pragma once

#include "tools/survey/Profile.h"
#include "tools/survey/Sampler.h"
#include "tools/survey/Sites.h"

namespace lw {

struct SurveyedLoop {
  Site site;
  /// With the original loops, and with the rewrites.
  SiteMeasure before, after;
  /// Of the run with the original loops.
  double share = 0;

  /// Nothing unless the rewrite ran, for long enough to tell.
  std::optional<double> speedUp() const;
  bool isSlower() const;
};

struct SurveyFindings {
  /// Each place once, and the longest first.
  std::vector<SurveyedLoop> loops;
  /// Of the run with probes and the original loops.
  double probedSeconds = 0;
  /// Of the plain build, and of the one that was optimised by the new profile.
  double secondsBefore = 0, secondsAfter = 0;
  /// How their exit status or standard output differ; empty if they do not.
  std::string difference;
  /// Lines that were left out of that, since they differ between two runs of the original.
  size_t unsteadyLines = 0;
  std::string profile;
};

/// Sets `loops` and `probedSeconds` from pairs of runs.
void gather(const std::vector<Site> &sites, const std::vector<SampledRun> &originals,
            const std::vector<SampledRun> &rewrites, SurveyFindings &findings);

/// Sets `difference` and `unsteadyLines`. `originals` are runs of the original loops.
void compareRuns(const std::vector<Ended> &originals, const Ended &optimized,
                 SurveyFindings &findings);

Profile profileOf(const SurveyFindings &findings, const std::string &path);

std::string toText(const SurveyFindings &findings);
std::string toJson(const SurveyFindings &findings);
std::string toHtml(const SurveyFindings &findings);

} // namespace lw
