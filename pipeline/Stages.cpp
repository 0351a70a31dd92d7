#include "pipeline/Stages.h"
#include "codegen/Printer.h"
#include "ir/TreePrinter.h"
#include "polyhedral/ModelPrinter.h"
#include "polyhedral/Solver.h"

namespace lw {
namespace {

Names anyNames() {
  return Names([](const std::string &) { return false; });
}

std::string textOf(const Lines &lines) {
  return joined(lines, "\n") + "\n";
}

/// As a call, with `_` for an argument that needs no value.
Lines slotLine(const std::string &name, const Code &slot, const Printer &printer) {
  std::vector<std::string> arguments;
  for (const ExprPtr &argument : slot.arguments)
    arguments.push_back(argument ? printer.expr(argument) : "_");
  return {name + "(" + joined(arguments, ", ") + ");"};
}

std::string nameOfKernel(size_t number) {
  return "kernel" + std::to_string(number + 1);
}

Lines linesOf(const Kernel &kernel, size_t number) {
  Printer printer(Dialect::OpenCl, anyNames());
  auto declared = [&](const Variables &variables) {
    std::vector<std::string> names;
    for (const Variable *variable : variables)
      names.push_back(printer.names.declare(variable));
    return joined(names, ", ");
  };
  std::string header = nameOfKernel(number) + "<" + declared(kernel.ids);
  header += (kernel.group.lanes.empty() ? "" : "; ") + declared(kernel.group.lanes);
  header += ">(" + declared(kernel.parameters) + ")";
  return braced(header, printer.statements(kernel.body));
}

} // namespace

const char *titleOf(Device device) {
  switch (device) {
  case Device::Cpu:
    return "for a CPU";
  case Device::Gpu:
    return "for a GPU";
  case Device::Threads:
    break;
  }
  return "for threads";
}

void StageLog::add(Stage stage, const Region &region, const std::string &title,
                   const std::function<std::string()> &text) const {
  if (!wanted.contains(stage))
    return;
  *out += joined({"== ", StageNames[size_t(stage)], " of ", path, ":",
                  std::to_string(region.span().line), " in ", region.function->name,
                  region.function->instance, title.empty() ? "" : ", ", title, "\n"},
                 "");
  outsideBudget([&] { *out += text(); });
}

void StageLog::show(Stage stage, const Region &region) const {
  add(stage, region, "", [&] { return toString(region.nodes); });
}

void StageLog::show(const Model &model) const {
  add(Stage::Model, model.region, "", [&] { return toString(model); });
}

void StageLog::show(const Model &model, const Constraints &constraints) const {
  add(Stage::Dependences, model.region, "", [&] { return toString(model, constraints); });
}

void StageLog::show(const Model &model, const Plan &plan, const std::string &title) const {
  add(Stage::Plan, model.region, title, [&] { return toString(model, plan, Detail::Full); });
}

void StageLog::showNoPlan(const Model &model, const std::string &why) const {
  add(Stage::Plan, model.region, why, [] { return ""; });
}

void StageLog::show(const Model &model, const Plan &plan, const Codes &loops) const {
  add(Stage::Code, model.region, "", [&] {
    Printer printer(Dialect::C, anyNames());
    printer.slot = [&](const Code &slot) {
      return slotLine(plan.units[slot.slot].name, slot, printer);
    };
    return textOf(printer.statements(loops));
  });
}

void StageLog::show(const Model &model, const DeviceProgram &program) const {
  add(Stage::Code, model.region, titleOf(program.device), [&] {
    Lines lines;
    for (size_t at = 0; at < program.kernels.size(); ++at)
      append(lines, linesOf(program.kernels[at], at));
    Printer printer(Dialect::OpenCl, anyNames());
    printer.slot = [&](const Code &slot) {
      return slotLine("launch " + nameOfKernel(slot.slot), slot, printer);
    };
    append(lines, printer.statements(program.host));
    return textOf(lines);
  });
}

} // namespace lw
