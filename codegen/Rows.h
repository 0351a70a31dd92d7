// Arrays whose rows lie wherever pointers say, as in `double **` and nested vectors.
#pragma once

#include "codegen/Extremes.h"
#include "codegen/HostArithmetic.h"
#include "codegen/Printer.h"

namespace lw {

bool hasRows(const Variable *variable);
/// Whether subscript number `at` is into a container that has a `size()`.
bool isSized(const Variable &array, size_t at);

/// One row, in C.
struct RowText {
  std::vector<std::string> subscripts;
  /// To its first record.
  std::string pointer;
  /// The records [first, end) hold all that the region touches there.
  std::string first, end;
  std::string written;
};

/// Loops over the rows that the region touches, which load no row pointer that the original might
/// not. With `owned`, the program must also be sure to own each range. They are right where the
/// model's assumptions hold. Throws a Refusal that gives `purpose` where there are no such loops.
Lines scanRows(const Model &model, const Variable *array, bool owned, const std::string &purpose,
               HostArithmetic &arithmetic, Printer &printer,
               const std::function<Lines(const RowText &)> &body);

/// Index expressions, which are right where the model's assumptions hold.
struct RowBox {
  /// Whether anything is touched. The rest means nothing otherwise.
  ExprPtr nonEmpty;
  std::vector<ExprPtr> lows, extents;
  /// The variables in them that are not the user's.
  NamedIndices named;
};
/// Around the first `rank` subscripts of all that the region touches.
RowBox boxOf(const Model &model, const Variable *array, size_t rank, const std::string &purpose,
             VariablePool &pool);

/// The number of rows in a box of rows, in C and as a `double`, which cannot overflow.
std::string countRows(const Model &model, const RowBox &box, HostArithmetic &arithmetic,
                      const Printer &printer);

/// Declarations for the variables, in the user's function.
Lines declareNamed(const NamedIndices &named, Printer &printer);
/// The statements that give them their values there.
Lines assignNamed(const Model &model, const NamedIndices &named, HostArithmetic &arithmetic,
                  Printer &printer);

} // namespace lw
