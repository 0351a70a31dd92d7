// Where Clang's nodes stand in the file that is being read, and how the user spelled them.
#pragma once

#include "ir/Finding.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Expr.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Lexer.h>

namespace lw {

class Spelling {
public:
  explicit Spelling(const clang::ASTContext &context)
      : Spelling(context, context.getSourceManager().getMainFileID()) {}
  Spelling(const clang::ASTContext &context, clang::FileID file)
      : file(file), context(context), sources(context.getSourceManager()) {}

  const clang::FileID file;

  bool holds(clang::SourceLocation where) const { return sources.getFileID(where) == file; }

  /// The text of exactly `range`. Nothing if it has none in the file, as when it is only a
  /// part of a macro's expansion.
  std::optional<Span> exactSpan(clang::SourceRange range) const {
    return spanOfCharacters(clang::Lexer::makeFileCharRange(
        clang::CharSourceRange::getTokenRange(range), sources, context.getLangOpts()));
  }

  /// The text of `range` with the whole of every macro use that it touches. Code from another file
  /// has no text, and stands at the `#include`.
  Span expansionSpan(clang::SourceRange range) const {
    return spanOfCharacters(clang::Lexer::getAsCharRange(sources.getExpansionRange(range), sources,
                                                         context.getLangOpts()))
        .value_or(inclusionOf(range.getBegin()));
  }

  Span spanOf(clang::SourceRange range) const {
    return exactSpan(range).value_or(expansionSpan(range));
  }

  /// The offset after the semicolon that follows `token` in the file.
  std::optional<unsigned> afterSemicolon(clang::SourceLocation token) const {
    auto next = clang::Lexer::findNextToken(sources.getExpansionRange(token).getEnd(), sources,
                                            context.getLangOpts());
    if (!next || !next->is(clang::tok::semi) || !holds(next->getLocation()))
      return std::nullopt;
    return sources.getFileOffset(next->getEndLoc());
  }

  std::string textOf(const clang::Expr &expr) const {
    if (auto span = exactSpan(expr.getSourceRange()))
      return sources.getBufferData(file).slice(span->begin, span->end).str();
    std::string text;
    llvm::raw_string_ostream out(text);
    expr.printPretty(out, nullptr, context.getPrintingPolicy());
    return text;
  }

  /// The outermost object-like macro whose whole expansion is `expr`, or nothing.
  std::string macroFor(const clang::Expr &expr) const {
    clang::SourceLocation begin = expr.getBeginLoc(), end = expr.getEndLoc();
    std::string name = enclosingMacro(begin, end);
    // The macro may be written in an argument of another.
    while (name.empty() && sources.isMacroArgExpansion(begin) && sources.isMacroArgExpansion(end)) {
      begin = sources.getImmediateSpellingLoc(begin);
      end = sources.getImmediateSpellingLoc(end);
      name = enclosingMacro(begin, end);
    }
    return name;
  }

  /// The object-like macro that the token comes from, if it starts one.
  std::string macroAt(clang::SourceLocation token) const {
    if (!token.isMacroID() || !clang::Lexer::isAtStartOfMacroExpansion(token, sources, options()))
      return "";
    clang::CharSourceRange use = sources.getExpansionRange(token);
    return use.getBegin() == use.getEnd()
               ? clang::Lexer::getSourceText(use, sources, options()).str()
               : "";
  }

  std::string outermostMacro(clang::SourceLocation token) const {
    llvm::SmallString<32> buffer;
    return clang::Lexer::getSpelling(sources.getExpansionLoc(token), buffer, sources, options())
        .str();
  }

  /// A name that finds the declaration from any scope.
  std::string qualifiedName(const clang::NamedDecl &declaration) const {
    clang::PrintingPolicy policy = context.getPrintingPolicy();
    policy.SuppressUnwrittenScope = true;
    std::string text = options().CPlusPlus ? "::" : "";
    llvm::raw_string_ostream out(text);
    declaration.getNameForDiagnostic(out, policy, options().CPlusPlus);
    return text;
  }

private:
  std::string enclosingMacro(clang::SourceLocation begin, clang::SourceLocation end) const {
    std::string name;
    while (begin.isMacroID() && end.isMacroID()) {
      unsigned length =
          clang::Lexer::MeasureTokenLength(sources.getSpellingLoc(end), sources, options());
      clang::SourceLocation use, useEnd;
      if (!sources.isAtStartOfImmediateMacroExpansion(begin, &use) ||
          !sources.isAtEndOfImmediateMacroExpansion(end.getLocWithOffset(int(length)), &useEnd))
        break;
      llvm::SmallString<32> buffer;
      if (use == useEnd && sources.isMacroBodyExpansion(begin))
        name = clang::Lexer::getSpelling(sources.getSpellingLoc(use), buffer, sources, options());
      begin = use;
      end = useEnd;
    }
    return name;
  }

  Span inclusionOf(clang::SourceLocation where) const {
    where = sources.getExpansionLoc(where);
    if (holds(where))
      return {};
    while (where.isValid() && !holds(where))
      where = sources.getExpansionLoc(sources.getIncludeLoc(sources.getFileID(where)));
    return spanOfCharacters(clang::CharSourceRange::getCharRange(where, where)).value_or(Span{});
  }

  const clang::LangOptions &options() const { return context.getLangOpts(); }

  std::optional<Span> spanOfCharacters(clang::CharSourceRange range) const {
    if (range.isInvalid() || !holds(range.getBegin()) || !holds(range.getEnd()))
      return std::nullopt;
    return Span{sources.getFileOffset(range.getBegin()), sources.getFileOffset(range.getEnd()),
                sources.getSpellingLineNumber(range.getBegin()),
                sources.getSpellingColumnNumber(range.getBegin())};
  }

  const clang::ASTContext &context;
  const clang::SourceManager &sources;
};

} // namespace lw
