#include "codegen/offload/Exactness.h"
#include "codegen/offload/MathErrors.h"
#include "ir/MathFunctions.h"

#include <algorithm>

namespace lw {
namespace {

const std::string Remedy = "; --fp=contract lets kernels leave errno alone";

} // namespace

std::vector<Note> inexactCalls(const Region &region) {
  std::vector<Note> notes;
  std::set<std::string> seen;
  walk(region.nodes, [&](const Node &node) {
    if (anyNode(node.expr, [](const Expr &e) { return e.op == Op::HostCall; }))
      return;
    for (const ExprPtr &expr : {node.start, node.expr})
      walk(expr, [&](const ExprPtr &e) {
        if (e->op == Op::Call && functionOf(*e).exactness != MathFunction::Exact &&
            seen.insert(e->text).second)
          notes.push_back({e->span.line ? e->span : node.span,
                           "the device's '" + e->text +
                               "' may differ from the C library's in the last places"});
      });
  });
  return notes;
}

void checkErrnoCanBeKept(const Plan &plan) {
  Nodes onHost, onDevice;
  walk(plan.root, [&](const PlanNode &node) {
    for (int unit : node.is<PlanNode::Kernel>() ? unitsOf(node) : std::vector<int>())
      std::ranges::copy(plan.units[unit].nodes,
                        std::back_inserter(node.isHostTask() ? onHost : onDevice));
  });
  // Kernels tell whether an error occurred, and not when.
  ExprPtr first;
  walkExprs(onDevice, [&](const ExprPtr &e) {
    if (errorOf(*e) && first && errorOf(*e) != errorOf(*first))
      throw unknown(e->span, "errno depends on whether '" + first->text + "' or '" + e->text +
                                 "' fails last" + Remedy);
    if (errorOf(*e))
      first = e;
  });
  if (ExprPtr call = firstHostCall(onHost); call && first)
    throw unknown(call->span, "'" + call->text.substr(0, call->text.find('(')) +
                                  "' shares errno with '" + first->text + "'" + Remedy);
}

void checkFlagsAreUnread(const SourceFile &file, const Region &region) {
  bool computes = false;
  walkExprs(region.nodes, [&](const ExprPtr &e) { computes |= e->type.isReal(); });
  for (std::string reader : {"_mm_getcsr", "_MM_GET_EXCEPTION_STATE", "stmxcsr", "get_fpsr"})
    if (computes && file.text.find(reader) != std::string::npos)
      throw unknown(region.span(), "the file can read the floating-point exception flags with '" +
                                       reader + "', and a device raises none");
}

} // namespace lw
