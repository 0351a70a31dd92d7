#include "analyzer/frontend/TranslationUnit.h"
#include "analyzer/frontend/Instances.h"
#include "analyzer/frontend/Preprocessing.h"

#include <clang/AST/DeclCXX.h>
#include <clang/AST/DeclFriend.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/Lex/Pragma.h>
#include <clang/Lex/Preprocessor.h>

using namespace clang;

namespace lw {
namespace {

/// Records `#pragma scop` or `#pragma endscop`.
class RegionMarker : public PragmaHandler {
public:
  RegionMarker(StringRef name, SourceFile &file) : PragmaHandler(name), file(file) {}

  void HandlePragma(Preprocessor &preprocessor, PragmaIntroducer introducer, Token &) override {
    const SourceManager &sources = preprocessor.getSourceManager();
    SourceLocation where = sources.getExpansionLoc(introducer.Loc);
    if (!sources.isWrittenInMainFile(where))
      return;
    unsigned offset = sources.getFileOffset(where);
    if (getName() == "scop")
      file.markedRegions.push_back({offset, unsigned(file.text.size())});
    else if (!file.markedRegions.empty())
      file.markedRegions.back().end = offset;
  }

private:
  SourceFile &file;
};

class IvdepMarker : public PragmaHandler {
public:
  explicit IvdepMarker(SourceFile &file) : PragmaHandler("ivdep"), file(file) {}

  void HandlePragma(Preprocessor &preprocessor, PragmaIntroducer introducer, Token &) override {
    const SourceManager &sources = preprocessor.getSourceManager();
    SourceLocation where = sources.getExpansionLoc(introducer.Loc);
    if (unsigned offset = sources.getFileOffset(where); sources.isWrittenInMainFile(where))
      file.ivdeps.push_back({offset, offset + 1, sources.getSpellingLineNumber(where),
                             sources.getSpellingColumnNumber(where)});
  }

private:
  SourceFile &file;
};

class PragmaOperators : public PPCallbacks {
public:
  PragmaOperators(const SourceManager &sources, SourceFile &file) : sources(sources), file(file) {}

  void PragmaDirective(SourceLocation where, PragmaIntroducerKind introducer) override {
    where = sources.getExpansionLoc(where);
    if (introducer != PIK_HashPragma && sources.isWrittenInMainFile(where))
      file.pragmaOperators.push_back(sources.getFileOffset(where));
  }

private:
  const SourceManager &sources;
  SourceFile &file;
};

class FunctionCollector {
public:
  explicit FunctionCollector(SourceFile &file) : file(file) {}

