#include "analyzer/frontend/Annotations.h"

#include <clang/Basic/CharInfo.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Lexer.h>

using namespace clang;

namespace lw {
namespace {

/// `starts` gets the position of each directive's `#`.
std::vector<RawToken> lex(const SourceManager &sources, const LangOptions &language, FileID file,
                          std::vector<size_t> &starts) {
  Lexer lexer(file, sources.getBufferOrFake(file), sources, language);
  std::vector<RawToken> tokens;
  bool inDirective = false;
  Token token;
  for (lexer.LexFromRawLexer(token); token.isNot(tok::eof); lexer.LexFromRawLexer(token)) {
    if (token.isAtStartOfLine()) {
      inDirective = token.is(tok::hash);
      if (inDirective)
        starts.push_back(tokens.size());
    }
    tokens.push_back({token.getLocation(),
                      {sources.getCharacterData(token.getLocation()), token.getLength()},
                      token.is(tok::raw_identifier),
                      inDirective,
                      token.isAtStartOfLine()});
  }
  return tokens;
}

std::string textOf(llvm::ArrayRef<RawToken> tokens) {
  std::string text;
  for (const RawToken &token : tokens)
    text.append(token.text).append(" ");
  return text;
}

bool isAttribute(llvm::ArrayRef<RawToken> tokens, size_t at) {
  static const std::set<StringRef> names = {"optimize", "target", "target_clones",
                                            "scalar_storage_order"};
  if (at == 0 || at + 2 >= tokens.size() || !names.contains(tokens[at].text.trim('_')))
    return false;
  StringRef before = tokens[at - 1].text;
  char first = tokens[at + 2].text.front();
  return (before == "(" || before == "," || before.ends_with(":")) && tokens[at + 1].text == "(" &&
         (first == '"' || isDigit(first) || first == '#' ||
          (at > 2 && tokens[at - 3].text.starts_with("__attribute")));
}

} // namespace

bool Annotation::hasWord(StringRef word) const {
  auto inName = [&](size_t at) { return at < text.size() && isAsciiIdentifierContinue(text[at]); };
  for (size_t at = text.find(word); at != std::string::npos; at = text.find(word, at + 1))
    if (!inName(at - 1) && !inName(at + word.size()))
      return true;
  return false;
}

Annotations::Annotations(const SourceManager &sources, const LangOptions &language,
                         const std::vector<FileID> &files)
    : sources(sources) {
  std::vector<Tokens> directives;
  for (FileID file : files) {
    std::vector<size_t> starts;
    Tokens own = tokens[file] = lex(sources, language, file, starts);
    starts.push_back(own.size());
    for (size_t at = 0; at + 1 < starts.size(); ++at)
      directives.push_back(
          own.slice(starts[at], starts[at + 1] - starts[at]).take_while([](auto &token) {
            return token.inDirective;
          }));
  }
  findMacros(directives);
  for (Tokens line : directives)
    if (line.size() > 2 && line[1].text == "pragma" && line[2].text != "message")
      add({line.front().where, line.back().where.getLocWithOffset(1)},
          "_Pragma " + textOf(line.drop_front(2)));
  for (auto &[file, own] : tokens)
    for (size_t at = 0; at < own.size(); ++at)
      if (auto annotation = own[at].inDirective ? std::nullopt : annotationAt(own, at))
        add({own[at].where, own[annotation->second].where}, annotation->first);
}

void Annotations::findMacros(const std::vector<Tokens> &directives) {
  std::set<const RawToken *> known;
  for (size_t before = SIZE_MAX; std::exchange(before, known.size()) != known.size();)
    for (Tokens line : directives)
      for (size_t at = 3; at < line.size() && line[1].text == "define"; ++at)
        if (auto annotation = annotationAt(line, at); annotation && known.insert(&line[at]).second)
          macroTexts[line[2].text] += annotation->first;
}

std::optional<std::pair<std::string, size_t>> Annotations::annotationAt(Tokens all,
                                                                        size_t at) const {
  if (!all[at].isName)
    return std::nullopt;
  auto macro = macroTexts.find(all[at].text);
  if (macro == macroTexts.end() && all[at].text != "_Pragma" && !isAttribute(all, at))
    return std::nullopt;
  size_t last = at;
  for (int depth = 0;
       last + 1 < all.size() && (depth > 0 || (last == at && all[at + 1].text == "("));) {
    ++last;
    depth += (all[last].text == "(") - (all[last].text == ")");
  }
  return std::pair(macro == macroTexts.end()
                       ? all[at].text.str() + " " + textOf(all.slice(at + 1, last - at))
                       : macro->second + textOf(all.slice(at + 1, last - at)),
                   last);
}

void Annotations::add(SourceRange where, const std::string &text) {
  static const std::vector<std::pair<Annotation::Topic, std::vector<StringRef>>> words = {
      {Annotation::Threads, {"omp", "acc"}},
      {Annotation::ByteOrder, {"scalar_storage_order", "__scalar_storage_order__"}},
      {Annotation::Flags,
       {"optimize", "__optimize__", "target", "__target__", "target_clones", "__target_clones__",
        "pop_options", "reset_options"}},
      {Annotation::FloatingPoint,
       {"FP_CONTRACT", "FENV_ACCESS", "FENV_ROUND", "fp", "fp_contract", "fenv_access",
        "float_control"}}};
  Annotation annotation{Annotation::Threads, StringRef(text).contains("_Pragma"), where, text};
  for (auto &[topic, own] : words)
    if (llvm::any_of(own, [&](StringRef word) { return annotation.hasWord(word); })) {
      annotation.topic = topic;
      return found.push_back(annotation);
    }
}

std::vector<const Annotation *> Annotations::within(SourceRange range) const {
  std::vector<const Annotation *> result;
  for (const Annotation &annotation : found)
    if (range.fullyContains(annotation.where.getBegin()))
      result.push_back(&annotation);
  return result;
}

SourceLocation Annotations::startOfDeclaration(SourceLocation where) const {
  const std::vector<RawToken> &own = tokensOf(sources.getFileID(where));
  auto at = llvm::partition_point(own, [&](const RawToken &token) { return token.where < where; });
  for (; at != own.begin() && (at[-1].inDirective || !StringRef(";{}").contains(at[-1].text)); --at)
    where = at[-1].where;
  return where;
}

bool Annotations::opensBlock(const Annotation &annotation) const {
  SourceLocation where = annotation.where.getBegin();
  const std::vector<RawToken> &own = tokensOf(sources.getFileID(where));
  auto at = llvm::partition_point(own, [&](const RawToken &token) { return token.where < where; });
  while (at != own.begin() && at[-1].inDirective)
    --at;
  return at - own.begin() >= 2 && at[-1].text == "{" && at[-2].text == ")";
}

bool Annotations::isThreadPrivate(StringRef variable) const {
  return llvm::any_of(found, [&](const Annotation &annotation) {
    return annotation.hasWord("threadprivate") && annotation.hasWord(variable);
  });
}

const std::vector<RawToken> &Annotations::tokensOf(FileID file) const {
  static const std::vector<RawToken> none;
  auto own = tokens.find(file);
  return own == tokens.end() ? none : own->second;
}

} // namespace lw
