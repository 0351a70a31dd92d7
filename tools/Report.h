// What `deps` finds, as plain values that every output format shares.
#pragma once

#include "analyzer/Vectors.h"
#include "tools/Output.h"
#include "transforms/IterationSpace.h"

namespace lw {

struct RegionReport {
  struct Loop {
    std::string counter;
    /// As a step would name it.
    std::string name;
    unsigned line = 0;
    size_t depth = 0;
    bool parallel = false;
    std::vector<std::string> privates;
    /// Why it is not parallel.
    std::string obstacle;
    /// As OpenMP writes them, such as "+:sum".
    std::vector<std::string> reductions;
    bool boundedByData = false;
  };
  struct Statement {
    std::string id;
    unsigned line = 0;
    std::string text;
    std::vector<std::string> loops, in, out;
  };
  struct Assumption {
    std::string kind, text;
    unsigned line = 0;
  };
  struct Dependence {
    DependenceKind kind = DependenceKind::Flow;
    std::string variable, source, sink, sourceReference, sinkReference;
    DependenceVector vector;
    /// The counter of the loop that carries it; empty if it is loop-independent.
    std::string carrier;
    bool exact = true;
    Span sourceSpan, sinkSpan;
  };
  struct Nest {
    std::vector<std::string> loops;
    unsigned line = 0;
    std::vector<std::vector<std::string>> orders, bands;
    bool allOrdersTried = true;
  };

  std::string function, instance;
  unsigned line = 0, lastLine = 0;
  Span span;
  /// The pointers and index variables that were replaced by functions of the counters.
  std::vector<std::string> resolved;
  std::vector<Loop> loops;
  std::vector<Statement> statements;
  std::vector<Assumption> assumptions;
  std::vector<Dependence> dependences;
  std::vector<Nest> nests;
  std::vector<std::pair<std::string, std::string>> concurrent;
  /// One for each two nested loops, if they were asked for.
  std::vector<IterationSpace> spaces;
};

struct SkippedLoop {
  std::string function, instance;
  Span loop;
  Note reason;
};

struct Report {
  std::string file;
  bool direct = false;
  std::vector<RegionReport> regions;
  std::vector<SkippedLoop> skipped;
};

struct ReportOptions {
  bool direct = false;
  /// Floating-point reductions may be reordered.
  bool reassociate = false;
  bool withSpaces = false;
};

/// `code` is from selectCode.
Report analyse(const SourceFile &file, const std::vector<Region> &code,
               const ReportOptions &options);

/// Such as "compute, line 12".
std::string titleOf(const RegionReport &region);
/// Such as "parallel with private t".
std::string verdictOn(const RegionReport::Loop &loop);
/// One sentence, without the loop's place.
std::string describe(const SkippedLoop &skipped);

std::string toJson(const Report &report);
/// With `signs`, directions are shown as +, 0 and -.
std::string toText(const Report &report, bool signs);
/// The statement dependence graph of each region, in Graphviz's language.
std::string toDot(const Report &report);
/// The same as a picture. Throws UsageError for a graph that is too large to lay out.
std::string toSvg(const Report &report);
/// Nothing for such a graph. An edge has a class such as "flow_S1_S2".
std::optional<std::string> toSvg(const RegionReport &region);

/// One page that needs no other file. The report is `withSpaces`.
std::string toHtml(const SourceFile &file, const Report &report, const CommandFrame &command);

} // namespace lw
