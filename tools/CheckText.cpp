#include "tools/CheckReport.h"

#include <clang/Basic/SourceManager.h>
#include <clang/Frontend/TextDiagnostic.h>

using namespace clang;

namespace lw {

std::string withCarets(const tidy::ClangTidyError &diagnostic, const CheckedFile &file,
                       bool colour) {
  std::string result;
  llvm::raw_string_ostream out(result);
  out.enable_colors(colour);
  IntrusiveRefCntPtr<DiagnosticOptions> options = new DiagnosticOptions;
  options->ShowColors = colour;
  LangOptions language;
  auto show = [&](const tooling::DiagnosticMessage &message, DiagnosticsEngine::Level level,
                  const std::string &ending) {
    TextDiagnostic printer(out, language, options.get());
    llvm::SmallString<256> path(message.FilePath);
    llvm::sys::fs::make_absolute(diagnostic.BuildDirectory, path);
    bool isOwn = llvm::sys::fs::equivalent(path, file.path);
    auto other = llvm::MemoryBuffer::getFile(path);
    if (!isOwn && !other)
      return printer.emitDiagnostic({}, level, message.Message + ending, {}, {});
    SourceManagerForFile holder(isOwn ? file.path : message.FilePath,
                                isOwn ? file.text : (*other)->getBuffer());
    SourceManager &sources = holder.get();
    auto range = [&](unsigned offset, unsigned length) {
      SourceLocation begin = sources.getComposedLoc(sources.getMainFileID(), offset);
      return CharSourceRange::getCharRange(begin, begin.getLocWithOffset(int(length)));
    };
    std::vector<CharSourceRange> ranges;
    for (const tooling::FileByteRange &bytes : message.Ranges)
      if (bytes.FilePath == message.FilePath)
        ranges.push_back(range(bytes.FileOffset, bytes.Length));
    std::vector<FixItHint> hints;
    for (const tooling::Replacement &edit : fixOf(message))
      if (edit.getLength() == 0)
        hints.push_back(
            FixItHint::CreateReplacement(range(edit.getOffset(), 0), edit.getReplacementText()));
    printer.emitDiagnostic(FullSourceLoc(range(message.FileOffset, 0).getBegin(), sources), level,
                           message.Message + ending, ranges, hints);
  };
  bool isError = diagnostic.IsWarningAsError || diagnostic.DiagLevel == tooling::Diagnostic::Error;
  show(diagnostic.Message, isError ? DiagnosticsEngine::Error : DiagnosticsEngine::Warning,
       " [" + diagnostic.DiagnosticName +
           (diagnostic.IsWarningAsError ? ",-warnings-as-errors]" : "]"));
  for (const tooling::DiagnosticMessage &note : diagnostic.Notes)
    show(note, DiagnosticsEngine::Note, "");
  return result;
}

} // namespace lw
