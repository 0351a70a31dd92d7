#include "analyzer/frontend/Preprocessing.h"

#include <clang/Lex/MacroArgs.h>
#include <clang/Lex/Preprocessor.h>
#include <llvm/Support/xxhash.h>

using namespace clang;

namespace lw {

class Preprocessing::Recorder : public PPCallbacks, public CommentHandler {
public:
  explicit Recorder(std::shared_ptr<Preprocessing> shared)
      : record(std::move(shared)), sources(record->preprocessor.getSourceManager()) {}

  void FileChanged(SourceLocation where, FileChangeReason reason, SrcMgr::CharacteristicKind kind,
                   FileID) override {
    if (FileID file = sources.getFileID(where);
        reason == EnterFile && kind == SrcMgr::C_User && sources.getFileEntryForID(file))
      record->files.push_back(file);
  }

  void InclusionDirective(SourceLocation, const Token &, StringRef, bool, CharSourceRange name,
                          OptionalFileEntryRef file, StringRef folder, StringRef, const Module *,
                          bool, SrcMgr::CharacteristicKind) override {
    if (file)
      record->inclusions.push_back({name.getBegin(), &file->getFileEntry(), folder.str()});
  }

  void PragmaDirective(SourceLocation where, PragmaIntroducerKind introducer) override {
    if (introducer != PIK_HashPragma)
      record->pragmas.emplace_back("", sources.getExpansionLoc(where));
  }

  bool HandleComment(Preprocessor &, SourceRange comment) override {
    const char *begin = sources.getCharacterData(comment.getBegin());
    StringRef text =
        StringRef(begin, sources.getCharacterData(comment.getEnd()) - begin).ltrim("/*!< \t");
    bool isOurs = text.consume_front("loopwright:");
    text = text.ltrim();
    if (isOurs && text.consume_front("off") &&
        (text.empty() || !isAsciiIdentifierContinue(text.front())))
      record->switchesOff.push_back(comment.getBegin());
    return false;
  }

  void MacroDefined(const Token &name, const MacroDirective *directive) override {
    if (record->isUsers(*directive->getMacroInfo()))
      record->macroNames.emplace(name.getIdentifierInfo()->getName());
  }

  void MacroExpands(const Token &name, const MacroDefinition &definition, SourceRange range,
                    const MacroArgs *arguments) override {
    SourceRange where = record->inFile(range);
    if (sources.isInSystemHeader(where.getBegin()) || !definition.getMacroInfo())
      return;
    if (name.getIdentifierInfo()->isStr("__LINE__"))
      record->lineUses.push_back(where.getEnd());
    Expansion expansion{name.getIdentifierInfo(), definition.getMacroInfo(), where};
    for (SourceLocation at = name.getLocation(); at.isMacroID();
         at = sources.getImmediateMacroCallerLoc(at))
      if (sources.isMacroBodyExpansion(at))
        expansion.within.emplace_back(record->preprocessor.getImmediateMacroName(at));
    if (arguments && record->isUsers(*expansion.macro))
      expansion.arguments = textOf(*arguments);
    record->expansions.emplace(where.getBegin(), std::move(expansion));
  }

  void SourceRangeSkipped(SourceRange range, SourceLocation) override {
    if (!sources.isInSystemHeader(range.getBegin()))
      record->skipped.push_back(range);
  }

