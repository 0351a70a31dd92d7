#include "codegen/kernels/Outline.h"
#include "analyzer/DependenceAnalysis.h"
#include "analyzer/ModelBuilder.h"
#include "analyzer/Regions.h"
#include "analyzer/normalize/Normalize.h"
#include "codegen/kernels/LastValues.h"
#include "transforms/InPlace.h"
#include "transforms/Simplify.h"

namespace lw {

Outline::Outline(const SourceFile &file, const Region &region)
    : model(buildModel(simplifyStatements(normalize(region), storage))) {
  Span span = region.span();
  if (model.statements.empty())
    throw unknown(span, "the loop has no statement");
  for (const Statement &statement : model.statements)
    if (const Node *loop = statement.loops.empty() ? nullptr : statement.loops.front();
        model.dataTests.contains(loop))
      throw unknown(headOf(*loop), "the bounds of loop '" + loop->variable->name +
                                       "' are not affine in unchanging sizes");
  if (!region.function->noHostCalls.empty())
    throw unknown(span, region.function->noHostCalls);
  checkReplaceable(file, region);
  if (leavesConditional(file, region.function->preambleOffset, span.begin))
    throw unknown(region.function->span, "its function begins under an #if that does not cover "
                                         "the loop, so there is no sure place for the kernels");
  auto replace = [&](const Region &changed) {
    constraints = {};
    model = buildModel(changed);
    constraints = constraintsOf(model, allDependences(model), Renaming::Yes, true);
  };
  constraints = constraintsOf(model, allDependences(model), Renaming::Yes);
  if (!constraints.lastWrites.empty())
    replace(keepLastValues(model, constraints, storage));
  if (std::optional<Region> moved = accumulateInPlace(model, constraints, storage))
    replace(*moved);
}

OutlinedFile::OutlinedFile(const SourceFile &file)
    : file(file), names([&file](const std::string &name) {
        auto next = file.identifiers.lower_bound(name);
        return next != file.identifiers.end() && next->starts_with(name);
      }) {}

void OutlinedFile::search(const std::vector<Region> &code, const std::string &left,
                          const std::string &tag,
                          const std::function<void(const Region &)> &accept) {
  const Node *lastSkipped = nullptr;
  std::string lastReason;
  RegionSearch search{.straightLine = false};
  search.accept = [&](const Region &region) {
    budgets.run(region.span(), [&] { accept(region); });
  };
  search.skip = [&](const Function &, const Node &loop, const Finding &why) {
    // The reason has been given if it is that of a loop around this one.
    if (lastSkipped && encloses(lastSkipped, &loop) && why.message == lastReason)
      return;
    lastSkipped = &loop;
    lastReason = why.message;
    Finding remark{loop.span, left + ": " + why.message, {}, tag};
    if (why.where.line && why.where.begin != loop.span.begin)
      remark.notes.push_back({why.where, "here"});
    result.remarks.push_back(remark);
  };
  for (const Region &region : code)
    searchRegions(region, search);
}

std::string OutlinedFile::nameFor(const Region &region) {
  Span span = region.span();
  for (const Edit &edit : result.edits)
    if (edit.begin < span.end && span.begin < edit.end &&
        (edit.begin != span.begin || edit.end != span.end))
      throw unknown(span, "another instantiation of its template was rewritten in other pieces");
  return names.fresh("lw_" + region.function->name + "_line" + std::to_string(span.line));
}

void OutlinedFile::add(const Region &region, const Lines &header, const Lines &definitions,
                       const Edit &call) {
  // Each function has the header for itself, since any of them may be under an #if.
  unsigned at = region.function->preambleOffset;
  Lines preamble = headers.emplace(at, header).second ? header : Lines();
  append(preamble, definitions);
  std::string newline = layoutAt(file, region.span()).newline;
  bool startsLine = at == 0 || file.text[at - 1] == '\n' || file.textOf({0, at}) == "\xEF\xBB\xBF";
  result.edits.push_back(
      {at, at, (startsLine ? "" : newline) + joined(preamble, newline) + newline});
  result.edits.push_back(call);
}

} // namespace lw
