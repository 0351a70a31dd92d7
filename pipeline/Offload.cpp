// `offload`: plans each region for OpenCL's devices, and writes its kernels and host code.
#include "codegen/Dot.h"
#include "codegen/kernels/Work.h"
#include "codegen/offload/CallSite.h"
#include "codegen/offload/Exactness.h"
#include "codegen/offload/GraphDot.h"
#include "ir/MathFunctions.h"
#include "pipeline/Outline.h"
#include "pipeline/Rewrite.h"
#include "pipeline/Search.h"
#include "transforms/planner/CostModel.h"
#include "transforms/planner/DevicePlanner.h"

#include <algorithm>

namespace lw {
namespace {

/// Host tasks pay only between kernels, and must take no work from the device. Otherwise the code
/// around the call does better as regions of its own.
void checkHostTasks(const Plan &plan) {
  walk(plan.root, [&](const PlanNode &node) {
    Nodes statements, loops;
    for (int unit : node.isHostTask() ? unitsOf(node) : std::vector<int>()) {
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
      if (kernel.node->isHostTask() && !buffer.proven &&
          std::ranges::count(kernel.parameters, buffer.device))
        throw unknown(program.legal.plan().units[unitsOf(*kernel.node)[0]].nodes[0]->span,
                      "data decides how much of '" + buffer.host->name +
                          "' is used, so not all of it need exist, and the host's statements need "
                          "a copy");
}

ExprPtr secondsOnHost(const Prepared &nest) {
  Plan plan = finestPlan(nest.model());
  CostModel cost(nest.model(), nest.constraints, plan);
  std::vector<double> nanoseconds;
  for (const Statement &statement : nest.model().statements)
    nanoseconds.push_back(cost.nanoseconds(statement));
  return estimateHostSeconds(nest.model(), nanoseconds);
}

std::string describe(const Region &region, const std::vector<Kernel> &kernels) {
  size_t hostTasks =
      std::ranges::count_if(kernels, [](auto &kernel) { return kernel.node->isHostTask(); });
  return "offloaded as " + counted(kernels.size() - hostTasks, "kernel") +
         (hostTasks ? " and " + counted(hostTasks, "host task") : "") +
         (region.function->instance.empty() ? "" : " for " + region.function->instance);
}

class Offloader {
public:
  Offloader(const SourceFile &file, const RewriteRequest &request, const StageLog &log)
      : file(file), request(request), log(log), isExact(request.rules == FloatingPoint::Exact),
        output(file), search(file, "offload", "this loop stays on the host") {}

  Rewrite run(const std::vector<Region> &code) {
    search.run(code, false, [&](const Region &region) { offloadRegion(region); });
    return {.edits = output.edits,
            .messages = search.messages(),
            .remarks = search.remarks,
            .graph = dotGraph("tasks", drawings)};
  }

private:
  void offloadRegion(const Region &region) {
    walkExprs(region.nodes, [&](const ExprPtr &e) {
      if (e->op == Op::Call && functionOf(*e).isOfCompiler)
        throw unknown(e->span, "kernels would not give a complex product its infinities");
    });
    std::vector<Note> inexact = inexactCalls(region);
    if (isExact && !inexact.empty())
      throw unknown(inexact[0].where, inexact[0].message + "; --fp=contract allows that");
    checkFlagsAreUnread(file, region);
    Prepared nest = prepare(simplify(file, region, log), log);
    const Model &model = nest.model();
    nest.constraints.accumulations = findAccumulations(model, request.rules == FloatingPoint::Fast);
    // Kernels tell at most whether a call has failed; see checkErrnoCanBeKept.
    nest.constraints.ordersErrors = false;

    VariablePool pool;
    std::deque<Buffer> buffers = sharedBuffers(model, nest.constraints, pool);
    std::deque<DeviceProgram> programs;
    for (Device device : request.devices) {
      LegalPlan plan = choosePlan(nest, device, request.target, log);
      checkSuitsDevice(plan.plan(), programs.empty(), region.span());
      programs.emplace_back(model, nest.constraints, plan, device, buffers, pool);
      checkRangesOfHostTasks(programs.back());
      log.show(model, programs.back());
    }
    if (programs.front().kernels.empty())
      throw unknown(region.span(), "nothing in it ever runs");

    print(nest, buffers, programs);
    search.say(region.span(), describe(region, programs.front().kernels), inexact);
  }

  /// The first device's plan decides whether offloading pays.
  void checkSuitsDevice(const Plan &plan, bool isFirst, Span where) const {
    checkHostTasks(plan);
    if (!request.always && isFirst && !isParallel(plan))
      throw unknown(where, "no order was found with parallel work that repays a launch; "
                           "--always offloads it all the same");
    if (isExact)
      checkErrnoCanBeKept(plan);
  }

  void print(const Prepared &nest, const std::deque<Buffer> &buffers,
             const std::deque<DeviceProgram> &programs) {
    const Model &model = nest.model();
    const Region &region = model.region;
    CallSite site(file, model, buffers);
    HostRequest host{.name = output.nameFor(region),
                     .hostSeconds = request.always ? nullptr : secondsOnHost(nest),
                     .callerNames = site.names()};
    std::vector<DeviceCode> codes;
    codes.reserve(programs.size());
    for (const DeviceProgram &program : programs)
      codes.push_back(
          {&program, printKernels(model, program, request.rules), buildTaskGraph(model, program)});
    HostFunction function = printHostFunction(file, model, codes, host);
    Outlined outlined{{{"#include <loopwright/runtime.h>"}},
                      function.definition,
                      site.write(host.name, function)};
    checkGrowth(model, outlined);
    output.add(region, outlined);
    for (const DeviceCode &code : codes)
      append(drawings,
             drawTasks(code, "graph" + std::to_string(drawings.size()),
                       region.function->name + region.function->instance + ", line " +
                           std::to_string(region.span().line) +
                           (code.program->device == Device::Cpu ? ", on a CPU" : ", on a GPU")));
  }

  const SourceFile &file;
  const RewriteRequest &request;
  const StageLog &log;
  bool isExact;
  OutlinedFile output;
  Search search;
  Lines drawings;
};

} // namespace

Rewrite offload(const SourceFile &file, const std::vector<Region> &code,
                const RewriteRequest &request, const StageLog &log) {
  return Offloader(file, request, log).run(code);
}

} // namespace lw
