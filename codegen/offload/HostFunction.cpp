#include "codegen/offload/HostFunction.h"
#include "codegen/HostArithmetic.h"
#include "codegen/IslExprs.h"
#include "codegen/offload/TaskGraph.h"
#include "ir/Path.h"
#include "transforms/planner/KernelMapping.h"

#include <algorithm>

namespace lw {
namespace {

const char *nameOf(Device device) {
  return device == Device::Cpu ? "cpu" : "gpu";
}

class HostWriter {
public:
  HostWriter(const SourceFile &file, const Model &model, const std::deque<DeviceProgram> &programs,
             const HostRequest &request)
      : model(model), programs(programs), request(request),
        printer(Dialect::HostC, namesInHostFunction(file, *model.region.function), file.c89),
        caller(Dialect::C, file.c89) {
    printer.widened = model.sizes;
    for (const DeviceProgram &program : programs)
      for (const Buffer &buffer : program.buffers)
        if (!buffer.host || &program == &programs.front())
          (buffer.partOf ? parts : buffers).push_back(&buffer);
  }

  HostFunction write() {
    ExprPtr guard = sizeGuard();
    std::vector<std::string> parameters = declareParameters(guard);
    region = printer.names.fresh("region");
    Lines body = {"lw_region *" + region + ";"};
    for (const Buffer *buffer : buffers) {
      std::string handle = printer.names.fresh(buffer->device->name + "_buffer");
      printer.names.bind(buffer->device, handle);
      body.push_back("lw_buffer *" + handle + ";");
      if (buffer->offset)
        body.push_back("lw_index " + printer.names.declare(buffer->offset) + ";");
    }
    for (const Buffer *part : parts)
      printer.names.bind(part->device, printer.names.of(part->partOf));
    std::string target = printer.names.fresh("target");
    body.push_back("lw_target " + target + ";");
    for (auto &[test, why] : {std::pair(guard, "The kernels were proved for these sizes only."),
                              std::pair(request.worthwhile, "Too little work to repay a launch.")})
      if (test)
        append(body, {"/* " + std::string(why) + " */", "if (!(" + printer.expr(test) + "))",
                      "  return 0;"});
    append(body, describeMemory());

    std::map<Device, std::string> addresses{{Device::Cpu, "0"}, {Device::Gpu, "0"}};
    std::vector<Lines> commands;
    for (const DeviceProgram &program : programs) {
      KernelSource source = printKernels(model, program, request.rules);
      addresses[program.device] = "&" + defineProgram(source, program.device);
      commands.push_back(enqueue(program, source));
    }
    append(body, wrappedList(target + " = lw_region_start(",
                             {region, addresses[Device::Cpu], addresses[Device::Gpu]}, ");"));
    append(body, {"if (" + target + " == LW_ON_HOST)", "  return 0;"});
    for (const Lines &part : commands) {
      body.push_back(&part != commands.data() ? "} else {"
                     : commands.size() > 1    ? "if (" + target + " == LW_ON_CPU) {"
                                              : "{");
      append(body, indented(part));
    }
    append(body, {"}", "lw_region_end(" + region + ");", "return 1;"});

    result.definition.push_back("/* Runs the loops at line " +
                                std::to_string(model.region.span().line) +
                                " of the original on an OpenCL device, or returns 0. */");
    append(result.definition, wrappedList("static int " + request.name + "(",
                                          parameters.empty() ? Lines{"void"} : parameters, ") {"));
    append(result.definition, wrapped(indented(body)));
    append(result.definition, {"}", ""});
    return result;
  }

private:
  /// Unsigned sizes arrive as indices, in which a huge one is negative.
  ExprPtr sizeGuard() const {
    ExprPtr test;
    for (const Variable *size : model.sizes)
      if (size->type.bits == 64) {
        int64_t least = size->type.kind == Type::Signed ? -MaxSize : 0;
        test = both(test, both(binary(Op::Ge, indexOf(size), integer(least)),
                               binary(Op::Le, indexOf(size), integer(MaxSize))));
      }
    return both(test, conditionOf(model.assumed().intersect(model.declaredRowsHold),
                                  model.context.intersect(sizeLimits(model))));
  }

