// Fills in a SourceFile from a run of Clang, which may be ours or clang-tidy's.
#pragma once

#include "ir/LaneCode.h"
#include "ir/Tree.h"

namespace clang {
class ASTContext;
class Preprocessor;
} // namespace clang

namespace lw {

/// Call before parsing, with the file's text set. The file must outlive the parse.
void watchPragmas(clang::Preprocessor &preprocessor, SourceFile &file);

/// Adds the functions that the main file defines, unless it has errors.
void readFunctions(clang::ASTContext &context, SourceFile &file);

/// The main file's kernels, or in C and C++ its functions that switch masks.
lanes::Program readLanes(const clang::ASTContext &context, const lanes::MaskCalls &calls);

} // namespace lw
