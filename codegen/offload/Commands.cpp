#include "codegen/offload/Commands.h"
#include "codegen/kernels/Arguments.h"
#include "ir/IndexAlgebra.h"

#include <algorithm>

namespace lw {
namespace {

std::string taskFunction(const HostNames &names, size_t kernel) {
  return names.prefix + "_task" + std::to_string(kernel + 1);
}

/// Its two sizes.
std::vector<int> groupOf(const Kernel &kernel, Device device) {
  std::vector<int> group = !kernel.group.sizes.empty()                   ? kernel.group.sizes
                           : device != Device::Gpu || kernel.ids.empty() ? std::vector{1}
                           : kernel.ids.size() == 1                      ? std::vector{128}
                                                                         : std::vector{32, 4};
  group.resize(2, 1);
  return group;
}

class CommandWriter {
public:
  CommandWriter(const Model &model, const DeviceCode &code, const HostNames &names,
                Printer &printer)
      : model(model), code(code), names(names), printer(printer) {}

  Lines write() {
    printer.names.open();
    Lines lines;
    for (const Task &task : code.tasks) {
      events.push_back(printer.names.fresh(
          task.kind == Task::Launch
              ? code.source.kernelNames[events.size()] + "_done"
              : task.buffer->device->name + (task.kind == Task::Upload ? "_sent" : "_back")));
      lines.push_back("lw_event " + events.back() + " = LW_NO_EVENT;");
    }
    append(lines, transfers(Task::Upload));
    printer.slot = [&](const Code &slot) { return launch(slot); };
    append(lines, printer.statements(code.program->host));
    if (Lines downloads = transfers(Task::Download); !downloads.empty()) {
      append(lines, place(model.region.span().line));
      append(lines, downloads);
    }
    printer.names.close();
    return lines;
  }

private:
  Lines call(const std::string &function, std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), names.region);
    return wrappedList(function + "(", arguments, ");");
  }

  Lines place(unsigned line) const {
    return call("lw_at", {quoted(names.file + ":" + std::to_string(line))});
  }

  Lines waitList(size_t task) const {
    Lines waits;
    for (auto &[earlier, reason] : code.tasks[task].waits)
      waits.push_back("lw_after(" + names.region + ", " + events[earlier] + "); /* " + reason +
                      " */");
    return waits;
  }

  Lines transfers(Task::Kind kind) const {
    Lines lines;
    for (size_t at = 0; at < code.tasks.size(); ++at) {
      if (code.tasks[at].kind != kind)
        continue;
      const Buffer &buffer = *code.tasks[at].buffer;
      auto [first, count] = *(kind == Task::Upload ? buffer.sent : buffer.returned);
      bool whole = kind == Task::Upload && sameExpr(*first, *buffer.first) &&
                   sameExpr(*count, *buffer.count);
      std::vector<std::string> arguments{"&" + events[at], printer.names.of(buffer.device)};
      if (!whole)
        append(arguments, {printer.expr(first), printer.expr(count)});
      append(lines, waitList(at));
      append(lines, call(whole                  ? "lw_upload"
                         : kind == Task::Upload ? "lw_upload_range"
                                                : "lw_download",
                         arguments));
    }
    return lines;
  }

  Lines arguments(const Kernel &kernel, const Code &slot) const {
    Lines lines;
    auto value = slot.arguments.begin() + MaxWorkItemLoops,
         range = value + kernel.parameters.size();
    for (const Variable *parameter : kernel.parameters) {
      std::string name = printer.names.of(parameter);
      if (parameter->isArray() && kernel.node->isHostTask()) {
        append(lines,
               call("lw_arg_range",
                    {name, printer.expr(range[0]), printer.expr(range[1]),
                     kernel.written.contains(parameter) ? "LW_READ | LW_WRITE" : "LW_READ"}));
        range += 2;
      } else {
        append(lines, parameter->isArray() ? call("lw_arg_buffer", {name})
                      : passedAsIndex(model, parameter)
                          ? call("lw_arg_index", {printer.expr(convert(*value, IndexType))})
                          : call("lw_arg_value", {"&" + name, "sizeof " + name}));
      }
      ++value;
    }
    const std::vector<size_t> &flagged = code.source.flagged;
    if (auto own = std::ranges::find(flagged, slot.slot); own != flagged.end())
      append(lines, call("lw_arg_buffer", {names.errorFlags[own - flagged.begin()]}));
    return lines;
  }

