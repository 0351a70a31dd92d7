// The warnings of `check` for people and for programs.
#pragma once

#include <clang-tidy/ClangTidyDiagnosticConsumer.h>

namespace lw {

struct CheckedFile {
  /// As the user named it.
  std::string path;
  /// As it was before any fix.
  std::string text;
  /// Of Loopwright's checks, and so all in this file.
  std::vector<clang::tidy::ClangTidyError> warnings;
  /// Those of its headers that have warnings.
  std::vector<CheckedFile> headers;
  bool hasColour = false;
};

/// A fix of ours changes one file.
inline clang::tooling::Replacements fixOf(const clang::tooling::DiagnosticMessage &message) {
  return message.Fix.empty() ? clang::tooling::Replacements() : message.Fix.begin()->second;
}

/// As clang-tidy prints it, with the source line and carets. Compile errors may lie in other files.
std::string withCarets(const clang::tidy::ClangTidyError &diagnostic, const CheckedFile &file,
                       bool colour);

/// SARIF 2.1.0, with one run for all the files.
std::string toSarif(const std::vector<CheckedFile> &files, bool succeeded);

} // namespace lw
