// Writes new loops around the user's own text.
#pragma once

#include "codegen/rewrite/UnitVariables.h"

namespace lw {

struct NestText {
  /// Without the indent of the nest's first line.
  Lines lines;
  /// Whether they are one statement that no `else` after it could attach to.
  bool oneStatement = false;
};

/// `loops` come from useSourceCounters. Where they nest as the old ones did, only the headers are
/// replaced; otherwise the user's statements and comments are pasted under them.
NestText writeNest(const SourceFile &file, const Model &model, const Constraints &constraints,
                   const LegalPlan &legal, const UnitVariables &variables, const Codes &loops,
                   Printer &printer);

} // namespace lw
