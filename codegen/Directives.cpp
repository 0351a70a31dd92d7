#include "codegen/Directives.h"
#include "codegen/SourceText.h"
#include "ir/Path.h"

#include <algorithm>
#include <regex>

namespace lw {
namespace {

class DirectiveFinder {
public:
  DirectiveFinder(const SourceFile &file, const Region &region) : file(file), region(region) {}

  Directives run() {
    result.own = pragmaOf(file, region);
    if (const auto &own = result.own) {
      result.inTeam = own->treatment == LoopPragma::Shared;
      if (own->treatment == LoopPragma::Hint)
        acceptInside(own->where.begin);
      else if (own->treatment == LoopPragma::Replaced)
        result.dropped.push_back({own->where, nullptr, own->reductions});
    }
    checkReplaceable(file, region,
                     {result.own ? std::optional(result.own->begin) : std::nullopt,
                      [&](unsigned at) { return acceptInside(at); },
                      [&](unsigned at, bool isOwn) { return acceptAround(at, isOwn); }});
    if (openConditionals > 0)
      throw unknown(region.span(), "an #if begins inside this loop and ends outside it");
    checkScalarsAreOwn();
    checkCalleesGlobals();
    return result;
  }

private:
  bool acceptInside(unsigned at) {
    static const std::regex conditional(R"(#\s*(if|el|endif).*)");
    std::string text = directiveAt(file, at);
    if (std::smatch match; std::regex_match(text, match, conditional)) {
      bool continuesOwn = match[1] == "if" || openConditionals > 0;
      openConditionals += (match[1] == "if") - (match[1] == "endif");
      return continuesOwn;
    }
    auto reductions = asLoopHint(text);
    const Node *loop = nullptr;
    walk(region.source(), [&](const Node &node) {
      if (!loop && node.isLoop && node.span.begin > at)
        loop = &node;
    });
    if (!reductions || !loop)
      return false;
    result.dropped.push_back({loop->span, loop, *reductions});
    if (text.find("simd") != std::string::npos)
      result.simdLoops.insert(loop->span.begin);
    return true;
  }

  bool acceptAround(unsigned at, bool isOwn) {
    static const std::regex ofBlock(
        R"(#\s*pragma\s+omp\s+(parallel|single|master)\b(?!\s+(for|loop|sections|master|masked)\b).*)"),
        ofLoop(
            R"(#\s*pragma\s+omp\s+(parallel\s+)?for\b(?!.*\b(simd|collapse|ordered|inscan)\b).*)"),
        privates(R"((private|reduction)\s*\(([^)]*)\))"), word(R"(\w+)");
    std::string text = directiveAt(file, at);
    bool fits = std::regex_match(text, ofBlock) ? !isOwn || region.source().size() == 1
                                                : !isOwn && std::regex_match(text, ofLoop);
    if (!fits)
      return false;
    result.inTeam = true;
    if (static const std::regex unshared(R"(default\s*\((?!\s*shared))");
        std::regex_search(text, unshared))
      listsOfAll.emplace_back(std::sregex_token_iterator(text.begin(), text.end(), word),
                              std::sregex_token_iterator());
    if (text.find("parallel") != std::string::npos)
      teamBegin = std::max(teamBegin, at);
    for (std::sregex_iterator list(text.begin(), text.end(), privates), end; list != end; ++list)
      ownNames.insert(std::sregex_token_iterator((*list)[2].first, (*list)[2].second, word), {});
    return true;
  }

  /// A rewrite drops a store that no later code of the function reads, but another thread might.
  void checkScalarsAreOwn() const {
    Usage usage = usageOf(region.source());
    usage.assigned.merge(usage.counters);
    for (const Variable *target : usage.assigned)
      if (const Variable *object = target->object();
          object->automatic && object->declaration && object->declaration->begin < teamBegin &&
          !target->isArray() && isDirect(*target) && !ownNames.contains(object->name) &&
          !(result.own && (result.own->privates.contains(object) ||
                           result.own->reductions.contains(object->name))))
        throw unknown(region.span(), "it sets '" + object->name +
                                         "', which the threads of the pragma around it share");
  }

  /// The new call names what only a callee did, and so falls under the pragmas' clauses for it.
  void checkCalleesGlobals() const {
    for (const Variable *used : usageOf(region.source()).mentioned) {
      const Variable *object = used->object();
      bool isNamed = object->seenByCallee || (object->kind == Variable::Constant &&
                                              !object->typeName.empty() && object->type.isReal());
      if (isNamed &&
          (ownNames.contains(object->name) || std::ranges::any_of(listsOfAll, [&](auto &names) {
             return !names.contains(object->name);
           })))
        throw unknown(region.span(), "new code would name '" + object->name +
                                         "', which the pragma around it does not list as shared");
    }
  }

  const SourceFile &file;
  const Region &region;
  Directives result;
  int openConditionals = 0;
  /// Of the innermost `omp parallel` around the region.
  unsigned teamBegin = 0;
  /// Those of which the pragmas around it give each thread a copy.
  std::set<std::string> ownNames;
  /// The words of each pragma around it under which variables are not shared by default.
  std::vector<std::set<std::string>> listsOfAll;
};

} // namespace

Directives readDirectives(const SourceFile &file, const Region &region) {
  return DirectiveFinder(file, region).run();
}

} // namespace lw
