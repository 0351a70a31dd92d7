#include "tools/survey/Findings.h"

#include <llvm/ADT/StringExtras.h>

namespace lw {
namespace {

/// Samples come every millisecond, so a shorter time says little.
constexpr double LeastSeconds = 0.01;
/// A rewrite counts as slower below this speed-up, which is past the usual noise.
constexpr double SlowerBelow = 0.9;
/// A function is cold below this share of a run that is long enough to show it.
constexpr double ColdShare = 0.001, LeastRunSeconds = 1;

void add(SiteMeasure &total, const SiteMeasure &part, size_t runs, bool countsCalls) {
  total.seconds += part.seconds / double(runs);
  total.wasEntered |= part.wasEntered;
  total.wasInRegion |= part.wasInRegion;
  for (size_t at = 0; countsCalls && at < Milestones; ++at)
    total.reached[at] += part.reached[at];
  for (size_t at = 0; at < part.sizes.size(); ++at)
    if (auto [least, most] = part.sizes[at]; at == total.sizes.size())
      total.sizes.emplace_back(least, most);
    else
      total.sizes[at] = {std::min(least, total.sizes[at].first),
                         std::max(most, total.sizes[at].second)};
}

llvm::SmallVector<llvm::StringRef> linesOf(const Ended &run) {
  llvm::SmallVector<llvm::StringRef> lines;
  llvm::StringRef(run.output).split(lines, '\n');
  return lines;
}

} // namespace

std::optional<double> SurveyedLoop::speedUp() const {
  if (after.reached[size_t(Milestone::Ran)] == 0 ||
      std::max(before.seconds, after.seconds) < LeastSeconds)
    return std::nullopt;
  return before.seconds / std::max(after.seconds, LeastSeconds / 10);
}

bool SurveyedLoop::isSlower() const {
  return site.isRewritten && after.seconds >= 2 * LeastSeconds &&
         before.seconds < SlowerBelow * after.seconds;
}

void gather(const std::vector<Site> &sites, const std::vector<SampledRun> &originals,
            const std::vector<SampledRun> &rewrites, SurveyFindings &findings) {
  for (const SampledRun &run : originals)
    findings.probedSeconds += run.ended.seconds / double(originals.size());
  std::map<std::tuple<std::string, unsigned, std::string>, SurveyedLoop> byPlace;
  for (size_t at = 0; at < sites.size(); ++at) {
    const Site &site = sites[at];
    SurveyedLoop &loop = byPlace[{site.file, site.line, site.digest}];
    if (!loop.site.isRewritten)
      loop.site = site;
    for (size_t run = 0; run < originals.size(); ++run) {
      add(loop.before, originals[run].sites[at], originals.size(), false);
      add(loop.after, rewrites[run].sites[at], rewrites.size(), run == 0);
    }
    loop.after.sizes.resize(std::min(loop.after.sizes.size(), loop.site.sizeNames.size()));
    loop.share = loop.before.seconds / findings.probedSeconds;
  }
  for (auto &[place, loop] : byPlace)
    findings.loops.push_back(loop);
  std::ranges::stable_sort(findings.loops, std::greater(), &SurveyedLoop::share);
}

void compareRuns(const std::vector<Ended> &originals, const Ended &optimized,
                 SurveyFindings &findings) {
  if (!optimized.succeeded()) {
    findings.difference = "it " + optimized.summary;
    return;
  }
  auto expected = linesOf(originals.front()), actual = linesOf(optimized);
  std::vector<bool> isUnsteady(expected.size());
  for (const Ended &run : originals) {
    auto lines = linesOf(run);
    for (size_t at = 0; at < expected.size(); ++at)
      isUnsteady[at] = isUnsteady[at] || at >= lines.size() || lines[at] != expected[at];
  }
  findings.unsteadyLines = std::ranges::count(isUnsteady, true);
  for (size_t at = 0; findings.difference.empty() && at < std::max(expected.size(), actual.size());
       ++at) {
    auto shown = [&](const auto &lines) {
      return at < lines.size() ? "'" + lines[at].take_front(200).str() + "'" : "nothing";
    };
    if (at >= expected.size() || at >= actual.size() ||
        (!isUnsteady[at] && expected[at] != actual[at]))
      findings.difference = joined(
          {"line ", std::to_string(at + 1), " was ", shown(expected), " and is ", shown(actual)},
          "");
  }
}

Profile profileOf(const SurveyFindings &findings, const std::string &path) {
  Profile profile{realPath(path)};
  std::map<std::pair<std::string, std::string>, double> shares;
  for (const SurveyedLoop &loop : findings.loops) {
    bool isUnknown = loop.before.wasInRegion ||
                     (loop.before.wasEntered && findings.probedSeconds < LeastRunSeconds);
    shares[{profile.keyFor(loop.site.file), loop.site.function}] += isUnknown ? 1 : loop.share;
  }
  for (auto &[function, share] : shares)
    if (share < ColdShare)
      profile.files[function.first].cold.push_back(function.second);
  for (const SurveyedLoop &loop : findings.loops) {
    const Site &site = loop.site;
    std::string file = profile.keyFor(site.file);
    if (!site.isRewritten || !loop.before.wasEntered || shares[{file, site.function}] < ColdShare)
      continue;
    Profile::Loop &entry = profile.files[file].loops.emplace_back(Profile::Loop{
        site.function, site.digest, int(site.line), loop.share, loop.speedUp(), loop.isSlower()});
    for (size_t at = 0; at < loop.after.sizes.size(); ++at)
      entry.sizes[site.sizeNames[at]] = loop.after.sizes[at].second;
  }
  for (auto &[name, file] : profile.files)
    std::ranges::stable_sort(file.loops, {}, &Profile::Loop::line);
  return profile;
}

} // namespace lw