  /// The sizes of the launch, and of its groups.
  std::vector<std::string> shape(const Kernel &kernel, const Code &slot) const {
    const std::vector<int> &lanes = kernel.group.sizes;
    std::vector<int> group = groupOf(kernel, code.program->device);
    std::vector<std::string> sizes;
    for (size_t at = 0; at < MaxWorkItemLoops; ++at)
      sizes.push_back(printer.expr(at < lanes.size() ? times(slot.arguments[at], lanes[at])
                                                     : slot.arguments[at]));
    append(sizes, {std::to_string(group[0]), std::to_string(group[1])});
    return sizes;
  }

  Lines launch(const Code &slot) const {
    const Kernel &kernel = code.program->kernels[slot.slot];
    Lines lines = place(code.source.kernelLines[slot.slot]);
    append(lines, waitList(slot.slot));
    append(lines, arguments(kernel, slot));
    std::vector<std::string> last{"&" + events[slot.slot],
                                  quoted(code.source.kernelNames[slot.slot])};
    append(last,
           kernel.node->isHostTask() ? Lines{taskFunction(names, slot.slot)} : shape(kernel, slot));
    append(lines, call(kernel.node->isHostTask() ? "lw_host_call" : "lw_launch", last));
    return lines;
  }

  const Model &model;
  const DeviceCode &code;
  const HostNames &names;
  Printer &printer;
  /// For each task.
  std::vector<std::string> events;
};

} // namespace

int64_t privateBytesOfGroup(const DeviceProgram &program) {
  int64_t most = 0;
  for (const Kernel &kernel : program.kernels) {
    int64_t bytes = 0;
    walk(kernel.body, [&](const Code &code) {
      if (const Variable *array = code.variable; code.kind == Code::Declare && array->isArray())
        bytes += array->extents[0]->integer * array->type.bytes() * array->type.lanes;
    });
    std::vector<int> group = groupOf(kernel, program.device);
    most = std::max(most, kernel.node->isHostTask() ? 0 : bytes * group[0] * group[1]);
  }
  return most;
}

Lines printCommands(const Model &model, const DeviceCode &code, const HostNames &names,
                    Printer &printer) {
  return CommandWriter(model, code, names, printer).write();
}

Lines printHostTasks(const SourceFile &file, const Model &model, const DeviceCode &code,
                     const HostNames &names) {
  Lines lines;
  for (size_t number = 0; number < code.program->kernels.size(); ++number) {
    const Kernel &kernel = code.program->kernels[number];
    if (!kernel.node->isHostTask())
      continue;
    // The task calls the user's functions, whose names none of its variables may hide.
    Printer printer(Dialect::HostC, namesBeside(file), file.c89);
    printer.widened = model.sizes;
    std::string list = printer.names.fresh("arguments");
    Lines body;
    for (const Variable *parameter : kernel.parameters) {
      std::string type =
          (kernel.written.contains(parameter) ? "" : "const ") +
          printer.type(passedAsIndex(model, parameter) ? IndexType : parameter->type);
      body.push_back(
          joined({type, parameter->isArray() ? " *" : " ", printer.names.declare(parameter),
                  parameter->isArray() ? " = (" : " = *(", type, " *)", list, "[",
                  std::to_string(body.size()), "];"},
                 ""));
    }
    append(body, printer.statements(kernel.body));
    if (kernel.parameters.empty())
      body.push_back("(void)" + list + ";");
    append(lines, {"/* The host's statements from line " +
                       std::to_string(code.source.kernelLines[number]) + " on. */",
                   "static void " + taskFunction(names, number) + "(void *const *" + list + ") {"});
    append(lines, wrapped(indented(body)));
    append(lines, {"}", ""});
  }
  return lines;
}

} // namespace lw
