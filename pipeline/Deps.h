// What `deps` finds, as plain values that every output format shares.
#pragma once

#include "analyzer/Vectors.h"
#include "pipeline/Stages.h"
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
    std::vector<std::string> privates, firstPrivates;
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
  /// From an outermost loop to an innermost one.
  struct Chain {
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
  std::vector<Chain> chains;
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
  /// Left to the caller.
  std::vector<Report> headers;
};

struct ReportOptions {
  bool direct = false;
  /// Floating-point reductions may be reordered.
  bool reassociate = false;
  bool withSpaces = false;
};

/// `code` is from selectCode.
Report analyse(const SourceFile &file, const std::vector<Region> &code,
               const ReportOptions &options, const StageLog &log = {});

} // namespace lw
