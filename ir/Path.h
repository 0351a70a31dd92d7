// Memory as paths from declared objects: `p->rows[i][j]` is p, followed by pointer hops, a field
// and subscripts. Here is how paths are written and laid out, and which may share memory.
#pragma once

#include "ir/Tree.h"

#include <span>

namespace lw {

/// Some memory, with a subscript for each Index of its path.
struct Place {
  const Variable *root = nullptr;
  Path path;
  std::vector<ExprPtr> subscripts;

  bool endsInIndex() const { return !path.empty() && path.back().kind == Selector::Index; }
  /// Adds `offset` to the last subscript.
  void advance(const ExprPtr &offset);
  /// `p` for the place `p[0]`, where p is a pointer or container. Nothing for any other place.
  std::optional<Place> holder() const;
};

Place placeOf(const Expr &access);
/// The Variable for the path. It is made on first use, so equal paths give the same pointer.
const Variable *variableAt(const Function &function, const Variable *root,
                           std::span<const Selector> path);
ExprPtr accessTo(const Function &function, const Place &place, std::string text = "",
                 Span span = {});
ExprPtr addressOf(const Function &function, const Place &place);
/// `to - from`, of two Addresses.
ExprPtr distanceBetween(ExprPtr to, ExprPtr from, Span span);
/// A size that the analysis cannot look into, and that generated code computes from the C text
/// `spelling`, such as `(end - begin)`. Equal spellings give the same Variable.
const Variable *spelledSize(const Function &function, const std::string &name,
                            const std::string &spelling);

/// Changes how a declared object, and so every path from it, is spelled.
void respell(const Function &function, Variable &root, const std::string &spelling);

/// The step from a container to its `size()`.
Selector sizeQuery();
/// The step from a pointer to whether it is not null, as 0 or 1.
Selector nonNullQuery();
/// The `size()` of the container that the array's first subscript goes into; null if it has none.
ExprPtr containerSizeOf(const Function &function, const Variable &array);
bool sameSelector(const Selector &a, const Selector &b);
bool samePath(std::span<const Selector> a, std::span<const Selector> b);

/// The variable as C, up to the first subscript that is not given. For `a[][].v[]`, {"i"} gives
/// `a[i]`, and {"i", "j"} gives `a[i][j].v`.
std::string textOf(const Variable &variable, const std::vector<std::string> &subscripts);
/// Like `textOf`, but a pointer to the elements that the next subscript would choose among, such as
/// `v.data()` for a vector. If no subscript is missing, the element's address.
std::string pointerText(const Variable &variable, const std::vector<std::string> &subscripts = {});
/// `textOf` with `count` zeros, for `sizeof`.
std::string firstText(const Variable &variable, size_t count);

/// Whether it lies within its declared object, with no pointer or reference on the way.
bool isDirect(const Variable &variable);
/// Like `isDirect`, but also true through a cast of a declared array, as in `((char *)a)[i]`.
bool liesInObject(const Variable &variable);
/// Whether it is a property of a pointer or container, such as `v.size()`, and not memory.
bool isQuery(const Variable &variable);
/// An array of pointers or containers.
inline bool isTable(const Variable &variable) {
  return variable.kind == Variable::Object && !variable.extents.empty();
}
/// Whether C promises that subscript number `at` stays below its extent.
bool isBounded(const Variable &variable, size_t at);

/// The subscripts of an array variable fall in three groups. In `a[r][i].v[k]`, with `a` an array
/// of pointers, r picks a row, i a record within it, and k a number within that.
struct ElementLayout {
  /// How many subscripts pick a row, and how many a row and a record.
  size_t rowRank = 0, recordRank = 0;
  /// How many steps of the path lead up to the record.
  size_t recordSteps = 0;
  int64_t recordBytes = 0;
  /// In bytes: where the numbers start within a record, and the stride of each later subscript.
  int64_t offset = 0;
  std::vector<int64_t> strides;
  /// False where each record is a single number, as in a plain `double a[n][n]`.
  bool inRecord = false;
  /// Whether the rows cannot overlap, as those of nested vectors. Those of a `double **` can.
  bool rowsAreOwned = true;
};
ElementLayout layoutOf(const Variable &array);
/// The array of whole records: `p[]` for `p[].x`.
const Variable *recordsOf(const Function &function, const Variable &array);
/// Whether both are parts of the same records, as `p[].x` and `p[].y` are.
bool sameRecords(const Variable &a, const Variable &b);

/// Whether C lets two different variables share memory. Under `strictAliasing`, a number can
/// overlap a stored pointer only if it is a byte or a member of a union.
bool mayOverlap(const Variable &a, const Variable &b, bool strictAliasing);
/// Whether they are two views of one piece of memory: members of a union, or an array and a cast
/// of it.
bool areViews(const Variable &a, const Variable &b);
/// The declared array or pointer at whose first byte the variable surely starts, or null.
const Variable *startOf(const Variable &variable);

} // namespace lw
