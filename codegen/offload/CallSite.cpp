#include "codegen/offload/CallSite.h"
#include "codegen/Definitions.h"
#include "codegen/FinalValues.h"
#include "codegen/Guard.h"
#include "codegen/RowTests.h"
#include "codegen/Rows.h"
#include "codegen/kernels/Arguments.h"
#include "polyhedral/IslExprs.h"

#include <algorithm>

namespace lw {

CallSite::CallSite(const SourceFile &file, const Model &model, const std::deque<Buffer> &buffers)
    : file(file), model(model), buffers(buffers), printer(Dialect::C, namesBeside(file), file.c89),
      arithmetic(model) {
  for (const Buffer &buffer : buffers)
    if (!buffer.box.lows.empty() && !buffer.partOf) {
      lists[buffer.host] = printer.names.fresh(buffer.host->name + "_rows");
      append(boxDeclarations, declareNamed(buffer.box.named, printer));
      for (const Variable *bound : buffer.box.named.variables)
        lists[bound] = printer.names.of(bound);
    }
}

Lines CallSite::listRows(const Variable *array) {
  const Buffer &buffer = *std::ranges::find(buffers, array, &Buffer::host);
  return scanRows(model, array, true, DevicePurpose, arithmetic, printer, [&](const RowText &row) {
    std::string position = positionOfRow(model, buffer, row, "lw_index", arithmetic, printer);
    return wrappedList(
        "lw_add_row(",
        {"&" + lists.at(array), row.pointer, row.first, row.end, position, row.written}, ");");
  });
}

Edit CallSite::write(const std::string &name, const HostFunction &function) {
  Span span = model.region.span();
  Layout layout = layoutAt(file, span);
  Lines finals = finalValues(model, arithmetic, printer), lines, scans;
  std::string test = finals.empty() ? "if (!" : "if (";
  for (const Buffer &buffer : buffers)
    if (lists.contains(buffer.host)) {
      append(scans, assignNamed(model, buffer.box.named, arithmetic, printer));
      append(scans, listRows(buffer.host));
    }
  VariableSet needed = model.usage.mentioned;
  needed.insert(model.region.resolution->variables.begin(),
                model.region.resolution->variables.end());
  bool isStaged = !lists.empty() || !model.rowTests.empty();
  DefinitionTest definitions = testDefinitions(model, true);
  ExprPtr safe = both(definitions.holds, isStaged ? sizeTest(model, needed, arithmetic)
                                                  : loadTest(model, needed, arithmetic));
  lines = definitions.preparation;
  if (!isStaged) {
    append(lines, pins(model, function.scalars));
    append(lines, wrappedList(test + (safe ? "((" + printer.expr(safe) + ") && " : "") + name + "(",
                              function.arguments, safe ? "))) {" : ")) {"));
  } else {
    std::string done = printer.names.fresh("offloaded");
    Lines frees;
    append(lines, boxDeclarations);
    for (const Buffer &buffer : buffers)
      if (lists.contains(buffer.host)) {
        lines.push_back("lw_rows " + lists.at(buffer.host) + " = {0};");
        frees.push_back("lw_free_rows(&" + lists.at(buffer.host) + ");");
      }
    lines.push_back("int " + done + " = " + (safe ? printer.expr(safe) : "1") + ";");
    append(lines, pins(model, function.scalars));
    if (!model.rowTests.empty())
      append(lines, braced("if (" + done + ")", testDataRows(model, done, printer)));
    append(scans, wrappedList(done + " = " + name + "(", function.arguments, ");"));
    append(scans, frees);
    append(lines, braced("if (" + done + ")", scans));
    lines.push_back(test + done + ") {");
  }
  if (!finals.empty()) {
    append(lines, indented(finals));
    lines.emplace_back("} else {");
  }
  lines = relevelled(lines, layout);
  append(lines, indented(numberedLinesOf(file, span), layout.level));
  lines.emplace_back("}");
  if (!model.region.source().front()->parent->braced || isStaged)
    lines = braced("", lines, layout);
  return {span.begin, span.end, placed(lines, layout), model.region.function->instanceTest};
}

} // namespace lw
