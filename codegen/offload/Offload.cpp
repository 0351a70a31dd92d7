#include "codegen/offload/Offload.h"
#include "analyzer/DependenceAnalysis.h"
#include "analyzer/ModelBuilder.h"
#include "analyzer/Regions.h"
#include "analyzer/normalize/Normalize.h"

#include "codegen/IslExprs.h"
#include "codegen/offload/CallSite.h"
#include "codegen/offload/LastValues.h"
#include "transforms/Simplify.h"

#include <algorithm>
#include <filesystem>

namespace lw {
namespace {

/// Fewer statement instances than this take less time than setting a region up on a device.
constexpr double MinInstances = 100'000;
constexpr double TripsOnData = 16;

/// Whether the box around the instances of some deepest statement is large enough. It is computed
/// in floating point, where the product cannot overflow.
ExprPtr enoughWork(const Model &model) {
  constexpr Type Real{Type::Real, 64};
  isl::set known = model.assumed();
  size_t deepest =
      std::ranges::max(model.statements, {}, [](auto &s) { return s.loops.size(); }).loops.size();
  std::set<const Node *> seen;
  ExprPtr total;
  for (const Statement &statement : model.statements) {
    if (statement.loops.size() < deepest || statement.instances.is_disjoint(known) ||
        !seen.insert(statement.loops.back()).second)
      continue;
    ExprPtr box;
    // A loop that data bounds, with all inside it, counts as a few iterations.
    Nodes loops(statement.loops.begin(), std::ranges::find_if(statement.loops, [&](auto *loop) {
                  return model.dataTests.contains(loop);
                }));
    if (loops != statement.loops)
      box = real(TripsOnData, Real);
    for (const Node *loop : loops) {
      auto [lowest, highest] =
          boundsOf(named(loop->variable), statement.instances, countersOf(statement.loops));
      ExprPtr side = convert(exprOf(highest.sub(lowest).add_constant(1), known), Real);
      box = box ? binary(Op::Mul, box, side) : side;
    }
    total = total ? binary(Op::Add, total, box) : box;
  }
  return total ? binary(Op::Ge, total, real(MinInstances, Real)) : integer(0, IntType);
}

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

class Offloader {
public:
  Offloader(const SourceFile &file, const OffloadOptions &options)
      : file(file), options(options), names([&file](const std::string &name) {
          auto next = file.identifiers.lower_bound(name);
          return next != file.identifiers.end() && next->starts_with(name);
        }) {}

  Offloaded run(const std::vector<Region> &code) {
    RegionSearch search{.straightLine = false};
    search.accept = [&](const Region &region) {
      withinBudget(region.span(), [&] { accept(region); });
    };
    search.skip = [&](const Function &, const Node &loop, const Finding &why) {
      // The reason has been given if it is that of a loop around this one.
      if (lastSkipped && encloses(lastSkipped, &loop) && why.message == lastReason)
        return;
      lastSkipped = &loop;
      lastReason = why.message;
      Finding remark{loop.span, "this loop stays on the host: " + why.message, {}, "offload"};
      if (why.where.line && why.where.begin != loop.span.begin)
        remark.notes.push_back({why.where, "here"});
      result.remarks.push_back(remark);
    };
    for (const Region &region : code)
      searchRegions(region, search);
    return result;
  }

private:
  void accept(const Region &region) {
    Span span = region.span();
    std::deque<Node> simplified;
    Model model = buildModel(simplifyStatements(normalize(region), simplified));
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
    for (const Edit &edit : result.edits)
      if (edit.begin < span.end && span.begin < edit.end &&
          (edit.begin != span.begin || edit.end != span.end))
        throw unknown(span, "another instantiation of its template was offloaded in other pieces");
    Constraints constraints = constraintsOf(model, allDependences(model), Renaming::Yes);
    if (!constraints.lastWrites.empty()) {
      Region kept = keepLastValues(model, constraints, simplified);
      constraints = {};
      model = buildModel(kept);
      constraints = constraintsOf(model, allDependences(model), Renaming::Yes, true);
    }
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
    HostRequest request{
        .name = names.fresh("lw_" + region.function->name + "_line" + std::to_string(span.line)),
        .where =
            std::filesystem::path(file.path).filename().string() + ":" + std::to_string(span.line),
        .rules = options.rules,
        .worthwhile = options.always ? nullptr : enoughWork(model),
        .rowLists = site.rowLists()};
    HostFunction function = printHostFunction(file, model, programs, request);
    Edit call = site.write(request.name, function);

    // Each function includes the header for itself, since any of them may be under an #if.
    Lines preamble;
    if (std::exchange(lastFunction, region.function) != region.function)
      preamble = {"#include <loopwright/runtime.h>", ""};
    append(preamble, function.definition);
    unsigned at = region.function->preambleOffset;
    std::string newline = layoutAt(file, span).newline;
    bool startsLine =
        at == 0 || file.text[at - 1] == '\n' || file.textOf({0, at}) == "\xEF\xBB\xBF";
    result.edits.push_back(
        {at, at, (startsLine ? "" : newline) + joined(preamble, newline) + newline});
    result.edits.push_back(call);
    size_t kernels = programs.front().kernels.size();
    result.remarks.push_back(
        {span,
         "offloaded as " + std::to_string(kernels) + (kernels == 1 ? " kernel" : " kernels") +
             (region.function->instance.empty() ? "" : " for " + region.function->instance),
         accuracyNotes(model), "offload"});
  }

  const SourceFile &file;
  const OffloadOptions &options;
  /// Of host functions. No identifier of the user's starts with one, so suffixes are safe.
  Names names;
  const Function *lastFunction = nullptr;
  const Node *lastSkipped = nullptr;
  std::string lastReason;
  Offloaded result;
};

} // namespace

Offloaded offload(const SourceFile &file, const std::vector<Region> &code,
                  const OffloadOptions &options) {
  return Offloader(file, options).run(code);
}

} // namespace lw