  void read(ASTContext &context) {
    const LangOptions &language = context.getLangOpts();
    file.fastMath = context.getLangOpts().FastMath;
    file.c89 = !language.C99 && !language.CPlusPlus;
    file.hasIfConstexpr = language.CPlusPlus17;
    for (const auto &entry : context.Idents)
      file.identifiers.emplace(entry.getKey());
    const SourceManager &sources = context.getSourceManager();
    for (auto input = sources.fileinfo_begin(); input != sources.fileinfo_end(); ++input)
      file.inputs.emplace(sources.getFileManager().getCanonicalName(input->first));
    Lexer lexer(sources.getMainFileID(), sources.getBufferOrFake(sources.getMainFileID()), sources,
                context.getLangOpts());
    lexer.SetCommentRetentionState(true);
    for (Token token; !lexer.LexFromRawLexer(token);)
      if (token.is(tok::comment))
        comments[sources.getFileOffset(token.getLocation())] =
            sources.getFileOffset(token.getEndLoc());
      else if (token.is(tok::hash) && token.isAtStartOfLine())
        noteIfPragma(sources.getFileOffset(token.getLocation()));

    file.macros = file.preprocessing->macroNames;
    std::vector<SourceLocation> lineUses = file.preprocessing->placesThatMayUseLines();
    // In a default argument these give the line of each call, so any line of the file may matter.
    if (file.preprocessing->spells("__builtin_LINE") ||
        file.preprocessing->spells("source_location"))
      lineUses.push_back(sources.getLocForEndOfFile(sources.getMainFileID()));
    for (SourceLocation where : lineUses)
      if (sources.isWrittenInMainFile(where))
        file.lineUses[sources.getFileOffset(where)] = sources.getPresumedLineNumber(where);
    findGeneratedCode();
    // A macro that is empty here may be a pragma under other settings.
    for (const Annotation &annotation : file.preprocessing->annotations().all())
      if (SourceLocation where = annotation.where.getBegin();
          annotation.isPragma && sources.isWrittenInMainFile(where) &&
          file.text[sources.getFileOffset(where)] != '#')
        file.pragmaOperators.push_back(sources.getFileOffset(where));
    llvm::sort(file.pragmaOperators);
    for (Group &group : groupsIn(context)) {
      group.begin = beforeAttributes(group.begin);
      unsigned preamble =
          group.begin - (sources.getColumnNumber(sources.getMainFileID(), group.begin) - 1);
      // The line may start with a byte order mark, or with the end of something else.
      bool startsLine = file.text.find_first_not_of(" \t", preamble) == group.begin;
      for (Decl *declaration : group.declarations)
        collect(declaration, startsLine ? aboveComments(preamble) : group.begin);
    }
  }

private:
  /// Declarations at file scope whose texts overlap, as a variable's and its lambda's do.
  struct Group {
    unsigned begin, end;
    std::vector<Decl *> declarations;
  };

  static std::vector<Group> groupsIn(const ASTContext &context) {
    const SourceManager &sources = context.getSourceManager();
    std::vector<Group> groups;
    for (Decl *declaration : context.getTranslationUnitDecl()->decls()) {
      Group own{UINT_MAX, 0, {declaration}};
      auto cover = [&](SourceLocation where) {
        if (where = sources.getExpansionLoc(where);
            where.isValid() && sources.isWrittenInMainFile(where)) {
          own.begin = std::min(own.begin, sources.getFileOffset(where));
          own.end = std::max(own.end, sources.getFileOffset(where));
        }
      };
      cover(declaration->getBeginLoc());
      if (const FunctionDecl *function = declaration->getAsFunction())
        cover(function->getOuterLocStart());
      if (own.begin == UINT_MAX)
        continue;
      cover(declaration->getEndLoc());
      for (const Attr *attribute : declaration->attrs())
        if (!attribute->isInherited() && !attribute->isImplicit())
          cover(attribute->getLocation());
      for (; !groups.empty() && groups.back().end >= own.begin; groups.pop_back()) {
        own.begin = std::min(own.begin, groups.back().begin);
        own.end = std::max(own.end, groups.back().end);
        own.declarations.insert(own.declarations.begin(), groups.back().declarations.begin(),
                                groups.back().declarations.end());
      }
      groups.push_back(own);
    }
    return groups;
  }

  void findGeneratedCode() {
    std::vector<unsigned> open;
    for (auto [begin, end] : comments)
      if (file.textOf({begin, end}) == GeneratedBegin) {
        open.push_back(begin);
      } else if (file.textOf({begin, end}) == GeneratedEnd && !open.empty()) {
        file.generated.push_back({open.back(), end});
        open.pop_back();
      }
  }

  /// Clang leaves `[[...]]` out of the declaration that it stands in front of.
  unsigned beforeAttributes(unsigned offset) const {
    for (;;) {
      StringRef before = StringRef(file.text).take_front(offset);
      size_t opening = before.substr(before.find_last_of(";{}#") + 1).contains("[[")
                           ? before.rfind("[[")
                           : StringRef::npos;
      if (opening == StringRef::npos)
        return offset;
      auto comment = comments.upper_bound(opening);
      if ((comment != comments.begin() && opening < std::prev(comment)->second) ||
          before.substr(before.rfind('\n', opening) + 1).ltrim().starts_with("#"))
        return offset;
      offset = opening;
    }
  }