  std::vector<std::string> declareParameters(const ExprPtr &guard) {
    Code uses{.kind = Code::Slot, .arguments = {guard, request.worthwhile}};
    for (const Buffer *buffer : buffers)
      uses.arguments.insert(uses.arguments.end(), {buffer->first, buffer->count,
                                                   buffer->writtenFirst, buffer->writtenCount});
    for (const DeviceProgram &program : programs)
      append(uses.body, program.host);
    result.scalars = freeVariables({uses});
    for (const Buffer *buffer : buffers) {
      result.scalars.erase(buffer->device);
      result.scalars.erase(buffer->offset ? buffer->offset : buffer->device);
    }

    for (const Buffer *part : parts)
      result.scalars.erase(part->device);

    std::vector<std::string> parameters;
    for (const Variable *scalar : result.scalars) {
      Type type = passedAsIndex(model, scalar) ? IndexType : scalar->type;
      parameters.push_back(printer.type(type) + " " + printer.names.declare(scalar));
      result.arguments.push_back(argumentFor(scalar, caller, type == IndexType ? "lw_index" : ""));
    }
    auto passAddress = [&](const Variable *variable, const std::string &name, bool written) {
      parameters.push_back((written ? "void *" : "const void *") +
                           (addressOf[variable] = printer.names.fresh(name)));
      result.arguments.push_back(pointerText(*variable));
    };
    for (const Buffer *buffer : buffers) {
      const Variable *host = buffer->host;
      if (!buffer->lows.empty()) {
        parameters.push_back("const lw_rows *" +
                             (addressOf[host] = printer.names.fresh(host->name)));
        result.arguments.push_back("&" + request.rowLists.at(host));
      } else if (host) {
        passAddress(host, host->name + (result.scalars.contains(host) ? "_address" : ""),
                    buffer->writtenCount != nullptr);
      }
    }
    for (const Overlap &overlap : model.overlaps)
      for (const Variable *variable : {overlap.written, overlap.other})
        if (!variable->isArray() && !addressOf.contains(variable)) {
          passAddress(variable, variable->name + "_address", changesAfterwards(variable));
          watched.push_back(variable);
        }
    return parameters;
  }

  /// The caller gives these their last values.
  bool changesAfterwards(const Variable *scalar) const {
    return model.usage.counters.contains(scalar) ||
           model.region.resolution->variables.contains(scalar);
  }

  std::string recordSize(const Buffer &buffer) const {
    ElementLayout layout =
        buffer.host && buffer.host->isArray() ? layoutOf(*buffer.host) : ElementLayout();
    return layout.inRecord ? std::to_string(layout.recordBytes)
                           : "sizeof(" + printer.type(buffer.device->type) + ")";
  }

  Lines describeMemory() {
    Lines lines{region + " = lw_region_begin(" + quoted(request.where) + ");"};
    for (const Buffer *buffer : buffers) {
      std::string first = printer.expr(buffer->first);
      if (buffer->offset) {
        lines.push_back(printer.names.of(buffer->offset) + " = " + first + ";");
        first = printer.names.of(buffer->offset);
      }
      std::string use = !buffer->host          ? "LW_SCRATCH"
                        : buffer->writtenCount ? "LW_READ | LW_WRITE"
                                               : "LW_READ";
      if (!buffer->lows.empty()) {
        append(lines, wrappedList(printer.names.of(buffer->device) + " = lw_region_rows(",
                                  {region, quoted(buffer->device->name), addressOf.at(buffer->host),
                                   printer.expr(buffer->count), recordSize(*buffer), use},
                                  ");"));
        continue;
      }
      append(lines, wrappedList(printer.names.of(buffer->device) + " = lw_region_buffer(",
                                {region, quoted(buffer->device->name),
                                 !buffer->host ? "0"
                                               : (buffer->writtenCount ? "" : "(void *)") +
                                                     addressOf.at(buffer->host),
                                 first, printer.expr(buffer->count), recordSize(*buffer),
                                 use + (buffer->proven ? "" : " | LW_UNPROVEN_RANGE")},
                                ");"));
    }
    // A counter that a pointer may read counts as written, like the arrays.
    for (const Variable *scalar : watched)
      append(lines,
             changesAfterwards(scalar)
                 ? wrappedList("lw_region_buffer(",
                               {region, quoted(scalar->name), addressOf.at(scalar), "0", "1",
                                std::to_string(scalar->type.bytes()), "LW_WRITE"},
                               ");")
                 : wrappedList("lw_region_constant(",
                               {region, addressOf.at(scalar), std::to_string(scalar->type.bytes())},
                               ");"));
    return lines;
  }

