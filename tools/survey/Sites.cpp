#include "tools/survey/Sites.h"
#include "tools/Json.h"
#include "tools/Process.h"
#include "tools/survey/Profile.h"
#include "tools/survey/SurveyStep.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>

#define LW_LAYOUT_ONLY
#include "tools/survey/probe.h"

namespace lw {
namespace {

using llvm::StringRef;

const std::string ProbeText =
#include "probe.h.inc"
    ;

/// A probe would cost as much as a loop with so few iterations, and would keep it from being
/// unrolled into its caller. Its time counts for the site around it.
constexpr int64_t FewIterations = 16;

bool isShort(const Node &nest) {
  bool isKnown = true;
  auto constant = [](const ExprPtr &e) {
    const Expr &plain = withoutCasts(*e);
    const Expr *value = plain.variable ? plain.variable->definition.get() : &plain;
    return value && value->op == Op::Integer ? std::optional(value->integer) : std::nullopt;
  };
  walk({&nest}, [&](const Node &loop) {
    if (loop.kind == Node::Opaque)
      isKnown = false;
    else if (loop.kind == Node::Loop)
      isKnown &= loop.expr && loop.start && loop.expr->operands.size() == 2 &&
                 constant(loop.start) && constant(loop.expr->operands[1]) &&
                 std::abs(double(*constant(loop.expr->operands[1])) -
                          double(*constant(loop.start))) <= FewIterations;
  });
  return isKnown;
}

/// How much deeper in `#if`s the line leaves the text.
int nestingOf(StringRef line) {
  if (line = line.ltrim(); !line.consume_front("#"))
    return 0;
  return line.ltrim().starts_with("if") - line.ltrim().starts_with("endif");
}

bool hasWholeConditionals(StringRef text) {
  int depth = 0;
  return llvm::all_of(llvm::split(text, '\n'),
                      [&](StringRef line) { return (depth += nestingOf(line)) >= 0; }) &&
         depth == 0;
}

/// Nothing may come between a loop and the pragmas above it, which may be under `#if`s.
unsigned abovePragmas(const SourceFile &file, unsigned offset) {
  StringRef text = file.text;
  auto startOfLine = [&](size_t end) { return text.take_front(end).rfind('\n') + 1; };
  size_t start = startOfLine(offset);
  if (!text.slice(start, offset).trim().empty())
    return offset;
  for (int depth = 0; start > 0;) {
    size_t end = start - 1;
    for (start = startOfLine(end); text.take_front(start).rtrim("\r\n").ends_with("\\");)
      start = startOfLine(start - 1);
    StringRef line = text.slice(start, end).trim(), word = line.substr(1).ltrim();
    bool isPragma =
        line.starts_with("#") && word.starts_with("pragma") && !word.ends_with(" section");
    if (line.empty() || line.starts_with("//") || (line.starts_with("/*") && line.ends_with("*/")))
      continue;
    depth -= nestingOf(line);
    if ((!isPragma && nestingOf(line) == 0 && !(depth > 0 && word.starts_with("el"))) || depth < 0)
      break;
    if (depth == 0)
      offset = unsigned(start);
  }
  return offset;
}

std::string lineFor(const Site &site) {
  auto texts = [](const std::vector<std::string> &all) {
    return llvm::json::Array(llvm::map_range(all, json::text));
  };
  return llvm::formatv("{0}",
                       llvm::json::Value(llvm::json::Object{{"file", json::text(site.file)},
                                                            {"function", json::text(site.function)},
                                                            {"line", site.line},
                                                            {"digest", site.digest},
                                                            {"rewritten", site.isRewritten},
                                                            {"remarks", texts(site.remarks)},
                                                            {"sizes", texts(site.sizeNames)}}));
}

class Prober {
public:
  Prober(const SourceFile &file, const Rewrite &rewritten, const std::string &folder)
      : file(file), rewritten(rewritten), folder(folder) {}

  std::vector<Edit> edits;

