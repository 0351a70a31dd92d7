#include "codegen/threads/Replace.h"
#include "codegen/FinalValues.h"
#include "codegen/FoldedCalls.h"
#include "codegen/Guard.h"
#include "codegen/LoopPragma.h"
#include "codegen/Rows.h"
#include "codegen/Support.h"
#include "codegen/kernels/Arguments.h"
#include "codegen/threads/Functions.h"

namespace lw {
namespace {

/// Adds a table with a pointer to each row that the region touches, and returns its name.
std::string addTable(const Model &model, const Buffer &buffer, Allocation &allocation,
                     HostArithmetic &arithmetic, Printer &printer) {
  std::string name = printer.names.fresh(buffer.host->name + "_rows"),
              type = printer.type(buffer.host->type);
  allocation.declarations.push_back(type + " **" + name + " = 0;");
  append(allocation.declarations, declareNamed(buffer.box.named, printer));
  append(allocation.statements, assignNamed(model, buffer.box.named, arithmetic, printer));
  append(allocation.statements,
         allocate(name, type + " *", countRows(model, buffer.box, arithmetic, printer),
                  printer.names));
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

Outlined printThreads(const SourceFile &file, const Model &model, const DeviceProgram &program,
                      VariablePool &pool, const std::string &name, const Thresholds &least) {
  Span span = model.region.span();
  Layout layout = layoutAt(file, span);
  std::optional<LoopPragma> pragma = pragmaOf(file, model.region);
  Lines original = linesOf(file, span);
  if (pragma) {
    Lines above = linesOf(file, {pragma->begin, span.begin});
    original.insert(original.begin(), above.begin(), above.end() - 1);
    span.begin = pragma->begin;
  }
  Printer printer(Dialect::C, namesBeside(file), file.c89);
  HostArithmetic arithmetic(model);
  FunctionRequest request{name, least.threads};
  FoldedCalls folded = findFoldedCalls(model, file.c89);
  request.constants = folded.constants;
  Allocation allocation;
  for (const Buffer &buffer : program.buffers)
    if (buffer.isTable) {
      request.callerNames[buffer.host] = addTable(model, buffer, allocation, arithmetic, printer);
      for (const Variable *bound : buffer.box.named.variables)
        request.callerNames[bound] = printer.names.of(bound);
    }
  Functions functions = printFunctions(file, model, program, request, pool);
  Lines finals = finalValues(model, arithmetic, printer);
  ExprPtr worthwhile = replaceParts(least.worthwhile, [&](const ExprPtr &e) {
    if (e->op == Op::Helper)
      require(functions.support, Support::Machine);
    bool loads =
        anyNode(e, [](const Expr &part) { return part.variable && part.variable->isArray(); });
    return e->type == IndexType && !loads ? arithmetic.narrow(e, model.assumed()) : nullptr;
  });
  Guard guard = buildGuard(model, allocation, arithmetic, printer, true, worthwhile);
  for (Support piece : guard.support)
    require(functions.support, piece);
  append(guard.conditions, folded.conditions);
  append(guard.conditions, folded.constantTests);

  Lines lines = pragma ? pragma->hidePrivates() : Lines();
  append(lines, guard.preparation);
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
  lines = relevelled(lines, layout);
  append(lines, indented(original, layout.level));
  lines.emplace_back("}");
  for (const std::string &pointer : allocation.pointers)
    lines.push_back("__builtin_free(" + pointer + ");");
  return {functions.support,
          functions.definitions,
          {span.begin, span.end, placed(braced("", lines, layout), layout),
           model.region.function->instanceTest}};
}

} // namespace lw
