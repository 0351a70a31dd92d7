// An `omp parallel for` in front of a nest. It is read from the text, since a build may have OpenMP
// on or off whatever flags Loopwright was given.
//
// Where the loop is free of races, its threads give what one thread would, and so does a rewrite.
// What is left of the pragma is that its private variables keep their values from before the loop.
#pragma once

#include "codegen/Printer.h"

namespace lw {

struct LoopPragma {
  Span where;
  /// Of its first line, or of the #if around it.
  unsigned begin = 0;
  /// That #if, unless it only asks for OpenMP itself.
  std::string condition;
  VariableSet privates;
  /// What each `reduction` clause lists, and its operator.
  std::map<std::string, std::string> reductions;

  /// Declarations that hide the private variables from the rest of a block, wherever it is on.
  Lines hidePrivates() const;
};

/// Nothing unless the region is one loop with such a pragma, and no other, right above it. Throws a
/// Refusal at a clause that a rewrite could not keep.
std::optional<LoopPragma> pragmaOf(const SourceFile &file, const Region &region);

} // namespace lw