  void If(SourceLocation where, SourceRange, ConditionValueKind value) override {
    open(where);
    test(where, "", value == CVK_True);
  }
  void Ifdef(SourceLocation where, const Token &, const MacroDefinition &macro) override {
    open(where);
    test(where, "defined ", bool(macro));
  }
  void Ifndef(SourceLocation where, const Token &name, const MacroDefinition &macro) override {
    Ifdef(where, name, macro);
  }
  void Elif(SourceLocation where, SourceRange, ConditionValueKind value, SourceLocation) override {
    if (value != CVK_NotEvaluated)
      test(where, "", value == CVK_True);
  }
  using PPCallbacks::Elifdef, PPCallbacks::Elifndef;
  void Elifdef(SourceLocation where, const Token &, const MacroDefinition &macro) override {
    test(where, "defined ", bool(macro));
  }
  void Elifndef(SourceLocation where, const Token &name, const MacroDefinition &macro) override {
    Elifdef(where, name, macro);
  }
  void Endif(SourceLocation where, SourceLocation) override {
    if (unclosed.empty())
      return;
    if (Conditional *last = unclosed.back())
      last->where.setEnd(where);
    unclosed.pop_back();
  }

private:
  std::string textOf(const MacroArgs &arguments) const {
    std::string text = "(";
    unsigned count = arguments.getNumMacroArguments() - arguments.isVarargsElidedUse();
    for (unsigned at = 0; at < count; ++at) {
      text += at > 0 ? "," : "";
      for (const Token *token = arguments.getUnexpArgument(at); token->isNot(tok::eof); ++token)
        text += " " + record->preprocessor.getSpelling(*token);
    }
    return text + ")";
  }

  void open(SourceLocation where) {
    unclosed.push_back(sources.isInSystemHeader(where)
                           ? nullptr
                           : &record->conditionals.emplace_back(Conditional{{where, where}}));
    if (unclosed.back())
      record->conditionalsByFile.emplace(sources.getFileID(where), unclosed.back());
  }

  /// `where` is the directive's word.
  void test(SourceLocation where, const std::string &prefix, bool holds) {
    if (unclosed.empty() || !unclosed.back())
      return;
    Preprocessor &preprocessor = record->preprocessor;
    auto [file, offset] = sources.getDecomposedLoc(where);
    StringRef buffer = sources.getBufferData(file);
    Lexer lexer(sources.getLocForStartOfFile(file), preprocessor.getLangOpts(), buffer.begin(),
                buffer.begin() + offset, buffer.end());
    Conditional::Test result{where};
    std::string text;
    Token token;
    lexer.LexFromRawLexer(token);
    for (lexer.LexFromRawLexer(token); !token.isAtStartOfLine() && token.isNot(tok::eof);
         lexer.LexFromRawLexer(token)) {
      std::string word = preprocessor.getSpelling(token);
      text += (!text.empty() && token.hasLeadingSpace() ? " " : "") + word;
      if (token.is(tok::raw_identifier))
        result.names.push_back(preprocessor.getIdentifierInfo(word));
      if (!prefix.empty())
        break;
    }
    result.outcome = holds            ? prefix + text
                     : prefix.empty() ? "!(" + text + ")"
                                      : "!" + prefix + text;
    unclosed.back()->tests.push_back(result);
  }

