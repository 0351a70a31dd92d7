// Pragmas and attributes that change what code means. Clang drops those that only GCC knows, those
// whose flag is off, and those under `#ifndef __clang__`, so they are found in the raw text.
#pragma once

#include <clang/Basic/SourceLocation.h>

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace clang {
class LangOptions;
} // namespace clang

namespace lw {

struct RawToken {
  clang::SourceLocation where;
  llvm::StringRef text;
  bool isName = false, inDirective = false, startsLine = false;
};

struct Annotation {
  enum Topic {
    /// OpenMP and OpenACC.
    Threads,
    /// FP_CONTRACT, FENV_ACCESS and their kin.
    FloatingPoint,
    /// `optimize` and `target`, which stand for compiler flags.
    Flags,
    ByteOrder
  } topic;
  bool isPragma;
  clang::SourceRange where;
  /// Its tokens. Where a macro writes it, those from all definitions of the macro, skipped or not.
  std::string text;

  bool hasWord(llvm::StringRef word) const;
};

class Annotations {
public:
  Annotations(const clang::SourceManager &sources, const clang::LangOptions &language,
              const std::vector<clang::FileID> &files);

  const std::vector<Annotation> &all() const { return found; }
  /// The range must lie in one file.
  std::vector<const Annotation *> within(clang::SourceRange range) const;
  /// Where the declaration at `where` starts in the raw text: at the first token after the last
  /// `;`, `{` or `}`. That takes in the attributes in front of it, which Clang may have dropped.
  clang::SourceLocation startOfDeclaration(clang::SourceLocation where) const;
  /// Whether it follows a function's or a statement's `{`, and so ends with that block.
  bool opensBlock(const Annotation &annotation) const;
  bool isThreadPrivate(llvm::StringRef variable) const;
  /// Whether some definition of the macro holds a pragma or an attribute of note.
  bool annotates(llvm::StringRef macro) const { return macroTexts.contains(macro); }
  /// The file's tokens, also those that the preprocessor skipped. Empty for a system header.
  const std::vector<RawToken> &tokensOf(clang::FileID file) const;

private:
  using Tokens = llvm::ArrayRef<RawToken>;
  void findMacros(const std::vector<Tokens> &directives);
  /// If an annotation starts at `tokens[at]`, its text and its last token.
  std::optional<std::pair<std::string, size_t>> annotationAt(Tokens tokens, size_t at) const;
  void add(clang::SourceRange where, const std::string &text);

  const clang::SourceManager &sources;
  std::map<clang::FileID, std::vector<RawToken>> tokens;
  std::map<llvm::StringRef, std::string> macroTexts;
  std::vector<Annotation> found;
};

} // namespace lw
