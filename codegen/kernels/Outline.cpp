#include "codegen/kernels/Outline.h"
#include "analyzer/DependenceAnalysis.h"
#include "analyzer/ModelBuilder.h"
#include "analyzer/Regions.h"
#include "analyzer/normalize/Normalize.h"
#include "codegen/Definitions.h"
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
  checkPreamble(file, region);
  checkReplaceable(file, region);
  checkSettings(model, true);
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
  auto generatedAround = [&](Span code) {
    return std::ranges::find_if(file.generated, [&](Span generated) {
      return generated.begin < code.end && code.begin < generated.end;
    });
  };
  search.accept = [&](const Region &region) {
    for (const Node *node : region.nodes)
      if (generatedAround(node->span) != file.generated.end())
        throw unknown(node->span, "Loopwright has rewritten it already; run it on the original");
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
    if (std::ranges::none_of(file.generated, [&](Span generated) {
          return generated.contains(region.function->span);
        }))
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

void OutlinedFile::add(const Region &region, const std::vector<Lines> &support,
                       const Lines &definitions, Edit call) {
  call.isGuarded = true;
  call.support = support;
  call.supportOffset = region.function->preambleOffset;
  result.edits.push_back(
      preambleEdit(file, call.supportOffset,
                   {definitions.begin(), definitions.end() - definitions.back().empty()}));
  result.edits.push_back(call);
}

} // namespace lw