  std::shared_ptr<Preprocessing> record;
  const SourceManager &sources;
  /// Null for one in a system header.
  std::vector<Conditional *> unclosed;
};

std::shared_ptr<Preprocessing> Preprocessing::watch(Preprocessor &preprocessor) {
  auto record = std::make_shared<Preprocessing>(preprocessor);
  auto recorder = std::make_unique<Recorder>(record);
  preprocessor.addCommentHandler(recorder.get());
  preprocessor.addPPCallbacks(std::move(recorder));
  return record;
}

void Preprocessing::digestTokens() {
  preprocessor.setTokenWatcher([this](const Token &token) {
    StringRef text = token.isAnnotation()        ? ""
                     : token.is(tok::identifier) ? token.getIdentifierInfo()->getName()
                     : token.isLiteral() && token.getLiteralData()
                         ? StringRef(token.getLiteralData(), token.getLength())
                         : "";
    std::array<uint64_t, 3> state{digest, token.getKind(), llvm::xxh3_64bits(text)};
    digest = llvm::xxh3_64bits({reinterpret_cast<const uint8_t *>(state.data()), sizeof state});
  });
}

bool Preprocessing::isImported(SourceLocation where) const {
  const SourceManager &sources = preprocessor.getSourceManager();
  return firstImported && sources.isLocalSourceLocation(where) &&
         !sources.isBeforeInSLocAddrSpace(where, *firstImported);
}

/// A comment at the end of a line that starts with a loop speaks of that loop, and any other of
/// what follows it.
bool Preprocessing::isSwitchedOff(SourceLocation begin) const {
  const SourceManager &sources = preprocessor.getSourceManager();
  begin = sources.getExpansionLoc(begin);
  return llvm::any_of(switchesOff, [&](SourceLocation comment) {
    if (!sources.isWrittenInSameFile(comment, begin))
      return false;
    if (begin < comment)
      return sources.getSpellingLineNumber(begin) == sources.getSpellingLineNumber(comment);
    return llvm::none_of(tokensIn({comment, begin}), [](const RawToken &token) {
      return !token.inDirective && StringRef(";{}").contains(token.text);
    });
  });
}

bool Preprocessing::holdsSwitchOff(SourceRange range) const {
  return isSwitchedOff(range.getBegin()) || llvm::any_of(switchesOff, [&](SourceLocation comment) {
           return inFile(range).fullyContains(comment);
         });
}

std::optional<std::vector<std::string>> Preprocessing::repeatedTests() const {
  for (auto &[where, use] : expansions)
    if (StringRef name = use.name->getName();
        name.starts_with("__") &&
        (name.contains("GNU") || name.contains("clang") || name.contains("VERSION")))
      if (ArrayRef<RawToken> own = tokensIn({where, where.getLocWithOffset(1)});
          own.empty() || !own.front().inDirective)
        return std::nullopt;
  std::vector<std::string> outcomes;
  for (const Conditional &conditional : conditionals)
    for (const Conditional::Test &test : conditional.tests) {
      auto hasChanged = [&](const IdentifierInfo *name) {
        return preprocessor.getMacroInfo(name) != macroAt(name, test.where);
      };
      // A guard or a default, as in `#ifndef N`, tests one macro that the user's code then defines.
      if (llvm::none_of(test.names, hasChanged))
        outcomes.push_back(test.outcome);
      else if (llvm::count_if(test.names, [](auto *name) { return !name->isStr("defined"); }) > 1)
        return std::nullopt;
    }
  return outcomes;
}

SourceRange Preprocessing::inFile(SourceRange range) const {
  return preprocessor.getSourceManager().getExpansionRange(range).getAsRange();
}

std::vector<const Preprocessing::Expansion *> Preprocessing::expansionsIn(SourceRange range) const {
  range = inFile(range);
  std::vector<const Expansion *> found;
  if (range.isValid() &&
      preprocessor.getSourceManager().isWrittenInSameFile(range.getBegin(), range.getEnd()))
    for (auto at = expansions.lower_bound(range.getBegin());
         at != expansions.end() && at->first <= range.getEnd(); ++at)
      found.push_back(&at->second);
  return found;
}

bool Preprocessing::isIncludeGuard(const Conditional &conditional) const {
  FileID file = preprocessor.getSourceManager().getFileID(conditional.where.getBegin());
  const std::vector<RawToken> &tokens = annotations().tokensOf(file);
  const Conditional::Test &test = conditional.tests.front();
  const MacroInfo *guard =
      test.names.empty() ? nullptr : preprocessor.getMacroInfo(test.names.back());
  return file != preprocessor.getSourceManager().getMainFileID() && tokens.size() > 2 &&
         tokens[1].where == conditional.where.getBegin() &&
         tokens.back().where == conditional.where.getEnd() && conditional.tests.size() == 1 &&
         guard && (guard->tokens_empty() || definitionOf(*guard) == " 1") &&
         encloses(conditional, guard->getDefinitionLoc());
}

std::vector<const Preprocessing::Conditional *>
Preprocessing::conditionalsAt(SourceRange range) const {
  const SourceManager &sources = preprocessor.getSourceManager();
  std::vector<const Conditional *> found;
  for (range = inFile(range); range.isValid();
       range = sources.getIncludeLoc(sources.getFileID(range.getBegin())))
    for (auto [at, end] = conditionalsByFile.equal_range(sources.getFileID(range.getBegin()));
         at != end; ++at)
      if (SourceRange own = at->second->where; own.getBegin() <= range.getEnd() &&
                                               range.getBegin() <= own.getEnd() &&
                                               !isIncludeGuard(*at->second))
        found.push_back(at->second);
  return found;
}

bool Preprocessing::encloses(const Conditional &conditional, SourceLocation where) const {
  return conditional.where.fullyContains(preprocessor.getSourceManager().getExpansionLoc(where));
}

bool Preprocessing::holdsOnlyPragmas(const Conditional &conditional) const {
  return llvm::all_of(tokensIn(conditional.where),
                      [](const RawToken &token) { return token.inDirective; });
}

bool Preprocessing::balancesBrackets(const Conditional &conditional) const {
  int depth = 0, nested = 0;
  for (const RawToken &token : tokensIn(conditional.where)) {
    StringRef directive = token.inDirective && token.startsLine ? (&token)[1].text : "";
    nested += directive.starts_with("if") - (directive == "endif");
    if (!token.inDirective && token.text.size() == 1)
      depth += StringRef("({[").contains(token.text) - StringRef(")}]").contains(token.text);
    if (depth < 0 || (depth > 0 && nested == 0 && directive.starts_with("el")))
      return false;
  }
  return depth == 0;
}

std::vector<Preprocessing::Mention> Preprocessing::doubtfulNamesIn(SourceRange range) const {
  range = inFile(range);
  std::vector<std::pair<SourceRange, Mention::Place>> parts;
  for (SourceRange part : skipped)
    if (range.fullyContains(part))
      parts.emplace_back(part, Mention::Skipped);
  for (const Expansion *use : expansionsIn(range))
    if (use->macro->isFunctionLike() && use->within.empty())
      parts.emplace_back(use->where, use->name->getName() == "assert" ? Mention::InAssertion
                                                                      : Mention::InMacroArgument);
  for (const Annotation *pragma : annotations().within(range))
    if (mayStartThreads(*pragma))
      parts.emplace_back(pragma->where, Mention::InPragma);
  std::vector<Mention> found;
  for (auto [part, place] : parts) {
    bool listsPrivates = false;
    for (const RawToken &token : tokensIn(part)) {
      listsPrivates = token.text == "private" || (listsPrivates && token.text != ")");
      if (token.isName && !listsPrivates)
        found.push_back({token.inDirective ? Mention::InPragma : place, &token, token.where});
    }
  }
  for (const Expansion *use : expansionsIn(range))
    for (ArrayRef<RawToken> definition : skippedDefinitionsOf(use->name->getName()))
      for (const RawToken &token : definition)
        if (token.isName)
          found.push_back({Mention::Skipped, &token, use->where.getBegin()});
  return found;
}

ArrayRef<RawToken> Preprocessing::tokensIn(SourceRange range) const {
  ArrayRef tokens =
      annotations().tokensOf(preprocessor.getSourceManager().getFileID(range.getBegin()));
  auto from = [&](SourceLocation where) {
    return llvm::partition_point(tokens, [&](const RawToken &t) { return t.where < where; });
  };
  return {from(range.getBegin()), from(range.getEnd())};
}

const Preprocessing::SkippedCode &Preprocessing::skippedCode() const {
  if (skippedIndex)
    return *skippedIndex;
  SkippedCode &index = skippedIndex.emplace();
  for (SourceRange part : skipped) {
    ArrayRef<RawToken> tokens = tokensIn(part);
    for (size_t at = 1; at + 1 < tokens.size(); ++at) {
      const RawToken &before = tokens[at - 1], &token = tokens[at];
      bool followsType = (before.isName && before.text != "return" && before.text != "else") ||
                         before.text == "&" || before.text == ">";
      if (token.inDirective && before.text == "define")
        index.macros[token.text].push_back(
            tokens.drop_front(at + 1).take_until([](auto &next) { return next.startsLine; }));
      else if (before.text == "using" && token.text == "namespace" && tokens[at + 1].text != "std")
        index.declarations.emplace("", token.where);
      else if (!token.inDirective && !before.inDirective && followsType &&
               (tokens[at + 1].text == "(" || tokens[at + 1].text == "<"))
        index.declarations.emplace(token.text, token.where);
    }
  }
  return index;
}

ArrayRef<ArrayRef<RawToken>> Preprocessing::skippedDefinitionsOf(StringRef macro) const {
  auto found = skippedCode().macros.find(macro);
  if (found == skippedCode().macros.end())
    return {};
  return found->second;
}

std::vector<const Preprocessing::Conditional *>
Preprocessing::conditionalsHiding(StringRef name) const {
  std::vector<const Conditional *> found;
  for (StringRef key : {name, StringRef()})
    for (auto [at, end] = skippedCode().declarations.equal_range(key); at != end; ++at)
      llvm::append_range(found, conditionalsAt(at->second));
  return found;
}

const MacroInfo *Preprocessing::macroAt(const IdentifierInfo *name, SourceLocation where) const {
  if (isImported(where))
    return nullptr;
  return preprocessor
      .getMacroDefinitionAtLoc(name, preprocessor.getSourceManager().getExpansionLoc(where))
      .getMacroInfo();
}

bool Preprocessing::isUsers(const MacroInfo &macro) const {
  const SourceManager &sources = preprocessor.getSourceManager();
  SourceLocation where = macro.getDefinitionLoc();
  return where.isValid() && !sources.isInSystemHeader(where) &&
         !sources.isWrittenInBuiltinFile(where);
}

std::string Preprocessing::definitionOf(const MacroInfo &macro) const {
  std::string text;
  for (const IdentifierInfo *parameter : macro.params())
    text += (text.empty() ? "" : ", ") +
            (parameter->getName() == "__VA_ARGS__" ? "..." : parameter->getName().str());
  if (macro.isFunctionLike())
    text = "(" + text + (macro.isGNUVarargs() ? "...)" : ")");
  for (const Token &token : macro.tokens())
    text += (&token == macro.tokens_begin() || token.hasLeadingSpace() ? " " : "") +
            preprocessor.getSpelling(token);
  return text;
}

bool Preprocessing::pastes(const MacroInfo &macro, SourceLocation where) const {
  std::vector<const MacroInfo *> reached{&macro};
  for (size_t at = 0; at < reached.size(); ++at)
    for (const Token &token : reached[at]->tokens()) {
      if (token.is(tok::hashhash))
        return true;
      const IdentifierInfo *name = token.getIdentifierInfo();
      if (const MacroInfo *inner = name ? macroAt(name, where) : nullptr;
          inner && !llvm::is_contained(reached, inner))
        reached.push_back(inner);
    }
  return false;
}

bool Preprocessing::spells(StringRef word) const {
  return llvm::any_of(files, [&](FileID file) {
    return std::ranges::count(annotations().tokensOf(file), word, &RawToken::text) > 0;
  });
}

std::vector<SourceLocation> Preprocessing::placesThatMayUseLines() const {
  std::vector<SourceLocation> places = lineUses;
  if (!spells("__LINE__") && !spells("assert"))
    return places;
  for (SourceRange part : skipped)
    places.push_back(part.getBegin());
  for (auto &[where, use] : expansions)
    if (use.name->isStr("assert") || !skippedDefinitionsOf(use.name->getName()).empty())
      places.push_back(use.where.getEnd());
  return places;
}

const Annotations &Preprocessing::annotations() const {
  if (!scanned)
    scanned.emplace(preprocessor.getSourceManager(), preprocessor.getLangOpts(), files);
  return *scanned;
}

} // namespace lw
