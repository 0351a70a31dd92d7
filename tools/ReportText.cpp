#include "codegen/Printer.h"
#include "tools/Report.h"

#include <algorithm>

namespace lw {
namespace {

using Row = std::vector<std::string>;

Lines table(const std::vector<Row> &rows) {
  std::vector<size_t> widths;
  for (const Row &row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t at = 0; at < row.size(); ++at)
      widths[at] = std::max(widths[at], row[at].size());
  }
  Lines lines;
  for (const Row &row : rows) {
    std::string &line = lines.emplace_back();
    for (size_t at = 0; at < row.size(); ++at)
      line.append(row[at]).append(widths[at] ? widths[at] - row[at].size() + 2 : 0, ' ');
    line.erase(line.find_last_not_of(' ') + 1);
  }
  return lines;
}

std::string tuple(const Row &names) {
  return "(" + joined(names, ",") + ")";
}

std::string tuples(const std::vector<Row> &lists) {
  Row texts;
  std::ranges::transform(lists, std::back_inserter(texts),
                         [](const Row &names) { return tuple(names); });
  return texts.empty() ? "none" : joined(texts, " ");
}

Lines statementLines(const RegionReport &region) {
  Lines lines;
  for (const auto &statement : region.statements) {
    std::string indent(statement.id.size() + 2, ' ');
    lines.push_back(statement.id + ": " + statement.text + "   (line " +
                    std::to_string(statement.line) + ")");
    lines.push_back(indent + "IN = {" + joined(statement.in, ", ") + "}   OUT = {" +
                    joined(statement.out, ", ") + "}");
  }
  return lines;
}

Lines dependenceLines(const RegionReport &region, bool signs) {
  std::vector<Row> rows;
  std::set<Row> seen;
  for (const auto &dependence : region.dependences) {
    bool inLoop = !dependence.vector.signs.empty();
    Row row{nameOf(dependence.kind),
            dependence.source + " -> " + dependence.sink,
            dependence.sourceReference + " -> " + dependence.sinkReference,
            inLoop ? "distance " + distanceText(dependence.vector) : "",
            inLoop ? "direction " + directionText(dependence.vector, signs) : "",
            dependence.carrier.empty() ? "loop-independent" : "carried by " + dependence.carrier,
            dependence.exact ? "" : "(may exist)"};
    if (seen.insert(row).second)
      rows.push_back(row);
  }
  return rows.empty() ? Lines{"none"} : table(rows);
}

Lines loopLines(const RegionReport &region) {
  std::vector<Row> rows;
  for (const auto &loop : region.loops)
    rows.push_back({std::string(2 * loop.depth, ' ') + loop.name,
                    "line " + std::to_string(loop.line), verdictOn(loop)});
  return table(rows);
}

Lines nestLines(const RegionReport &region) {
  Lines lines;
  for (const auto &nest : region.chains) {
    lines.push_back(tuple(nest.loops) + ", innermost at line " + std::to_string(nest.line));
    lines.push_back((nest.allOrdersTried ? "  legal orders: " : "  legal after one interchange: ") +
                    tuples(nest.orders));
    lines.push_back("  tileable bands: " + tuples(nest.bands));
  }
  return lines;
}

Lines concurrencyLines(const RegionReport &region) {
  Lines lines;
  const std::string *current = nullptr;
  for (auto &[first, second] : region.concurrent) {
    if (current && *current == first)
      lines.back() += ", " + second;
    else
      lines.push_back(joined({first, "with", second}, " "));
    current = &first;
  }
  return lines;
}

} // namespace

std::string titleOf(const RegionReport &region) {
  return region.function + region.instance + ", line " + std::to_string(region.line);
}

std::string verdictOn(const RegionReport::Loop &loop) {
  std::string verdict = loop.parallel ? "parallel" : "serial";
  const char *link = " with ";
  for (auto [clause, names] : {std::pair("private ", &loop.privates),
                               {"firstprivate ", &loop.firstPrivates},
                               {"reduction ", &loop.reductions}})
    if (!names->empty())
      verdict += std::exchange(link, " and ") + (clause + joined(*names, ", "));
  if (!loop.obstacle.empty())
    verdict += ": " + loop.obstacle;
  return verdict;
}

std::string describe(const SkippedLoop &skipped) {
  return "loop in '" + skipped.function + skipped.instance +
         "' not analysed: " + skipped.reason.message + " (line " +
         std::to_string(skipped.reason.where.line) + ")";
}

std::string toText(const Report &report, bool signs) {
  Lines lines;
  auto section = [&](const std::string &title, const Lines &contents) {
    if (contents.empty())
      return;
    append(lines, {"", "  " + title});
    append(lines, indented(contents, "    "));
  };
  for (const RegionReport &region : report.regions) {
    lines.push_back(report.file + ":" + std::to_string(region.line) + ": region in '" +
                    region.function + region.instance + "', to line " +
                    std::to_string(region.lastLine));
    Lines assumptions;
    for (const auto &assumption : region.assumptions)
      assumptions.push_back(assumption.text);
    section("Statements", statementLines(region));
    if (!region.resolved.empty())
      section("Replaced by functions of the counters", {joined(region.resolved, ", ")});
    section("Assumptions (tested at run time in rewritten code)", assumptions);
    section(report.direct ? "Direct dependences" : "Dependences", dependenceLines(region, signs));
    section("Loops", loopLines(region));
    section("Nests", nestLines(region));
    section(region.loops.empty()
                ? "Can run concurrently"
                : "Can run concurrently, within one iteration of the loops they share",
            concurrencyLines(region));
    lines.emplace_back();
  }
  for (const SkippedLoop &skipped : report.skipped)
    lines.push_back(report.file + ":" + std::to_string(skipped.loop.line) + ": " +
                    describe(skipped));
  if (lines.empty() && report.headers.empty())
    lines.push_back(report.file + ": no loops or assignments to analyse");
  if (!lines.empty() && !lines.back().empty())
    lines.emplace_back();
  std::string text = joined(lines, "\n");
  for (const Report &header : report.headers)
    text += (text.empty() ? "" : "\n") + toText(header, signs);
  return text;
}

} // namespace lw
