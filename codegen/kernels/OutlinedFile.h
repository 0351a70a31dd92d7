// The edits that move regions into functions of their own.
#pragma once

#include "codegen/SourceText.h"

namespace lw {

/// One region's new text.
struct Outlined {
  /// Pieces of codegen/support/, which several regions may share.
  std::vector<Lines> support;
  /// They go in front of the region's function.
  Lines definitions;
  /// It takes the place of the region.
  Edit call;

  /// Of the definitions and the call.
  size_t bytes() const;
};

/// Gathers the edits for the outlined regions of one file.
class OutlinedFile {
public:
  explicit OutlinedFile(const SourceFile &file);

  /// For the region's function. No identifier of the user's starts with it, so suffixes are safe.
  /// Throws a Refusal if the region overlaps another that is outlined.
  std::string nameFor(const Region &region);
  void add(const Region &region, Outlined outlined);

  std::vector<Edit> edits;

private:
  const SourceFile &file;
  Names names;
};

} // namespace lw
