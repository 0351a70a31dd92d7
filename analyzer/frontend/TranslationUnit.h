// Fills in a SourceFile from a run of Clang, which may be ours or clang-tidy's.
#pragma once

#include "ir/LaneCode.h"
#include "ir/Tree.h"

#include <clang/Basic/SourceLocation.h>

namespace clang {
class ASTContext;
class Preprocessor;
} // namespace clang

namespace lw {

/// Call before parsing.
void watchPragmas(clang::Preprocessor &preprocessor, SourceFile &file);

/// The user's headers that were entered once and spell a loop.
std::vector<clang::FileID> headersWithLoops(const clang::ASTContext &context,
                                            const SourceFile &main);

/// A SourceFile for the header that is read as `main` will be. Neither has functions yet.
SourceFile headerOf(const clang::ASTContext &context, const SourceFile &main, clang::FileID id);

/// Adds the functions that the file `id` defines, unless there are errors. Of a header it takes
/// only those with loops.
void readFunctions(clang::ASTContext &context, clang::FileID id, SourceFile &file);

/// The main file's kernels, or in C and C++ its functions that switch masks.
lanes::Program readLanes(const clang::ASTContext &context, const lanes::MaskCalls &calls);

} // namespace lw
