#include "pipeline/Rewrite.h"

namespace lw {
namespace {

RewriteCommand &functionFor(RewriteRequest::Command command) {
  switch (command) {
  case RewriteRequest::Optimize:
    return optimize;
  case RewriteRequest::Offload:
    return offload;
  case RewriteRequest::Transform:
    break;
  }
  return transform;
}

} // namespace

Rewrite rewrite(const SourceFile &file, const std::vector<Region> &code,
                const RewriteRequest &request, const StageLog &log) {
  Rewrite result = functionFor(request.command)(file, code, request, log);
  result.text = applyEdits(file.text, keepingLineNumbers(file, completeEdits(file, result.edits)));
  return result;
}

} // namespace lw
