#include "codegen/offload/GraphDot.h"
#include "codegen/Dot.h"

namespace lw {
namespace {

std::string attributesOf(const DeviceCode &code, size_t number) {
  const Task &task = code.tasks[number];
  if (task.kind != Task::Launch)
    return dotLabel(
        {(task.kind == Task::Upload ? "upload " : "download ") + task.buffer->device->name});
  const Kernel &kernel = code.program->kernels[number];
  Lines lines{(kernel.node->isHostTask() ? "host task " : "kernel ") +
              code.source.kernelNames[number]},
      loops;
  for (const Variable *variable : kernel.scope.loopVariables)
    loops.push_back(variable->name);
  if (!loops.empty())
    lines.push_back("for each " + joined(loops, ", "));
  return dotLabel(lines) + ", shape=box, style=filled, fillcolor=" +
         (kernel.node->isHostTask() ? "wheat" : "lightblue");
}

} // namespace

Lines drawTasks(const DeviceCode &code, const std::string &id, const std::string &title) {
  auto node = [&](size_t task) { return id + "_" + std::to_string(task); };
  Lines lines;
  for (size_t task = 0; task < code.tasks.size(); ++task)
    lines.push_back(node(task) + " [" + attributesOf(code, task) + "];");
  for (size_t task = 0; task < code.tasks.size(); ++task)
    for (auto &[earlier, reason] : code.tasks[task].waits) {
      bool isCarried = code.tasks[earlier].kind == Task::Launch && earlier >= task;
      lines.push_back(node(earlier) + " -> " + node(task) + " [" +
                      (isCarried
                           ? dotLabel({reason, "(from the iteration before)"}) + ", style=dashed"
                           : dotLabel({reason})) +
                      "];");
    }
  return dotCluster(id, title, lines);
}

} // namespace lw