  std::string defineProgram(const KernelSource &source, Device device) {
    std::string name = request.name + "_" + nameOf(device);
    Lines &out = result.definition;
    out.push_back("static const char *const " + name + "_source[] = {");
    for (const std::string &line : source.lines)
      out.push_back("  " + quoted(line + "\n") + ",");
    std::vector<std::string> needs;
    if (source.usesDouble)
      needs.emplace_back("LW_NEEDS_DOUBLE");
    if (source.usesFloat)
      needs.emplace_back("LW_NEEDS_FLOAT");
    out.emplace_back("  0};");
    append(out,
           wrappedList("static lw_program " + name + " = {",
                       {name + "_source", needs.empty() ? "0" : joined(needs, " | "), "0"}, "};"));
    out.emplace_back();
    return name;
  }

  Lines launch(const DeviceProgram &program, const Code &slot, const std::string &event,
               const std::string &kernelName) const {
    const Kernel &kernel = program.kernels[slot.slot];
    Lines lines;
    for (size_t at = 0; at < kernel.parameters.size(); ++at) {
      const Variable *parameter = kernel.parameters[at];
      const ExprPtr &argument = slot.arguments[MaxWorkItemLoops + at];
      std::string name = printer.names.of(parameter);
      append(lines,
             parameter->isArray() ? wrappedList("lw_arg_buffer(", {region, name}, ");")
             : passedAsIndex(model, parameter)
                 ? wrappedList("lw_arg_index(",
                               {region, printer.expr(convert(argument, IndexType))}, ");")
                 : wrappedList("lw_arg_value(", {region, "&" + name, "sizeof " + name}, ");"));
    }
    std::vector<std::string> arguments{region, "&" + event, quoted(kernelName)};
    for (size_t at = 0; at < MaxWorkItemLoops; ++at)
      arguments.push_back(printer.expr(slot.arguments[at]));
    size_t dimensions = program.device == Device::Gpu ? kernel.ids.size() : 0;
    arguments.emplace_back(dimensions == 0 ? "1, 1" : dimensions == 1 ? "128, 1" : "32, 4");
    append(lines, wrappedList("lw_launch(", arguments, ");"));
    return lines;
  }

  Lines enqueue(const DeviceProgram &program, const KernelSource &source) {
    std::vector<Task> tasks = buildTaskGraph(model, program);
    printer.names.open();
    Lines lines;
    std::vector<std::string> events;
    for (const Task &task : tasks) {
      events.push_back(printer.names.fresh(
          task.kind == Task::Launch
              ? source.kernelNames[events.size()] + "_done"
              : task.buffer->device->name + (task.kind == Task::Upload ? "_sent" : "_back")));
      lines.push_back("lw_event " + events.back() + " = LW_NO_EVENT;");
    }
    auto waitList = [&](size_t task) {
      Lines waits;
      for (auto &[earlier, reason] : tasks[task].waits)
        waits.push_back("lw_after(" + region + ", " + events[earlier] + "); /* " + reason + " */");
      return waits;
    };
    auto transfers = [&](Task::Kind kind) {
      for (size_t at = 0; at < tasks.size(); ++at) {
        if (tasks[at].kind != kind)
          continue;
        const Buffer &buffer = *tasks[at].buffer;
        std::vector<std::string> arguments{region, "&" + events[at],
                                           printer.names.of(buffer.device)};
        if (kind == Task::Download)
          append(arguments, {printer.expr(buffer.writtenFirst), printer.expr(buffer.writtenCount)});
        append(lines, waitList(at));
        append(lines,
               wrappedList(kind == Task::Upload ? "lw_upload(" : "lw_download(", arguments, ");"));
      }
    };
    transfers(Task::Upload);
    printer.slot = [&](const Code &slot) {
      Lines command = waitList(slot.slot);
      append(command, launch(program, slot, events[slot.slot], source.kernelNames[slot.slot]));
      return command;
    };
    append(lines, printer.statements(program.host));
    transfers(Task::Download);
    printer.names.close();
    return lines;
  }

  const Model &model;
  const std::deque<DeviceProgram> &programs;
  const HostRequest &request;
  Printer printer;
  /// For the arguments, which stand in the user's function.
  ExprPrinter caller;
  /// Those that the runtime knows, and those that are parts of the same records.
  std::vector<const Buffer *> buffers, parts;
  std::map<const Variable *, std::string> addressOf;
  /// Scalars in no buffer that a pointer of the region could reach.
  Variables watched;
  std::string region;
  HostFunction result;
};

} // namespace

HostFunction printHostFunction(const SourceFile &file, const Model &model,
                               const std::deque<DeviceProgram> &programs,
                               const HostRequest &request) {
  return HostWriter(file, model, programs, request).write();
}

} // namespace lw
