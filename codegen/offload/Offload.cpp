#include "codegen/offload/Offload.h"
#include "analyzer/DependenceAnalysis.h"
#include "codegen/Dot.h"
#include "codegen/kernels/Work.h"
#include "codegen/offload/CallSite.h"
#include "codegen/offload/Exactness.h"
#include "codegen/offload/GraphDot.h"

#include <algorithm>

namespace lw {
namespace {

/// Host tasks pay only between kernels, and must take no work from the device. Otherwise the code
/// around the call does better as regions of its own.
void checkHostTasks(const Plan &plan) {
  walk(plan.root, [&](const PlanNode &node) {
    Nodes statements, loops;
    for (int unit : node.onHost ? unitsOf(node) : std::vector<int>()) {
      std::ranges::copy(plan.units[unit].nodes, std::back_inserter(statements));
      std::ranges::copy(plan.units[unit].loops, std::back_inserter(loops));
    }
    ExprPtr call = firstHostCall(statements);
    if (call && (&node == &plan.root.children.front() || &node == &plan.root.children.back() ||
                 std::ranges::any_of(loops, [](auto *loop) { return !firstHostCall({loop}); })))
      throw unknown(call->span,
                    "only the host can call '" + call->text.substr(0, call->text.find('(')) + "'");
  });
}

/// A host task gets a copy of a whole range, all of which must exist.
void checkRangesOfHostTasks(const DeviceProgram &program) {
  for (const Kernel &kernel : program.kernels)
    for (const Buffer &buffer : program.buffers)
      if (kernel.node->onHost && !buffer.proven &&
          std::ranges::count(kernel.parameters, buffer.device))
        throw unknown(program.verified.plan().units[unitsOf(*kernel.node)[0]].nodes[0]->span,
                      "data decides how much of '" + buffer.host->name +
                          "' is used, so not all of it need exist, and the host's statements need "
                          "a copy");
}

void offloadRegion(const SourceFile &file, const Region &region, const OffloadOptions &options,
                   OutlinedFile &output, Lines &drawings) {
  Span span = region.span();
  bool isExact = options.rules == FloatingPoint::Exact;
  std::vector<Note> inexact = inexactCalls(region);
  if (isExact && !inexact.empty())
    throw unknown(inexact[0].where, inexact[0].message + "; --fp=contract allows that");
  checkFlagsAreUnread(file, region);
  Outline outline(file, region);
  outline.constraints.accumulations =
      findAccumulations(outline.model, options.rules == FloatingPoint::Fast);
  // Kernels tell at most whether a call has failed; see checkErrnoCanBeKept.
  outline.constraints.ordersErrors = false;
  const Model &model = outline.model;
  const Constraints &constraints = outline.constraints;
  VariablePool pool;
  std::deque<Buffer> buffers = sharedBuffers(model, constraints, pool);
  std::deque<DeviceProgram> programs;
  for (Device device : options.devices) {
    VerifiedPlan plan = planForDevice(model, constraints, device, options.target);
    checkHostTasks(plan.plan());
    if (!options.always && programs.empty() && !isParallel(plan.plan()))
      throw unknown(span, "no order was found with parallel work that repays a launch; "
                          "--always offloads it all the same");
    if (isExact)
      checkErrnoCanBeKept(plan.plan());
    checkRangesOfHostTasks(programs.emplace_back(model, constraints, plan, device, buffers, pool));
  }
  if (programs.front().kernels.empty())
    throw unknown(span, "nothing in it ever runs");

  CallSite site(file, model, buffers);
  HostRequest request{.name = output.nameFor(region),
                      .hostSeconds =
                          options.always ? nullptr : estimateHostSeconds(model, constraints),
                      .rowLists = site.rowLists()};
  std::vector<DeviceCode> codes;
  codes.reserve(programs.size());
  for (const DeviceProgram &program : programs)
    codes.push_back(
        {&program, printKernels(model, program, options.rules), buildTaskGraph(model, program)});
  HostFunction function = printHostFunction(file, model, codes, request);
  output.add(region, {{"#include <loopwright/runtime.h>"}}, function.definition,
             site.write(request.name, function));
  for (const DeviceCode &code : codes)
    append(drawings,
           drawTasks(code, "graph" + std::to_string(drawings.size()),
                     region.function->name + region.function->instance + ", line " +
                         std::to_string(span.line) +
                         (code.program->device == Device::Cpu ? ", on a CPU" : ", on a GPU")));
  const std::vector<Kernel> &kernels = programs.front().kernels;
  size_t hostTasks =
      std::ranges::count_if(kernels, [](auto &kernel) { return kernel.node->onHost; });
  output.result.remarks.push_back(
      {span,
       "offloaded as " + counted(kernels.size() - hostTasks, "kernel") +
           (hostTasks ? " and " + counted(hostTasks, "host task") : "") +
           (region.function->instance.empty() ? "" : " for " + region.function->instance),
       inexact, "offload"});
}

} // namespace

Offloaded offload(const SourceFile &file, const std::vector<Region> &code,
                  const OffloadOptions &options) {
  OutlinedFile output(file);
  Lines drawings;
  output.search(code, "this loop stays on the host", "offload", [&](const Region &region) {
    offloadRegion(file, region, options, output, drawings);
  });
  return {output.result, dotGraph("tasks", drawings)};
}

} // namespace lw
