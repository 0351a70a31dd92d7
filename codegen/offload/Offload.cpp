#include "codegen/offload/Offload.h"
#include "codegen/kernels/Work.h"
#include "codegen/offload/CallSite.h"

#include <algorithm>
#include <filesystem>

namespace lw {
namespace {

/// Fewer statement instances than this take less time than setting a region up on a device.
constexpr double MinInstances = 100'000;

std::vector<Note> accuracyNotes(const Model &model) {
  // OpenCL computes these exactly as C does.
  static const std::set<std::string> exact = {"ceil",  "copysign", "fabs", "fdim", "floor",
                                              "fma",   "fmax",     "fmin", "fmod", "rint",
                                              "round", "sqrt",     "trunc"};
  std::vector<Note> notes;
  std::set<std::string> seen;
  walkExprs(model.region.nodes, [&](const ExprPtr &e) {
    bool single = e->type == Type{Type::Real, 32};
    if (e->op == Op::Call && !exact.contains(e->text) && seen.insert(e->text).second)
      notes.push_back({e->span, "the device's '" + e->text +
                                    "' may differ from the C library's in the last places"});
    else if (single && (e->op == Op::Div || e->text == "sqrt") && e->op != Op::Access &&
             seen.insert("/").second)
      notes.push_back({e->span.line ? e->span : model.region.span(),
                       "float division and square roots may differ in the last place on a device "
                       "that cannot round them correctly"});
  });
  return notes;
}

void offloadRegion(const SourceFile &file, const Region &region, const OffloadOptions &options,
                   OutlinedFile &output) {
  Span span = region.span();
  Outline outline(file, region);
  const Model &model = outline.model;
  const Constraints &constraints = outline.constraints;
  VariablePool pool;
  std::deque<Buffer> buffers = sharedBuffers(model, constraints, pool);
  std::deque<DeviceProgram> programs;
  for (Device device : options.devices) {
    VerifiedPlan plan = planForDevice(model, constraints, device, options.target);
    if (!options.always && programs.empty() && !isParallel(plan.plan()))
      throw unknown(span, "no order was found with parallel work that repays a launch; "
                          "--always offloads it all the same");
    programs.emplace_back(model, constraints, plan, device, buffers, pool);
  }
  if (programs.front().kernels.empty())
    throw unknown(span, "nothing in it ever runs");

  CallSite site(file, model, buffers);
  HostRequest request{.name = output.nameFor(region),
                      .where = std::filesystem::path(file.path).filename().string() + ":" +
                               std::to_string(span.line),
                      .rules = options.rules,
                      .worthwhile = options.always ? nullptr : hasEnoughWork(model, MinInstances),
                      .rowLists = site.rowLists()};
  HostFunction function = printHostFunction(file, model, programs, request);
  output.add(region, {"#include <loopwright/runtime.h>", ""}, function.definition,
             site.write(request.name, function));
  size_t kernels = programs.front().kernels.size();
  output.result.remarks.push_back(
      {span,
       "offloaded as " + std::to_string(kernels) + (kernels == 1 ? " kernel" : " kernels") +
           (region.function->instance.empty() ? "" : " for " + region.function->instance),
       accuracyNotes(model), "offload"});
}

} // namespace

Rewritten offload(const SourceFile &file, const std::vector<Region> &code,
                  const OffloadOptions &options) {
  OutlinedFile output(file);
  output.search(code, "this loop stays on the host", "offload",
                [&](const Region &region) { offloadRegion(file, region, options, output); });
  return output.result;
}

} // namespace lw
