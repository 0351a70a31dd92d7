#include "analyzer/frontend/Frontend.h"
#include "analyzer/frontend/CompileFlags.h"
#include "analyzer/frontend/Instances.h"

#include <clang/AST/ASTConsumer.h>
#include <clang/AST/DeclCXX.h>
#include <clang/AST/DeclTemplate.h>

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
    for (Decl *declaration : context.getTranslationUnitDecl()->decls()) {
      SourceLocation begin = sources.getExpansionLoc(declaration->getBeginLoc());
      if (!sources.isWrittenInMainFile(begin))
        continue;
      for (const Attr *attribute : declaration->attrs()) {
        SourceLocation at = sources.getExpansionLoc(attribute->getLocation());
        if (!attribute->isInherited() && sources.isWrittenInMainFile(at) && at < begin)
          begin = at;
      }
      unsigned offset = sources.getFileOffset(begin);
      unsigned preamble = offset - (sources.getColumnNumber(sources.getMainFileID(), offset) - 1);
      // The line may start with a byte order mark, or with the end of something else.
      bool startsLine = file.text.find_first_not_of(" \t", preamble) == offset;
      collect(declaration, startsLine ? aboveComments(preamble) : offset);
    }
  }

private:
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
    if (auto *pattern = dyn_cast<TemplateDecl>(declaration))
      declaration = pattern->getTemplatedDecl();
    if (auto *definition = dyn_cast_or_null<FunctionDecl>(declaration)) {
      const SourceManager &sources = definition->getASTContext().getSourceManager();
      if (!definition->doesThisDeclarationHaveABody() || definition->isImplicit() ||
          definition->isDefaulted() || definition->isTemplateInstantiation() ||
          !sources.isWrittenInMainFile(sources.getExpansionLoc(definition->getEndLoc())))
        return;
      readDefinition(*definition, preambleOffset, file);
    } else if (auto *scope = dyn_cast_or_null<DeclContext>(declaration)) {
      for (Decl *member : scope->decls())
        collect(member, preambleOffset);
    }
  }

  SourceFile &file;
  /// From the begin to the end of each comment of the main file.
  std::map<unsigned, unsigned> comments;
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
