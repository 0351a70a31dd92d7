// Prints the lowered tree as C that is also C++, or as OpenCL C 1.2.
#pragma once

#include "codegen/Code.h"
#include "codegen/Names.h"

namespace lw {

enum class Dialect {
  /// Among the user's statements, with no header to rely on.
  C,
  /// In generated functions that include the runtime's header.
  HostC,
  OpenCl
};

using Lines = std::vector<std::string>;

class Printer {
public:
  Printer(Dialect dialect, Names names) : names(std::move(names)), dialect(dialect) {}

  std::string type(Type type) const;
  std::string expr(const ExprPtr &expr) const { return print(expr, 0); }
  /// From `for` to the closing parenthesis. The counter must have its name already.
  std::string forHeader(const Code &loop, bool declares) const;
  /// Indented by two spaces a level.
  Lines statements(const Codes &codes);

  Names names;
  /// Integers that are held as indices, whatever their own types.
  VariableSet widened;
  std::function<Lines(const Code &)> slot;

private:
  std::string print(const ExprPtr &expr, int outerPrecedence) const;
  std::string literal(const Expr &expr) const;
  std::string accessText(const Expr &expr) const;
  std::string assignment(const Expr &expr) const;
  std::string infix(const Expr &expr) const;
  std::string call(const std::string &function, const std::vector<ExprPtr> &arguments) const;
  void statement(const Code &code, Lines &out);
  void governed(const std::string &header, const Codes &body, bool forceBraces, Lines &out);

  Dialect dialect;
};

/// Several lanes of memory that holds single values. It is printed through the type `lw_TYPE`,
/// which the program must define as TYPE with the alignment of one lane.
bool isVectorAccess(const Expr &expr);

Lines indented(Lines lines, const std::string &indent = "  ");
void append(Lines &lines, const Lines &more);
std::string joined(const std::vector<std::string> &parts, const std::string &separator);
/// `head` and the comma-separated items and `tail`, on as few lines of about 90 columns as can be.
Lines wrappedList(const std::string &head, const std::vector<std::string> &items,
                  const std::string &tail, const std::string &separator = ",");
/// Breaks long lines of generated code. Lines with a directive or a string stay whole.
Lines wrapped(const Lines &lines);
/// A C string literal whose value is `text`, whatever that holds.
std::string quoted(std::string_view text);

} // namespace lw
