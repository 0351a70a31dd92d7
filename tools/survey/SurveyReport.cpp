// The three forms of a survey's report.
#include "tools/Json.h"
#include "tools/survey/Findings.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>

namespace lw {
namespace {

using llvm::formatv;

/// People are shown the loops down to this share, and the first few in any case.
constexpr double LeastShown = 0.005;
constexpr size_t AlwaysShown = 3;

struct GuardText {
  const char *name, *why;
};
/// For the calls that got to a Milestone, and not to the next.
constexpr std::array<GuardText, Milestones - 1> Guards{
    {{"proof", "its sizes, macros or linked callees were not those that it was proved for"},
     {"work", "it had too little work at those sizes"},
     {"overlap", "its arrays overlapped, or a test of their data failed"},
     {"state", "floating-point traps or another rounding mode were on, or memory was short"}}};

int64_t stoppedBy(const SurveyedLoop &loop, size_t guard) {
  return loop.after.reached[guard] - loop.after.reached[guard + 1];
}

std::string placeOf(const Site &site) {
  return formatv("{0}:{1} in {2}", shownPath(site.file), site.line, site.function);
}

std::string sizesOf(const SurveyedLoop &loop) {
  std::vector<std::string> sizes;
  for (auto [name, range] : llvm::zip(loop.site.sizeNames, loop.after.sizes))
    sizes.push_back(range.first == range.second
                        ? formatv("{0} = {1}", name, range.first).str()
                        : formatv("{0} = {1} to {2}", name, range.first, range.second).str());
  return joined(sizes, ", ");
}

/// What happened to the loop, and why.
Lines detailsOf(const SurveyedLoop &loop) {
  Lines lines = loop.site.remarks;
  if (!loop.site.isRewritten)
    return lines;
  if (!loop.after.sizes.empty())
    lines.push_back("sizes: " + sizesOf(loop));
  lines.push_back(formatv("the rewrite ran in {0} of {1}", loop.after.reached.back(),
                          counted(loop.after.reached.front(), "call")));
  if (std::optional<double> speedUp = loop.speedUp())
    lines.back() += formatv(": {0:f3} s became {1:f3} s, a speed-up of {2:f1}x",
                            loop.before.seconds, loop.after.seconds, *speedUp);
  for (size_t guard = 0; guard < Guards.size(); ++guard)
    if (int64_t calls = stoppedBy(loop, guard); calls > 0)
      lines.push_back(
          formatv("a guard stopped it in {0}: {1}", counted(calls, "call"), Guards[guard].why));
  if (loop.isSlower())
    lines.emplace_back("it measured slower, so the profile has it left alone");
  return lines;
}

std::vector<const SurveyedLoop *> shownOf(const SurveyFindings &findings) {
  std::vector<const SurveyedLoop *> shown;
  for (const SurveyedLoop &loop : findings.loops)
    if (loop.before.wasEntered && (loop.share >= LeastShown || shown.size() < AlwaysShown))
      shown.push_back(&loop);
  return shown;
}

Lines summaryOf(const SurveyFindings &findings) {
  double inLoops = 0;
  for (const SurveyedLoop &loop : findings.loops)
    inLoops += loop.share;
  std::string unsteady = findings.unsteadyLines == 0
                             ? ""
                             : ", apart from " + counted(findings.unsteadyLines, "line") +
                                   " that the original does not repeat either";
  return {
      formatv("Loops took {0:f0}% of the run.", 100 * std::min(inLoops, 1.0)),
      "The profile is in " + shownPath(findings.profile) + ".",
      formatv("The whole program took {0:f3} s before and {1:f3} s after: a speed-up of {2:f2}x.",
              findings.secondsBefore, findings.secondsAfter,
              findings.secondsBefore / findings.secondsAfter),
      findings.difference.empty() ? "Its output is the same" + unsteady + "."
                                  : "Its output differs: " + findings.difference + "."};
}

void write(json::OStream &out, const SurveyedLoop &loop) {
  const Site &site = loop.site;
  out.attribute("file", json::text(shownPath(site.file)));
  out.attribute("line", site.line);
  out.attribute("function", json::text(site.function));
  json::rounded(out, "share", loop.share, 4);
  json::rounded(out, "seconds", loop.before.seconds, 4);
  out.attribute("rewritten", site.isRewritten);
  json::list(out, "remarks", site.remarks, [&](auto &remark) { out.value(json::text(remark)); });
  if (!site.isRewritten)
    return;
  json::objects(out, "sizes", llvm::zip(site.sizeNames, loop.after.sizes), [&](const auto &size) {
    out.attribute("name", json::text(std::get<0>(size)));
    out.attribute("least", std::get<1>(size).first);
    out.attribute("most", std::get<1>(size).second);
  });
  out.attribute("calls", loop.after.reached.front());
  out.attribute("ran", loop.after.reached.back());
  out.attributeObject("stopped_by", [&] {
    for (size_t guard = 0; guard < Guards.size(); ++guard)
      out.attribute(Guards[guard].name, stoppedBy(loop, guard));
  });
  json::rounded(out, "seconds_after", loop.after.seconds, 4);
  if (std::optional<double> speedUp = loop.speedUp())
    json::rounded(out, "speedup", *speedUp, 2);
  else
    out.attribute("speedup", nullptr);
}

std::string escaped(const std::string &text) {
  std::string result;
  llvm::raw_string_ostream out(result);
  llvm::printHTMLEscaped(*json::text(text).getAsString(), out);
  return result;
}

constexpr const char *PageStart = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Loopwright survey</title>
<style>
:root { color-scheme: light dark; font: 15px/1.45 system-ui, sans-serif; }
body { max-width: 70rem; margin: 2rem auto; padding: 0 1rem; }
table { border-collapse: collapse; width: 100%; }
th, td { padding: .5rem .75rem; border-top: 1px solid #8885; text-align: left; vertical-align: top; }
td:nth-child(-n+2) { white-space: nowrap; font-variant-numeric: tabular-nums; }
td p { margin: 0; overflow-wrap: anywhere; }
</style>
<h1>Where the time goes</h1>
)";

} // namespace

std::string toText(const SurveyFindings &findings) {
  Lines lines;
  for (const SurveyedLoop *loop : shownOf(findings)) {
    lines.push_back(formatv("{0,5:f1}%  {1}", 100 * loop->share, placeOf(loop->site)));
    append(lines, indented(detailsOf(*loop), "        "));
    lines.emplace_back();
  }
  append(lines, summaryOf(findings));
  return joined(lines, "\n") + "\n";
}

std::string toJson(const SurveyFindings &findings) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  json::OStream out(stream, 2);
  out.object([&] {
    out.attribute("schema", 1);
    json::objects(
        out, "loops",
        llvm::make_filter_range(findings.loops, [](auto &loop) { return loop.before.wasEntered; }),
        [&](const SurveyedLoop &loop) { write(out, loop); });
    json::rounded(out, "seconds_before", findings.secondsBefore, 4);
    json::rounded(out, "seconds_after", findings.secondsAfter, 4);
    out.attribute("same_output", findings.difference.empty());
    out.attribute("difference", json::text(findings.difference));
    out.attribute("unsteady_lines", findings.unsteadyLines);
    out.attribute("profile", json::text(shownPath(findings.profile)));
  });
  return text + "\n";
}

std::string toHtml(const SurveyFindings &findings) {
  auto paragraphs = [](const Lines &lines) {
    std::string text;
    for (const std::string &line : lines)
      text += "<p>" + escaped(line) + "</p>";
    return text;
  };
  std::string page = PageStart;
  page += "<table>\n<tr><th>Share<th>Speed-up<th>Loop\n";
  for (const SurveyedLoop *loop : shownOf(findings))
    page += formatv("<tr><td><meter value=\"{0:f3}\"></meter> {1:f1}%<td>{2}<td><b>{3}</b>{4}\n",
                    loop->share, 100 * loop->share,
                    loop->speedUp() ? formatv("{0:f1}×", *loop->speedUp()).str() : "",
                    escaped(placeOf(loop->site)), paragraphs(detailsOf(*loop)));
  return page + "</table>\n" + paragraphs(summaryOf(findings)) + "\n</html>\n";
}

} // namespace lw
