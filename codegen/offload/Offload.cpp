#include "codegen/offload/Offload.h"
#include "analyzer/DependenceAnalysis.h"
#include "analyzer/ModelBuilder.h"
#include "analyzer/Regions.h"
#include "codegen/FinalValues.h"
#include "codegen/IslExprs.h"
#include "codegen/offload/HostFunction.h"
#include "transforms/Simplify.h"

#include <algorithm>
#include <filesystem>

namespace lw {
namespace {

/// Fewer statement instances than this take less time than setting a region up on a device.
constexpr double MinInstances = 100'000;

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
    for (const Node *loop : statement.loops) {
      auto [lowest, highest] =
          boundsOf(named(loop->variable), statement.instances, countersOf(statement.loops));
      ExprPtr side = convert(exprOf(highest.sub(lowest).add_constant(1), known), Real);
      box = box ? binary(Op::Mul, box, side) : side;
    }
    total = total ? binary(Op::Add, total, box) : box;
  }
  return total ? binary(Op::Ge, total, real(MinInstances, Real)) : integer(0, IntType);
}

/// Kernels are compiled from text that has the types, row lengths and integer constants in it.
Lines pins(const Model &model, const HostFunction &function) {
  VariableSet constants = model.folded;
  std::vector<std::string> conditions;
  for (const Variable *variable : model.usage.mentioned) {
    if (variable->kind == Variable::Constant && !variable->type.isReal())
      constants.insert(variable);
    if (model.usage.declared.contains(variable) ||
        !(variable->isArray() || (variable->type.isReal() && function.scalars.contains(variable))))
      continue;
    std::string part = variable->text();
    for (size_t at = 0; at < variable->extents.size(); ++at, part += "[0]") {
      auto inner = variable->extents.begin() + at;
      if ((at > 0 || variable->kind == Variable::Array) &&
          std::all_of(inner, variable->extents.end(),
                      [](auto &e) { return e && e->op == Op::Integer; }))
        conditions.push_back(joined(
            {"sizeof", part, "==", std::to_string((*inner)->integer), "* sizeof", part + "[0]"},
            " "));
    }
    conditions.push_back("sizeof " + part + " == " + std::to_string(variable->type.bytes()));
  }
  append(conditions, pinnedValues(constants));
  return compileTimeCheck(conditions);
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
    Model model = buildModel(simplifyStatements(region, simplified));
    if (!region.function->noHostCalls.empty())
      throw unknown(span, region.function->noHostCalls);
    checkReplaceable(file, region);
    if (leavesConditional(file, region.function->preambleOffset, span.begin))
      throw unknown(region.function->span, "its function begins under an #if that does not cover "
                                           "the loop, so there is no sure place for the kernels");
    Constraints constraints = constraintsOf(model, allDependences(model), Renaming::Yes);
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

    HostRequest request{
        .name = names.fresh("lw_" + region.function->name + "_line" + std::to_string(span.line)),
        .where =
            std::filesystem::path(file.path).filename().string() + ":" + std::to_string(span.line),
        .rules = options.rules,
        .worthwhile = options.always ? nullptr : enoughWork(model)};
    HostFunction function = printHostFunction(file, model, programs, request);
    Edit call = callSite(model, request.name, function);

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
        {span, "offloaded as " + std::to_string(kernels) + (kernels == 1 ? " kernel" : " kernels"),
         accuracyNotes(model), "offload"});
  }

  /// The call, with the original loops behind it.
  Edit callSite(const Model &model, const std::string &name, const HostFunction &function) const {
    Span span = model.region.span();
    Layout layout = layoutAt(file, span);
    HostArithmetic arithmetic(model);
    Lines finals = relevelled(
        Printer(Dialect::C, namesBeside(file)).statements(finalCounterValues(model, arithmetic)),
        layout);
    Lines lines = relevelled(pins(model, function), layout);
    append(lines, relevelled(wrappedList((finals.empty() ? "if (!" : "if (") + name + "(",
                                         function.arguments, ")) {"),
                             layout));
    if (!finals.empty()) {
      append(lines, indented(finals, layout.level));
      lines.emplace_back("} else {");
    }
    append(lines, indented(linesOf(file, span), layout.level));
    lines.emplace_back("}");
    if (!model.region.nodes.front()->parent->braced)
      lines = braced("", lines, layout);
    return {span.begin, span.end, placed(lines, layout)};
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
