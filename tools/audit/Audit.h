// `loopwright audit`: judges LLVM's dependence analysis on files or on generated nests.
#pragma once

#include "analyzer/Regions.h"
#include "tools/Batch.h"
#include "tools/audit/LlvmAnswers.h"
#include "tools/difftest/Generator.h"

namespace lw {

struct AuditRequest {
  audit::LlvmTools tools;
  /// How to compile each of `files`. Its `path` is ignored, and its `inputs` must be set.
  ParseRequest compilation;
  Selection selection;
  /// Without any, the nests of `series` are generated.
  std::vector<std::string> files;
  nests::Series series;
  unsigned jobs = 0;
  /// Where generated nests with an unsound answer go; empty for nowhere.
  std::string directory;
  bool asJson = false;
  std::string output = "-";
};

ExitStatus runAudit(const AuditRequest &request);

/// The Clang that goes with an `opt`: clang-19 for opt-19, and bin/clang for bin/opt.
std::string clangBeside(const std::string &opt);

} // namespace lw
