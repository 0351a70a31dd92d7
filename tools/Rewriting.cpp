#include "tools/Rewriting.h"
#include "codegen/rewrite/Rewrite.h"
#include "codegen/threads/Optimize.h"
#include "tools/Diagnostics.h"

#include <llvm/ADT/StringExtras.h>

namespace lw {
namespace {

Rewrite transform(const SourceFile &file, const std::vector<Region> &code,
                  const RewriteRequest &request) {
  Rewrite result;
  OutlinedFile output(file);
  for (const NestSteps &named : resolveSteps(code, request.steps)) {
    std::vector<Finding> refusals;
    std::vector<NestSteps> instances = inEachInstance(file, named);
    for (const NestSteps &nest : instances) {
      try {
        withinBudget(nest.region.span(), [&] {
          if (std::ranges::any_of(nest.steps, needsOutline))
            rewriteOutlined(file, nest, request.target, output);
          else
            output.result.edits.push_back(
                rewriteNest(file, nest, request.rules == FloatingPoint::Fast));
        });
      } catch (const Refusal &refusal) {
        refusals.push_back(inTermsOfSteps(nest, refusal.finding));
      }
    }
    // Instantiations that cannot take the steps keep the old loops.
    result.isRefused = refusals.size() == instances.size();
    for (const Finding &why : refusals)
      result.messages += format(file, result.isRefused ? "error" : "warning", why);
    if (result.isRefused)
      return result;
  }
  result.edits = output.result.edits;
  return result;
}

Rewrite fromPlanner(const SourceFile &file, Rewritten planned, const std::string &command) {
  Rewrite result{.edits = planned.edits};
  if (planned.remarks.empty())
    planned.remarks.push_back({{}, "there is no loop to " + command, {}, command});
  for (const Finding &remark : planned.remarks)
    result.messages += format(file, "remark", remark);
  return result;
}

} // namespace

Rewrite rewrite(const SourceFile &file, const std::vector<Region> &code,
                const RewriteRequest &request) {
  Rewrite result;
  if (request.command == RewriteRequest::Transform) {
    result = transform(file, code, request);
  } else if (request.command == RewriteRequest::Optimize) {
    Optimized optimized = optimize(file, code, {request.always, request.explain, request.target});
    result = fromPlanner(file, optimized, "optimize");
    result.steps = optimized.steps;
  } else {
    Offloaded offloaded = offload(file, code, request);
    result = fromPlanner(file, offloaded, "offload");
    result.graph = offloaded.graph;
  }
  result.text = applyEdits(file.text, keepingLineNumbers(file, completeEdits(file, result.edits)));
  return result;
}

std::vector<Step> parseSteps(const std::string &list) {
  std::vector<Step> steps;
  for (llvm::StringRef step : llvm::split(list, ';'))
    steps.push_back(parseStep(step));
  return steps;
}

} // namespace lw
