#include "codegen/SourceText.h"
#include "codegen/Support.h"

#include <algorithm>
#include <regex>

namespace lw {
namespace {

constexpr const char *Blank = " \t";

size_t lineStart(std::string_view text, size_t offset) {
  return offset == 0 ? 0 : text.rfind('\n', offset - 1) + 1;
}

std::string indentAt(std::string_view text, size_t offset) {
  size_t start = lineStart(text, offset);
  return std::string(
      text.substr(start, std::min(text.find_first_not_of(Blank, start), offset) - start));
}

std::string_view trimmedLine(std::string_view text, size_t start) {
  size_t end = std::min(text.find_first_of("\r\n", start), text.size());
  size_t first = std::min(text.find_first_not_of(Blank, start), end);
  return text.substr(first, end - first);
}

Span spanOfLine(const SourceFile &file, size_t start) {
  auto at = unsigned(start + indentAt(file.text, file.text.find_first_not_of(Blank, start)).size());
  return {at, at + 1, file.lineAt(at), at - unsigned(start) + 1};
}

/// Clang drops the pragmas that it does not know, or whose flag is off, so they are found as text.
void checkNoPragmaBefore(const SourceFile &file, const Node &loop,
                         const std::function<bool(unsigned)> &isTolerated) {
  static const std::regex onLoop(R"(#\s*pragma\s+(?!scop|endscop|STDC|\w+ diagnostic))"),
      onBlock(R"(#\s*pragma\s+(omp|acc)\s+(?!barrier|flush|taskwait|threadprivate))");
  const std::regex &pragma = loop.isLoop ? onLoop : onBlock;
  std::string_view text = file.text;
  auto after = std::ranges::lower_bound(file.pragmaOperators, loop.span.begin);
  if (after != file.pragmaOperators.begin() &&
      text.find_first_of(";{}", after[-1]) >= loop.span.begin)
    throw unknown(spanOfLine(file, lineStart(text, after[-1])),
                  "this pragma speaks of the loop as it is now");
  size_t start = lineStart(text, loop.span.begin);
  if (start + indentAt(text, loop.span.begin).size() != loop.span.begin)
    return;
  while (start > 0) {
    start = lineStart(text, start - 1);
    std::string_view line = trimmedLine(text, start);
    if (line.starts_with('#') && std::regex_search(std::string(line.substr(0, 200)), pragma) &&
        !isIgnoredPragma(file, spanOfLine(file, start).begin) &&
        !isTolerated(spanOfLine(file, start).begin))
      throw unknown(spanOfLine(file, start), "this pragma speaks of the loop as it is now");
    bool continues = start > 0 && trimmedLine(text, lineStart(text, start - 1)).ends_with('\\');
    if (!line.empty() && !continues && !line.starts_with('#') && !line.starts_with('/') &&
        !line.starts_with('*') && !(line.ends_with("*/") && line.find(';') == std::string::npos))
      return;
  }
}

/// Whether the branch of an #if that holds offset `from` ends before offset `to`.
bool leavesConditional(const SourceFile &file, unsigned from, unsigned to) {
  int depth = 0;
  for (size_t end = file.text.find('\n', from); end < to; end = file.text.find('\n', end + 1)) {
    std::string_view line = trimmedLine(file.text, end + 1);
    if (!line.starts_with('#'))
      continue;
    std::string_view directive = trimmedLine(line, 1);
    depth += directive.starts_with("if") - directive.starts_with("endif");
    if (depth < 0 || (depth == 0 && directive.starts_with("el")))
      return true;
  }
  return false;
}

std::vector<Edit> joinInstances(const SourceFile &file, const std::vector<Edit> &edits) {
  std::vector<Edit> result;
  std::map<unsigned, std::vector<Edit>> byPlace;
  for (const Edit &edit : edits) {
    if (edit.onlyIf.empty()) {
      result.push_back(edit);
      continue;
    }
    std::vector<Edit> &choices = byPlace[edit.begin];
    auto same = std::ranges::find(choices, edit.text, &Edit::text);
    if (same == choices.end())
      choices.push_back(edit);
    else
      same->onlyIf = "(" + same->onlyIf + ") || (" + edit.onlyIf + ")";
  }
  for (auto &[begin, choices] : byPlace) {
    Span span{begin, choices.front().end};
    Layout layout = layoutAt(file, span);
    Lines lines{"/* The new code was proved for these template arguments only. */"};
    for (const Edit &choice : choices) {
      SourceFile piece{.text = layout.indent + choice.text};
      lines.push_back(joined({&choice == choices.data() ? "if " : "} else if ",
                              file.hasIfConstexpr ? "constexpr (" : "(", choice.onlyIf, ") {"},
                             ""));
      append(lines,
             indented(linesOf(piece, {unsigned(layout.indent.size()), unsigned(piece.text.size())}),
                      layout.level));
    }
    append(lines, braced("} else", numberedLinesOf(file, span), layout));
    result.push_back({span.begin, span.end, placed(braced("", lines, layout), layout), "", true});
  }
  return result;
}

std::vector<Edit> supportFor(const SourceFile &file, std::vector<Edit> edits) {
  std::ranges::stable_sort(edits, {}, &Edit::supportOffset);
  std::map<unsigned, Lines> byPlace;
  std::map<Lines, unsigned> lastPlaces;
  for (const Edit &edit : edits)
    for (const Lines &piece : edit.support) {
      auto [last, isNew] = lastPlaces.try_emplace(piece);
      if (isNew || leavesConditional(file, last->second, edit.supportOffset))
        append(byPlace[last->second = edit.supportOffset], piece);
    }
  std::vector<Edit> result;
  result.reserve(byPlace.size());
  for (auto &[offset, lines] : byPlace)
    result.push_back(preambleEdit(file, offset, lines));
  return result;
}

void keepLineNumbers(const SourceFile &file, Edit &edit) {
  auto use = file.lineUses.lower_bound(edit.end);
  auto breaksIn = [](std::string_view text) { return std::ranges::count(text, '\n'); };
  if (use == file.lineUses.end() ||
      breaksIn(edit.text) == breaksIn(file.textOf({edit.begin, edit.end})))
    return;
  int64_t line = use->second - breaksIn(file.textOf({edit.end, use->first}));
  // Then a `#line` of the user's lies in between.
  if (line < 1)
    return;
  std::string newline = layoutAt(file, {edit.begin, edit.end}).newline;
  bool endsLine = std::string_view(file.text).substr(edit.end).starts_with(newline);
  edit.text += (edit.text.ends_with('\n') ? "" : newline) + "#line " +
               std::to_string(line + endsLine) + (endsLine ? "" : newline);
}

} // namespace

std::string applyEdits(std::string_view text, std::vector<Edit> edits) {
  std::ranges::stable_sort(edits, {},
                           [](const Edit &edit) { return std::pair(edit.begin, edit.end); });
  std::string result;
  unsigned copied = 0;
  for (const Edit &edit : edits) {
    invariant(edit.begin >= copied, "two edits overlap");
    result.append(text.substr(copied, edit.begin - copied)).append(edit.text);
    copied = edit.end;
  }
  return result.append(text.substr(copied));
}

Edit preambleEdit(const SourceFile &file, unsigned offset, const Lines &lines) {
  std::string newline = layoutAt(file, {offset, offset}).newline;
  bool startsLine =
      offset == 0 || file.text[offset - 1] == '\n' || file.textOf({0, offset}) == "\xEF\xBB\xBF";
  Lines all{GeneratedBegin};
  append(all, shielded(file, lines));
  append(all, {GeneratedEnd, "", ""});
  return {offset, offset, (startsLine ? "" : newline) + joined(all, newline)};
}

void checkPreamble(const SourceFile &file, const Region &region) {
  const Function &function = *region.function;
  if (!function.noHostCalls.empty())
    throw unknown(region.span(), function.noHostCalls);
  if (leavesConditional(file, function.preambleOffset, region.span().begin))
    throw unknown(function.span, "its function begins under an #if that does not cover the loop, "
                                 "so there is no sure place for generated functions");
}

std::vector<Edit> completeEdits(const SourceFile &file, const std::vector<Edit> &edits) {
  std::vector<Edit> result = supportFor(file, edits);
  for (Edit &edit : joinInstances(file, edits)) {
    Layout layout = layoutAt(file, {edit.begin, edit.end});
    if (edit.isGuarded)
      edit.text = joined({GeneratedBegin, layout.newline, layout.indent, edit.text, layout.newline,
                          layout.indent, GeneratedEnd},
                         "");
    result.push_back(edit);
  }
  return result;
}

std::vector<Edit> keepingLineNumbers(const SourceFile &file, std::vector<Edit> edits) {
  for (Edit &edit : edits)
    keepLineNumbers(file, edit);
  return edits;
}

Layout layoutAt(const SourceFile &file, Span where) {
  std::string_view text = file.text;
  size_t end = text.find('\n', where.begin);
  if (end == std::string_view::npos)
    end = text.rfind('\n');
  bool crlf = end != std::string_view::npos && end > 0 && text[end - 1] == '\r';
  Layout layout{crlf ? "\r\n" : "\n", indentAt(text, where.begin), "  "};
  if (layout.indent.starts_with('\t'))
    layout.level = "\t";
  for (const std::string &line : linesOf(file, where))
    if (size_t depth = line.find_first_not_of(Blank); depth > 0 && depth <= 8) {
      layout.level = line.substr(0, depth);
      break;
    }
  return layout;
}

Lines linesOf(const SourceFile &file, Span span) {
  std::string indent = indentAt(file.text, span.begin);
  std::string_view text = file.textOf(span);
  Lines lines;
  bool continued = false;
  for (size_t start = 0; start <= text.size();) {
    size_t end = std::min(text.find('\n', start), text.size());
    std::string_view line = text.substr(start, end - start);
    // After a backslash the next line may be the rest of a token, which an indent would split.
    if (continued) {
      lines.back().append(text[start - 2] == '\r' ? "\r\n" : "\n");
    } else {
      lines.emplace_back();
      line.remove_prefix(std::ranges::mismatch(line, indent).in1 - line.begin());
    }
    if (line.ends_with('\r'))
      line.remove_suffix(1);
    lines.back().append(line);
    continued = line.ends_with('\\');
    start = end + 1;
  }
  return lines;
}

std::string placed(const Lines &lines, const Layout &layout) {
  return joined(indented(lines, layout.indent), layout.newline).substr(layout.indent.size());
}

Lines relevelled(Lines lines, const Layout &layout) {
  for (std::string &line : lines) {
    size_t levels = std::min(line.find_first_not_of(' '), line.size()) / 2;
    line.erase(0, 2 * levels);
    while (levels-- > 0)
      line.insert(0, layout.level);
  }
  return lines;
}

Lines braced(const std::string &header, const Lines &lines, const Layout &layout) {
  return braced(header, lines, layout.level);
}

void checkReplaceable(const SourceFile &file, const Region &region, const Tolerated &tolerated) {
  if (!region.function->noRewrite.empty())
    throw unknown(region.span(), region.function->noRewrite);
  walk(region.source(), [](const Node &node) {
    if (!node.fragile.empty())
      throw unknown(node.span, node.fragile);
  });
  for (const Node *node : {region.source().front(), region.source().back()})
    if (!node->ownsText || !node->span.line)
      throw unknown(node->span.line ? node->span : region.function->span,
                    "a macro or an included file writes this loop together with other code");
  Span span = region.span();
  for (size_t start = file.text.find('\n', span.begin); start < span.end;
       start = file.text.find('\n', start + 1))
    if (trimmedLine(file.text, start + 1).starts_with('#') &&
        !isIgnoredPragma(file, spanOfLine(file, start + 1).begin) &&
        !tolerated.inside(spanOfLine(file, start + 1).begin))
      throw unknown(spanOfLine(file, start + 1),
                    "the code around this directive may differ under other settings");
  for (unsigned pragma : file.pragmaOperators)
    if (span.contains({pragma, pragma + 1}))
      throw unknown(spanOfLine(file, lineStart(file.text, pragma)),
                    "this pragma speaks of the code as it is now");
  for (const Node *node = region.source().front(); node->parent; node = node->parent) {
    // A block without braces starts where its one statement does.
    unsigned first = tolerated.first.value_or(span.begin);
    bool isOwn = node->span.begin >= first;
    if (node->span.line)
      checkNoPragmaBefore(
          file, isOwn && tolerated.first ? Node{.span = {first, span.end}, .isLoop = true} : *node,
          [&](unsigned at) { return tolerated.around(at, isOwn); });
  }
}

bool isIgnoredPragma(const SourceFile &file, unsigned offset) {
  static const std::regex openMp(R"(^#\s*pragma\s+omp\b)");
  return file.build && file.build->ignoresOpenMp &&
         std::regex_search(file.text.substr(offset, 200), openMp);
}

std::optional<Span> originalIn(std::string_view line) {
  static const std::regex placeholder(R"(\s*LW_ORIGINAL\((\d+), (\d+)\)\s*)");
  std::match_results<std::string_view::const_iterator> match;
  if (line.find("LW_ORIGINAL") == std::string::npos ||
      !std::regex_match(line.begin(), line.end(), match, placeholder))
    return std::nullopt;
  return Span{unsigned(std::stoul(match[1])), unsigned(std::stoul(match[2]))};
}

Lines numberedLinesOf(const SourceFile &file, Span span) {
  if (file.build)
    return {"LW_ORIGINAL(" + std::to_string(span.begin) + ", " + std::to_string(span.end) + ")"};
  Lines lines = linesOf(file, span);
  if (auto use = file.lineUses.lower_bound(span.begin);
      use != file.lineUses.end() && use->first <= span.end)
    lines.insert(
        lines.begin(),
        "#line " +
            std::to_string(std::max<int64_t>(
                1, use->second - std::ranges::count(file.textOf({span.begin, use->first}), '\n'))));
  return lines;
}

Lines compileTimeCheck(const Function &function, const std::vector<std::string> &conditions) {
  if (conditions.empty())
    return {};
  Lines lines{
      "/* Generated for these values; after changing one, run loopwright on the original. */"};
  const std::string &test = function.instanceTest;
  append(lines, wrappedList("(void)sizeof(char[" + (test.empty() ? "" : "!(" + test + ") || ("),
                            conditions, test.empty() ? " ? 1 : -1]);" : ") ? 1 : -1]);", " &&"));
  if (std::ranges::any_of(conditions,
                          [](auto &each) { return each.starts_with("__builtin_offsetof"); }) &&
      function.isCxx) {
    lines.insert(lines.begin() + 1, {"#pragma GCC diagnostic push",
                                     "#pragma GCC diagnostic ignored \"-Winvalid-offsetof\""});
    lines.emplace_back("#pragma GCC diagnostic pop");
  }
  return lines;
}

std::vector<std::string> pinnedValues(const VariableSet &constants) {
  ExprPrinter printer(Dialect::C);
  std::vector<std::string> conditions;
  for (const Variable *constant : constants)
    conditions.push_back(printer.expr(binary(Op::Eq, access(constant), constant->definition)));
  return conditions;
}

} // namespace lw
