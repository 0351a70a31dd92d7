// Keeps a rewrite to the macros, `#if`s and typedefs that it was proved for.
#pragma once

#include "codegen/Printer.h"

namespace lw {

/// Throws a Refusal if a flag, pragma or attribute keeps this kind of rewrite from the region.
void checkSettings(const Model &model, bool outlines);

struct DefinitionTest {
  /// Directives, after a comment.
  Lines preparation;
  /// A constant that is true while the definitions are as they were read; null if none matters.
  ExprPtr holds;
  /// The preparation goes in front of the function, where regions can share it.
  bool isShared = false;
};
DefinitionTest testDefinitions(const Model &model, bool outlines, bool canShare = false);

/// Constant conditions on the types of typedefs and named constants, for outlined code.
std::vector<std::string> pinnedTypes(const Model &model);
/// Constant conditions under which `value`, a piece of C, has the size and kind of `type`.
std::string isOfType(const Function &function, const std::string &value, Type type);

/// What `testDefinitions` needs at file scope, for callees from other files. As in an Edit.
std::vector<Lines> linkTests(const Region &region);
/// What the end of a callee's file needs for those tests to pass.
Lines markDefinitions(const SourceFile &file);

} // namespace lw
