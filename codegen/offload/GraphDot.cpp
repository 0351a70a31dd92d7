#include "codegen/offload/GraphDot.h"

namespace lw {
namespace {

/// Graphviz reads both backslashes and HTML's entities in a label.
std::string label(const Lines &lines) {
  std::string text = "label=\"";
  for (char c : joined(lines, "\n"))
    text += c == '\n'               ? "\\n"
            : c == '&'              ? "&amp;"
            : c == '"' || c == '\\' ? std::string{'\\', c}
                                    : std::string(1, c);
  return text + '"';
}

std::string attributesOf(const DeviceCode &code, size_t number) {
  const Task &task = code.tasks[number];
  if (task.kind != Task::Launch)
    return label(
        {(task.kind == Task::Upload ? "upload " : "download ") + task.buffer->device->name});
  const Kernel &kernel = code.program->kernels[number];
  Lines lines{(kernel.node->onHost ? "host task " : "kernel ") + code.source.kernelNames[number]},
      loops;
  for (const Variable *variable : kernel.scope.loopVariables)
    loops.push_back(variable->name);
  if (!loops.empty())
    lines.push_back("for each " + joined(loops, ", "));
  return label(lines) +
         ", shape=box, style=filled, fillcolor=" + (kernel.node->onHost ? "wheat" : "lightblue");
}

} // namespace

Lines drawTasks(const DeviceCode &code, const std::string &id, const std::string &title) {
  auto node = [&](size_t task) { return id + "_" + std::to_string(task); };
  Lines lines{label({title}) + ";"};
  for (size_t task = 0; task < code.tasks.size(); ++task)
    lines.push_back(node(task) + " [" + attributesOf(code, task) + "];");
  for (size_t task = 0; task < code.tasks.size(); ++task)
    for (auto &[earlier, reason] : code.tasks[task].waits) {
      bool isCarried = code.tasks[earlier].kind == Task::Launch && earlier >= task;
      lines.push_back(node(earlier) + " -> " + node(task) + " [" +
                      (isCarried ? label({reason, "(from the iteration before)"}) + ", style=dashed"
                                 : label({reason})) +
                      "];");
    }
  lines = indented(lines);
  lines.insert(lines.begin(), "subgraph cluster_" + id + " {");
  lines.emplace_back("}");
  return lines;
}

std::string joinDrawings(const Lines &drawings) {
  Lines lines{"digraph tasks {", "  fontname=\"sans-serif\";", "  node [fontname=\"sans-serif\"];",
              "  edge [fontname=\"sans-serif\", fontsize=10];"};
  append(lines, indented(drawings));
  return joined(lines, "\n") + "\n}\n";
}

} // namespace lw
