#include "codegen/Dot.h"

namespace lw {

std::string dotLabel(const Lines &lines) {
  // Graphviz reads both backslashes and HTML's entities in a label.
  std::string text = "label=\"";
  for (char c : joined(lines, "\n"))
    text += c == '\n'               ? "\\n"
            : c == '&'              ? "&amp;"
            : c == '"' || c == '\\' ? std::string{'\\', c}
                                    : std::string(1, c);
  return text + '"';
}

Lines dotCluster(const std::string &id, const std::string &title, const Lines &contents) {
  Lines lines{"subgraph cluster_" + id + " {", "  " + dotLabel({title}) + ";"};
  append(lines, indented(contents));
  lines.emplace_back("}");
  return lines;
}

std::string dotGraph(const std::string &name, const Lines &contents) {
  Lines lines{"digraph " + name + " {", "  fontname=\"sans-serif\";",
              "  node [fontname=\"sans-serif\"];",
              "  edge [fontname=\"sans-serif\", fontsize=10];"};
  append(lines, indented(contents));
  return joined(lines, "\n") + "\n}\n";
}

} // namespace lw
