// The user's text: edits to it, and the habits that new text follows.
#pragma once

#include "codegen/Printer.h"

namespace lw {

/// Replaces bytes [begin, end) of the file.
struct Edit {
  unsigned begin = 0, end = 0;
  std::string text;
  /// In a template, the constant test for the instantiation that the new text is right for.
  std::string onlyIf;
  /// The new text holds the old, behind a run-time test.
  bool isGuarded = false;
  /// Pieces of C that the new text needs, and a place at file scope in front of it.
  std::vector<Lines> support;
  unsigned supportOffset = 0;
  /// Of the loop that the new text is for, if it stands elsewhere.
  unsigned line = 0;
  /// The new text holds a callee from another translation unit.
  bool holdsOtherFile = false;
  /// In a probed build, the names of the sizes that it reports.
  std::vector<std::string> probedSizes;
};

/// Puts definitions at a function's `preambleOffset`.
Edit preambleEdit(const SourceFile &file, unsigned offset, const Lines &lines);
/// Throws a Refusal unless definitions can stand in front of the region's function.
void checkPreamble(const SourceFile &file, const Region &region);

/// Makes edits ready to apply. Those of one place for several instantiations become one that
/// chooses among them, and keeps the old text for all others. Text that holds the old is marked as
/// generated. Support is inserted, by edits that come first, where it is not in sight already.
std::vector<Edit> completeEdits(const SourceFile &file, const std::vector<Edit> &edits);

/// Ends each edit with a `#line` if it would shift a line whose number the program uses.
std::vector<Edit> keepingLineNumbers(const SourceFile &file, std::vector<Edit> edits);

/// The edits must not overlap. Insertions at one place keep their order.
std::string applyEdits(std::string_view text, std::vector<Edit> edits);

/// How the code at some place in the file is laid out.
struct Layout {
  std::string newline;
  /// Of the line that the place is on.
  std::string indent;
  /// One more level.
  std::string level;
};
Layout layoutAt(const SourceFile &file, Span where);

/// The span's lines, less the indent of its first.
Lines linesOf(const SourceFile &file, Span span);
/// Text to stand at the place: each line but the first gets its indent.
std::string placed(const Lines &lines, const Layout &layout);
/// Lines from a Printer, with the layout's levels in place of its own.
Lines relevelled(Lines lines, const Layout &layout);
/// `braced`, by one of the layout's levels.
Lines braced(const std::string &header, const Lines &lines, const Layout &layout);

/// The directives that a rewrite can put up with. Each test gets the offset of one's `#`.
struct Tolerated {
  /// From this offset on, the text in front of the region is its own pragma.
  std::optional<unsigned> first;
  std::function<bool(unsigned)> inside = [](unsigned) { return false; };
  /// For a pragma above code that holds the region, or with `isOwn` above the region itself.
  std::function<bool(unsigned, bool isOwn)> around = [](unsigned, bool) { return false; };
};
/// Throws a Refusal unless the region's text can be replaced safely: no macro writes its outline,
/// no directive lies in it, and no pragma speaks of it or of a loop around it.
void checkReplaceable(const SourceFile &file, const Region &region,
                      const Tolerated &tolerated = {});

/// Whether the directive whose `#` is at the offset is a pragma that the build surely ignores.
bool isIgnoredPragma(const SourceFile &file, unsigned offset);

/// The span's lines, after a `#line` if the program uses the number of one. In a known build, one
/// line that stands for them, so that they can be put back in their very columns.
Lines numberedLinesOf(const SourceFile &file, Span span);
/// The span that such a line stands for; nothing for any other line.
std::optional<Span> originalIn(std::string_view line);

/// A statement that fails to compile unless all the constant `conditions` are true. Nothing if
/// there are none.
Lines compileTimeCheck(const Function &function, const std::vector<std::string> &conditions);
/// "N == 100" for each of the constants.
std::vector<std::string> pinnedValues(const VariableSet &constants);

} // namespace lw
