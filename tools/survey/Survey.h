// `loopwright survey`: builds a program three ways, and measures its loops in real runs.
#pragma once

#include "tools/Batch.h"

namespace lw {

struct SurveyRequest {
  /// Lines for the shell.
  std::string build, run;
  /// Where the profile and the report go.
  std::string profile, output;
  enum Form { Text, Json, Html } form = Text;
};

/// Refused means that the optimised program's output differs.
ExitStatus runSurvey(const SurveyRequest &request);

} // namespace lw
