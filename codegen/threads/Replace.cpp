#include "codegen/threads/Replace.h"
#include "codegen/FinalValues.h"
#include "codegen/FoldedCalls.h"
#include "codegen/Guard.h"
#include "codegen/Rows.h"
#include "codegen/kernels/Arguments.h"
#include "codegen/kernels/Work.h"
#include "codegen/threads/Functions.h"

namespace lw {
namespace {

/// Adds a table with a pointer to each row that the region touches, and returns its name.
std::string addTable(const Model &model, const Buffer &buffer, Allocation &allocation,
                     HostArithmetic &arithmetic, Printer &printer) {
  auto text = [&](const ExprPtr &index) {
    return "(" + printer.expr(arithmetic.narrow(index, model.assumed())) + ")";
  };
  std::string name = printer.names.fresh(buffer.host->name + "_rows"),
              type = printer.type(buffer.host->type);
  std::vector<std::string> sides;
  for (const ExprPtr &extent : buffer.extents)
    sides.push_back("(__SIZE_TYPE__)" + text(binary(Op::Max, extent, integer(1))));
  allocation.declarations.push_back(type + " **" + name + " = 0;");
  allocation.statements.push_back(name + " = (" + type + " **)__builtin_calloc(" +
                                  joined(sides, " * ") + ", sizeof *" + name + ");");
  allocation.pointers.push_back(name);
  Lines scan = scanRows(
      model, buffer.host, false, TablePurpose, arithmetic, printer, [&](const RowText &row) {
        std::string position =
            positionOfRow(model, buffer, row, printer.type(IndexType), arithmetic, printer);
        return Lines{joined({name, "[", position, "] = (", type, " *)", row.pointer, ";"}, "")};
      });
  append(allocation.statements, braced("if (" + name + ")", scan));
  return name;
}

} // namespace

void replaceByCall(const SourceFile &file, const Outline &outline, const VerifiedPlan &plan,
                   Thresholds least, OutlinedFile &output) {
  const Model &model = outline.model;
  Span span = model.region.span();
  VariablePool pool;
  DeviceProgram program(model, outline.constraints, plan, Device::Threads,
                        buffersInPlace(model, outline.constraints, pool), pool);
  if (program.kernels.empty())
    throw unknown(span, "nothing in it ever runs");

  Printer printer(Dialect::C, namesBeside(file), file.c89);
  HostArithmetic arithmetic(model);
  FunctionRequest request{output.nameFor(model.region),
                          least.region > 0 ? hasEnoughWork(model, least.region) : nullptr,
                          least.threads};
  FoldedCalls folded = findFoldedCalls(model, file.c89);
  request.constants = folded.constants;
  Allocation allocation;
  for (const Buffer &buffer : program.buffers)
    if (buffer.isTable)
      request.tables[buffer.host] = addTable(model, buffer, allocation, arithmetic, printer);
  Functions functions = printFunctions(file, model, program, request, pool);
  Lines finals = finalValues(model, arithmetic, printer);
  Guard guard = buildGuard(model, allocation, arithmetic, printer, true);
  append(guard.conditions, folded.conditions);
  append(guard.conditions, folded.constantTests);

  Lines lines = guard.preparation;
  append(lines, pins(model, functions.scalars));
  std::string start = finals.empty() ? "if (!(" : "if ((";
  for (std::string &condition : guard.conditions)
    if (condition.find_first_of("|?") != std::string::npos)
      condition = "(" + condition + ")";
  if (!guard.conditions.empty()) {
    append(lines, wrappedList(start, guard.conditions, " &&", " &&"));
    start = "    ";
  }
  append(lines, wrappedList(start + request.name + "(", functions.arguments, "))) {"));
  if (!finals.empty()) {
    append(lines, indented(finals));
    lines.emplace_back("} else {");
  }
  Layout layout = layoutAt(file, span);
  lines = relevelled(lines, layout);
  append(lines, indented(linesOf(file, span), layout.level));
  lines.emplace_back("}");
  for (const std::string &pointer : allocation.pointers)
    lines.push_back("__builtin_free(" + pointer + ");");
  output.add(model.region, functions.support, functions.definitions,
             {span.begin, span.end, placed(braced("", lines, layout), layout),
              model.region.function->instanceTest});
}

} // namespace lw