  /// A pragma such as `omp declare simd` must stay with the function below it, as a comment should.
  void noteIfPragma(unsigned hash) {
    StringRef rest = StringRef(file.text).substr(hash + 1).ltrim(" \t");
    if (rest.consume_front("pragma") &&
        (rest.ltrim().starts_with("omp declare") || rest.ltrim().starts_with("acc routine")))
      comments[hash] = unsigned(file.text.find('\n', hash));
  }

  /// The start of the comments that stand on lines of their own right above the line at `offset`.
  unsigned aboveComments(unsigned offset) const {
    auto above = comments.lower_bound(offset);
    while (above != comments.begin()) {
      auto [begin, end] = *--above;
      if (file.textOf({begin, end}) == GeneratedEnd)
        break;
      StringRef gap = StringRef(file.text).slice(end, offset);
      if (!gap.trim().empty() || gap.count('\n') != 1 ||
          (begin > 0 && file.text[begin - 1] != '\n'))
        break;
      offset = begin;
    }
    return offset;
  }

  void collect(Decl *declaration, unsigned preambleOffset) {
    if (auto *granted = dyn_cast<FriendDecl>(declaration))
      declaration = granted->getFriendDecl();
    if (auto *variable = dyn_cast_or_null<VarDecl>(declaration);
        variable && variable->isConstexpr())
      lastConstant = variable;
    if (auto *pattern = dyn_cast_or_null<TemplateDecl>(declaration))
      declaration = pattern->getTemplatedDecl();
    if (auto *definition = dyn_cast_or_null<FunctionDecl>(declaration)) {
      const SourceManager &sources = definition->getASTContext().getSourceManager();
      if (!definition->doesThisDeclarationHaveABody() || definition->isImplicit() ||
          definition->isDefaulted() || definition->isTemplateInstantiation() ||
          !sources.isWrittenInMainFile(sources.getExpansionLoc(definition->getEndLoc())))
        return;
      // The lambda that initialises a variable comes right after it.
      bool initialisesConstant = lastConstant && sources.isPointWithin(definition->getEndLoc(),
                                                                       lastConstant->getBeginLoc(),
                                                                       lastConstant->getEndLoc());
      readDefinition(*definition,
                     {.preambleOffset = preambleOffset,
                      .hasHostCalls = file.hasHostCalls,
                      .lenient = file.lenient,
                      .signature = file.hasSignatures ? std::optional(Signature()) : std::nullopt,
                      .isConstexpr = initialisesConstant,
                      .semantics = {.strictAliasing = file.strictAliasing}},
                     file);
    } else if (auto *scope = dyn_cast_or_null<DeclContext>(declaration)) {
      for (Decl *member : scope->decls())
        collect(member, preambleOffset);
    }
  }

  SourceFile &file;
  /// From the begin to the end of each comment of the main file.
  std::map<unsigned, unsigned> comments;
  const VarDecl *lastConstant = nullptr;
};

} // namespace

void watchPragmas(Preprocessor &preprocessor, SourceFile &file) {
  file.preprocessing = Preprocessing::watch(preprocessor);
  for (StringRef name : {"scop", "endscop"})
    preprocessor.AddPragmaHandler(new RegionMarker(name, file));
  for (StringRef vendor : {"", "GCC"})
    preprocessor.AddPragmaHandler(vendor, new IvdepMarker(file));
  preprocessor.addPPCallbacks(
      std::make_unique<PragmaOperators>(preprocessor.getSourceManager(), file));
}

void readFunctions(ASTContext &context, SourceFile &file) {
  if (!context.getDiagnostics().hasErrorOccurred())
    FunctionCollector(file).read(context);
}

} // namespace lw
