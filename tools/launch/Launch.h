// `loopwright launch`: runs a compiler on rewritten copies of its sources.
#pragma once

#include "analyzer/Regions.h"
#include "pipeline/Rewrite.h"
#include "tools/launch/CompilerCommand.h"
#include "tools/survey/SurveyStep.h"

namespace lw {

struct LaunchRequest {
  /// As the user gave them, and the command after them.
  Words options, command;
  RewriteRequest rewrite;
  /// Otherwise that of the command's target replaces the request's.
  bool hasVectorWidth = false;
  Selection selection;
  std::set<Stage> stages;
  /// If there are any, other sources are compiled as they are.
  Words only;
  /// As for findProfile.
  std::string profile;
  std::string database;
  bool showsRemarks = false;
  SurveyLink survey;
};

/// Gives the compiler's exit status, or never returns because the compiler has taken over.
int runLaunch(LaunchRequest request);

} // namespace lw
