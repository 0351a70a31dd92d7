#include "codegen/threads/Share.h"
#include "ir/TreeRewriter.h"

#include <algorithm>

namespace lw {
namespace {

const std::string First = "lw_share_first", Last = "lw_share_last", Count = "lw_share_count";
/// Defined where the pragma is on.
const std::string IsShared = "LW_IS_SHARED";

class Narrower : public TreeRewriter {
public:
  Narrower(const Function &function, const Node *loop) : function(function), loop(loop) {}

private:
  ExprPtr bound(const std::string &name) const {
    return access(&function.add({.name = name, .type = loop->variable->type, .automatic = true}));
  }

  /// The old test stays, so that the guard sees to it that the loop leaves its bound alone.
  Nodes leave(const Node &source, Node &copy) override {
    if (&source == loop) {
      copy.start = bound(First);
      copy.expr = binary(Op::And, copy.expr, binary(Op::Le, access(loop->variable), bound(Last)));
    }
    return {&copy};
  }

  const Function &function;
  const Node *loop;
};

} // namespace

Region overOwnShare(const Region &region, const LoopPragma &pragma) {
  const Node *loop = region.nodes.front();
  if (region.nodes.size() != 1 || loop->kind != Node::Loop ||
      loop->variable != region.source().front()->variable)
    throw unknown(pragma.where, "the counter of this pragma's loop is used in other ways too");
  Usage usage = usageOf(region.nodes);
  for (const Variable *moved : region.resolution->variables)
    if (std::ranges::count(usage.mentioned, moved->object(), &Variable::object) ||
        (region.resolution->finals.contains(moved) && !pragma.privates.contains(moved)))
      throw unknown(pragma.where,
                    "each thread of this pragma moves '" + moved->name + "' by itself");
  if (!region.resolution->swaps.empty())
    throw unknown(pragma.where, "each thread of this pragma swaps containers by itself");
  return Narrower(*region.function, loop).run(region);
}

Lines originalOverShare(const SourceFile &file, const Node &loop) {
  const std::string &counter = loop.variable->name;
  Lines lines{"#ifdef " + IsShared,
              joined({"for (", loop.declaresCounter ? loop.variable->typeName + " " : "", counter,
                      " = ", First, "; ", counter, " <= ", Last, "; ", counter, "++)"},
                     ""),
              "#else"};
  append(lines, linesOf(file, loop.header));
  lines.emplace_back("#endif");
  append(lines, numberedLinesOf(file, {loop.header.end, loop.span.end}));
  return lines;
}

Lines forEachShare(const SourceFile &file, const Node &loop, const LoopPragma &pragma,
                   const Lines &work, const Layout &layout) {
  auto ifShared = [](Lines lines) {
    lines.insert(lines.begin(), "#ifdef " + IsShared);
    lines.emplace_back("#endif");
    return lines;
  };
  std::string type = ExprPrinter(Dialect::C, file.c89).type(loop.variable->type);
  Lines body{type + " " + Last + " = 0;", "__UINT64_TYPE__ " + Count + " = 0;"};
  append(body, ifShared({"int lw_member;"}));
  append(body, ifShared({"#pragma omp for schedule(static) nowait"}));
  append(body, linesOf(file, loop.header));
  append(body, braced("", {Count + "++;", Last + " = " + loop.variable->name + ";"}, layout));
  Lines own{joined({"const ", type, " ", First, " = (", type, ")((__UINT64_TYPE__)", Last, " - ",
                    Count, " + 1);"},
                   "")};
  append(own, pragma.hidePrivates());
  append(own, work);
  append(body, ifShared({"#pragma omp for schedule(static, 1)" + pragma.sharing,
                         "for (lw_member = 0; lw_member < lw_team_size(); lw_member++)"}));
  append(body, braced("if (" + Count + " > 0)", own, layout));

  Lines lines{"#undef " + IsShared};
  append(lines, pragma.whereOn({"#define " + IsShared}));
  if (pragma.team)
    append(lines, ifShared({"#pragma omp parallel" + *pragma.team}));
  append(lines, braced("", body, layout));
  return lines;
}

} // namespace lw