  void add(const Finding &remark) {
    auto [function, loop] = loopAt(remark.where.begin);
    auto edit = std::ranges::find_if(rewritten.edits, [&](const Edit &each) {
      return each.isGuarded && Span{each.begin, each.end}.contains(remark.where);
    });
    bool isRewritten = edit != rewritten.edits.end();
    if (!loop || (!isRewritten && !canHaveProbe(*function, *loop, remark.where)))
      return;
    Span span = isRewritten ? Span{edit->begin, edit->end} : remark.where;
    span.begin = abovePragmas(file, span.begin);
    // Each instantiation of a template has its own remark.
    if (std::ranges::any_of(probed, [&](Span other) {
          return other.begin == span.begin ||
                 (other.begin < span.end && span.begin < other.end && !other.contains(span));
        }))
      return;
    probed.push_back(span);
    Site site{realPath(file.path),     function->name, remark.where.line,
              loopDigest(file, *loop), isRewritten,    {remark.message}};
    for (const Note &note : remark.notes)
      site.remarks.push_back("line " + std::to_string(note.where.line) + ": " + note.message);
    if (isRewritten)
      site.sizeNames = edit->probedSizes;
    size_t number = appendLine(folder + "/sites", lineFor(site));
    if (number >= LW_MOST_SITES)
      throw UsageError("a survey takes " + std::to_string(LW_MOST_SITES) + " loops at most");
    surround(span, *function, number, isRewritten);
  }

private:
  std::pair<const Function *, const Node *> loopAt(unsigned begin) const {
    for (const Function &function : file.functions)
      for (const Node &node : function.nodes)
        if (beginsRegion(node) && node.span.begin == begin)
          return {&function, &node};
    return {};
  }

  bool canHaveProbe(const Function &function, const Node &loop, Span span) const {
    StringRef text = file.textOf(span);
    return function.noHostCalls.empty() && loop.ownsText && !isShort(loop) &&
           (text.ends_with(";") || text.ends_with("}")) && hasWholeConditionals(text) &&
           !nearest(loop.parent, [](const Node &outer) { return outer.isLoop; });
  }

  void surround(Span span, const Function &function, size_t number, bool isRewritten) {
    if (preambles.insert(function.preambleOffset).second)
      edits.insert(edits.begin(), preambleEdit(file, function.preambleOffset, {ProbeText}));
    edits.push_back({span.begin, span.begin,
                     llvm::formatv("#undef LW_SITE\n#define LW_SITE {0}\n{{ int lw_probe{0} "
                                   "__attribute__((__cleanup__(lw_probe_end), __unused__)) = "
                                   "lw_probe_begin({0}, {1});",
                                   number, isRewritten ? "LW_IN_REGION" : "0")});
    edits.push_back({span.end, span.end, "}"});
  }

  const SourceFile &file;
  const Rewrite &rewritten;
  const std::string &folder;
  std::vector<Span> probed;
  std::set<unsigned> preambles;
};

} // namespace

std::vector<Edit> withProbes(const SourceFile &file, const Rewrite &rewritten,
                             const std::vector<Edit> &edits, const std::string &folder) {
  Prober prober(file, rewritten, folder);
  for (const Finding &remark : rewritten.remarks)
    prober.add(remark);
  // A region whose site another has taken reports to the one before it.
  std::vector<Edit> all = prober.edits;
  all.insert(all.end(), edits.begin(), edits.end());
  return all;
}

std::vector<Site> sitesIn(const std::string &folder) {
  std::vector<Site> sites;
  for (const std::string &line : linesIn(folder + "/sites")) {
    llvm::json::Value value = llvm::cantFail(llvm::json::parse(line));
    llvm::json::Path::Root root;
    llvm::json::ObjectMapper fields(value, root);
    Site &site = sites.emplace_back();
    int number = 0;
    invariant(fields.map("file", site.file) && fields.map("function", site.function) &&
                  fields.map("line", number) && fields.map("digest", site.digest) &&
                  fields.map("rewritten", site.isRewritten) &&
                  fields.map("remarks", site.remarks) && fields.map("sizes", site.sizeNames),
              "a site is incomplete");
    site.line = number;
  }
  return sites;
}

} // namespace lw
