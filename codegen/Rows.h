// Arrays whose rows lie wherever pointers say, as in `double **` and nested vectors.
#pragma once

#include "codegen/HostArithmetic.h"
#include "codegen/Printer.h"

namespace lw {

bool hasRows(const Variable *variable);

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

struct RowBox {
  /// The sizes at which anything is touched.
  isl::set nonEmpty;
  std::vector<isl::pw_aff> lows, extents;
};
/// Around the first `rank` subscripts of all that the region touches.
RowBox boxOf(const Model &model, const Variable *array, size_t rank, const std::string &purpose);

} // namespace lw
