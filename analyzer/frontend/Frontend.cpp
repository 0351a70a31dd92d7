#include "analyzer/frontend/Frontend.h"
#include "analyzer/frontend/CompileFlags.h"
#include "analyzer/frontend/TranslationUnit.h"

#include <clang/AST/ASTConsumer.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <clang/Tooling/Tooling.h>

using namespace clang;

namespace lw {
namespace {

class Reader : public ASTConsumer {
public:
  explicit Reader(SourceFile &file) : file(file) {}
  void HandleTranslationUnit(ASTContext &context) override { readFunctions(context, file); }

private:
  SourceFile &file;
};

class ReadAction : public ASTFrontendAction, public tooling::FrontendActionFactory {
public:
  explicit ReadAction(SourceFile &file) : file(file) {}

  std::unique_ptr<FrontendAction> create() override { return std::make_unique<ReadAction>(file); }

  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &compiler, StringRef) override {
    compiler.setVerboseOutputStream(llvm::nulls());
    file.strictAliasing = !compiler.getCodeGenOpts().RelaxedAliasing;
    watchPragmas(compiler.getPreprocessor(), file);
    return std::make_unique<Reader>(file);
  }

private:
  SourceFile &file;
};

void keepFromRewrites(Function &function, const Unfollowed &unfollowed) {
  if (!unfollowed.inAllCode.empty())
    function.noRewrite = unfollowed.inAllCode;
  if (unfollowed.inFloatingPoint.empty())
    return;
  for (Node &node : function.nodes)
    for (const ExprPtr &root : {node.expr, node.start})
      if (root)
        walk(root, [&](const ExprPtr &part) {
          if (part->type.isReal())
            node.fragile = unfollowed.inFloatingPoint;
        });
}

} // namespace

std::unique_ptr<SourceFile> parse(const ParseRequest &request, std::string &messages) {
  auto file = std::make_unique<SourceFile>();
  file->path = request.path;
  file->hasHostCalls = request.hasHostCalls;
  file->lenient = file->hasSignatures = request.forDriver;
  file->text = textOf(request);
  ClangCommand database = commandFor(request, messages);
  const std::string &absolutePath = database.absolutePath;
  tooling::ClangTool tool(database, {absolutePath}, std::make_shared<PCHContainerOperations>(),
                          loggedDisk(request.inputs));
  llvm::raw_string_ostream stream(messages);
  TextDiagnosticPrinter printer(stream, new DiagnosticOptions());
  tool.setDiagnosticConsumer(&printer);
  tool.mapVirtualFile(absolutePath, file->text);
  tool.setPrintErrorMessage(false);

  ReadAction action(*file);
  if (tool.run(static_cast<tooling::FrontendActionFactory *>(&action)) != 0)
    throw UsageError("'" + request.path + "' does not compile; compiler flags go after '--'");
  for (Function &function : file->functions)
    keepFromRewrites(function, database.unfollowed);
  return file;
}

} // namespace lw
