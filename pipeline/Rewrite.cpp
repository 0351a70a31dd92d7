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

FloatingPoint rulesFor(const SourceFile &file, const RewriteRequest &request) {
  return request.followsFlags && file.fastMath ? FloatingPoint::Fast : request.rules;
}

Rewrite rewrite(const SourceFile &file, const std::vector<Region> &code,
                const RewriteRequest &request, const StageLog &log) {
  RewriteRequest own = request;
  own.rules = rulesFor(file, request);
  own.target.hasVectorMath = file.fastMath && own.rules == FloatingPoint::Fast;
  Rewrite result = functionFor(request.command)(file, code, own, log);
  result.text = applyEdits(file.text, keepingLineNumbers(file, completeEdits(file, result.edits)));
  return result;
}

} // namespace lw
