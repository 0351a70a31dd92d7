#include "pipeline/Diagnostics.h"

namespace lw {

std::string format(const SourceFile &file, const std::string &severity, const Finding &finding) {
  auto place = [&](Span where) {
    return where.line
               ? file.path + ":" + std::to_string(where.line) + ":" + std::to_string(where.column)
               : file.path;
  };
  std::string text = place(finding.where) + ": " + severity + ": " + finding.message +
                     " [loopwright-" + finding.tag + "]\n";
  for (const Note &note : finding.notes)
    text += place(note.where) + ": note: " + note.message + "\n";
  return text;
}

} // namespace lw
