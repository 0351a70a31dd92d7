#include "analyzer/frontend/Frontend.h"
#include "analyzer/frontend/CompileFlags.h"
#include "analyzer/frontend/Instances.h"

#include <clang/AST/ASTConsumer.h>
#include <clang/AST/DeclCXX.h>
#include <clang/AST/DeclTemplate.h>

#include <clang/AST/DeclFriend.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <clang/Lex/Pragma.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Tooling/CompilationDatabase.h>
#include <clang/Tooling/Tooling.h>

#include <llvm/Support/MemoryBuffer.h>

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

class FunctionCollector : public ASTConsumer {
public:
  explicit FunctionCollector(SourceFile &file) : file(file) {}

  void HandleTranslationUnit(ASTContext &context) override {
    if (context.getDiagnostics().hasErrorOccurred())
      return;
    const LangOptions &language = context.getLangOpts();
    file.c89 = !language.C99 && !language.CPlusPlus;
    file.hasIfConstexpr = language.CPlusPlus17;
    for (const auto &entry : context.Idents)
      file.identifiers.emplace(entry.getKey());
    const SourceManager &sources = context.getSourceManager();
    Lexer lexer(sources.getMainFileID(), sources.getBufferOrFake(sources.getMainFileID()), sources,
                context.getLangOpts());
    lexer.SetCommentRetentionState(true);
    for (Token token; !lexer.LexFromRawLexer(token);)
      if (token.is(tok::comment))
        comments[sources.getFileOffset(token.getLocation())] =
            sources.getFileOffset(token.getEndLoc());
      else if (token.is(tok::hash) && token.isAtStartOfLine())
        noteIfPragma(sources.getFileOffset(token.getLocation()));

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
        if (!attribute->isInherited())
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
                      .isConstexpr = initialisesConstant},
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

class ReadAction : public ASTFrontendAction, public tooling::FrontendActionFactory {
public:
  explicit ReadAction(SourceFile &file) : file(file) {}

  std::unique_ptr<FrontendAction> create() override { return std::make_unique<ReadAction>(file); }

  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &compiler, StringRef) override {
    compiler.setVerboseOutputStream(llvm::nulls());
    for (StringRef name : {"scop", "endscop"})
      compiler.getPreprocessor().AddPragmaHandler(new RegionMarker(name, file));
    compiler.getPreprocessor().addPPCallbacks(
        std::make_unique<PragmaOperators>(compiler.getSourceManager(), file));
    return std::make_unique<FunctionCollector>(file);
  }

private:
  SourceFile &file;
};

class SingleCommand : public tooling::CompilationDatabase {
public:
  explicit SingleCommand(tooling::CompileCommand command) : command(std::move(command)) {}
  std::vector<tooling::CompileCommand> getCompileCommands(StringRef) const override {
    return {command};
  }

private:
  tooling::CompileCommand command;
};

} // namespace

std::unique_ptr<SourceFile> parse(const ParseRequest &request, std::string &messages) {
  auto file = std::make_unique<SourceFile>();
  file->path = request.path;
  file->hasHostCalls = request.hasHostCalls;
  if (request.text) {
    file->text = *request.text;
  } else {
    auto contents = llvm::MemoryBuffer::getFile(request.path);
    if (!contents)
      throw UsageError("cannot read '" + request.path + "': " + contents.getError().message());
    file->text = (*contents)->getBuffer().str();
  }

  std::string absolutePath = tooling::getAbsolutePath(request.path);
  SingleCommand database(commandFor(request, absolutePath, messages));
  // The default file system would change the working directory of the whole process.
  tooling::ClangTool tool(database, {absolutePath}, std::make_shared<PCHContainerOperations>(),
                          llvm::vfs::createPhysicalFileSystem());
  llvm::raw_string_ostream stream(messages);
  TextDiagnosticPrinter printer(stream, new DiagnosticOptions());
  tool.setDiagnosticConsumer(&printer);
  tool.mapVirtualFile(absolutePath, file->text);
  tool.setPrintErrorMessage(false);

  // Clang looks for its own headers beside the running binary unless told otherwise. Warnings are
  // the business of the user's compiler.
  tool.appendArgumentsAdjuster(tooling::getInsertArgumentAdjuster(
      {"-resource-dir=" LOOPWRIGHT_RESOURCE_DIR, "-w"}, tooling::ArgumentInsertPosition::END));
  ReadAction action(*file);
  if (tool.run(static_cast<tooling::FrontendActionFactory *>(&action)) != 0)
    throw UsageError("'" + request.path + "' does not compile; compiler flags go after '--'");
  return file;
}

} // namespace lw
