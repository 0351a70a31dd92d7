#include "codegen/RaggedRows.h"
#include "codegen/Footprint.h"
#include "codegen/ranges/Slice.h"
#include "ir/IndexAlgebra.h"
#include "ir/Path.h"

#include <algorithm>

namespace lw {
namespace {

/// What a part of the loop's test keeps its counter below; null if there is none.
ExprPtr limitIn(const Expr &whole, const Variable *counter) {
  const Expr &test = withoutCasts(whole);
  if (test.op == Op::Ne && isLiteral(test.operands[1], 0))
    return limitIn(*test.operands[0], counter);
  if (test.op == Op::And)
    return limitIn(*test.operands[1], counter);
  return test.op == Op::Lt && withoutCasts(*test.operands[0]).variable == counter &&
                 test.operands[0]->type.bits >= counter->type.bits &&
                 !test.operands[0]->type.isReal()
             ? test.operands[1]
             : nullptr;
}

/// The first column and the one past the last, if the reference walks along its row up to a bound
/// that its loop leaves alone. Otherwise nothing.
std::vector<ExprPtr> runOf(const Model &model, const Reference &reference) {
  const Nodes &loops = model.statementOf(reference).loops;
  const Node *loop = loops.empty() ? nullptr : loops.back();
  ExprPtr limit = loop && loop->step == 1 ? limitIn(*loop->expr, loop->variable) : nullptr;
  if (!limit || limit->type.isReal())
    return {};
  ExprPtr offset = minus(asIndex(reference.expr->operands[1]), asIndex(access(loop->variable)));
  std::vector<ExprPtr> ends{plus(convert(loop->start, IndexType), offset),
                            plus(convert(limit, IndexType), offset)};
  Usage inside = usageOf({loop});
  bool moves = std::ranges::any_of(ends, [&](const ExprPtr &end) {
    return anyNode(end, [&](const Expr &e) {
      return inside.assigned.contains(e.variable) || inside.counters.contains(e.variable);
    });
  });
  return moves ? std::vector<ExprPtr>() : ends;
}

} // namespace

bool isRagged(const Model &model, const Variable *array) {
  return hasRows(array) && layoutOf(*array).rowRank == 1 && !isSized(*array, 1) &&
         !hasFootprint(model, array);
}

Lines scanRaggedRows(const Model &model, const Variable *array, RowVisits visits,
                     const std::string &purpose, Printer &printer,
                     const std::function<Lines(const RowText &)> &body) {
  auto belongs = [&](const Reference &each) {
    return isQuery(*array) ? each.variable() == array : sameRecords(*each.variable(), *array);
  };
  bool isWritten = std::ranges::any_of(model.references,
                                       [&](auto &each) { return belongs(each) && each.writes; });
  printer.slot = [&](const Code &slot) {
    RowText row{.subscripts = {printer.expr(slot.arguments[0])}, .written = isWritten ? "1" : "0"};
    if (!isQuery(*array))
      row.pointer = pointerText(*array, row.subscripts);
    if (visits != RowVisits::WithoutColumns) {
      row.first = printer.expr(slot.arguments[1]);
      row.end = printer.expr(slot.arguments[2]);
    }
    return body(row);
  };

  VariablePool pool;
  std::vector<Lines> scans;
  for (const Reference &reference : model.references) {
    if (!belongs(reference))
      continue;
    const Statement &statement = model.statementOf(reference);
    std::vector<ExprPtr> wanted{reference.expr->operands[0]};
    bool suits = reference.subscripts[0].has_value();
    if (visits != RowVisits::WithoutColumns) {
      std::vector<ExprPtr> run = runOf(model, reference);
      suits &= !run.empty();
      if (visits == RowVisits::EachOnce)
        suits &= statement.loops.size() == 2 &&
                 withoutExactCasts(wanted[0])->variable == statement.loops[0]->variable &&
                 statement.node->parent == statement.loops[1];
      wanted.insert(wanted.end(), run.begin(), run.end());
    }
    std::optional<Slice> slice =
        suits ? sliceAt(model, siteOf(model, reference), operation(Op::Lanes, IndexType, wanted),
                        pool,
                        [](const ExprPtr &own) {
                          return Codes{{.kind = Code::Slot, .arguments = own->operands}};
                        })
              : std::nullopt;
    if (!slice)
      throw unbounded(model, array, purpose);
    if (Lines scan = printer.statements({block(withUnreadMarked(slice->codes))});
        !std::ranges::count(scans, scan))
      scans.push_back(scan);
  }
  if (visits == RowVisits::EachOnce && scans.size() > 1)
    throw unbounded(model, array, purpose);
  Lines lines;
  for (const Lines &scan : scans)
    append(lines, scan);
  return lines;
}

} // namespace lw
