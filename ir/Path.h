// Memory as paths from declared objects: how they are written, laid out, and what they may share.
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
  /// Moves along the last Index by an index expression.
  void advance(const ExprPtr &offset);
  /// The pointer or container, if this is the first of its elements.
  std::optional<Place> holder() const;
};

Place placeOf(const Expr &access);
/// The function's one variable for the path.
const Variable *variableAt(const Function &function, const Variable *root,
                           std::span<const Selector> path);
ExprPtr accessTo(const Function &function, const Place &place, std::string text = "",
                 Span span = {});
ExprPtr addressOf(const Function &function, const Place &place);
/// `to - from`, of two Addresses.
ExprPtr distanceBetween(ExprPtr to, ExprPtr from, Span span);
/// A scalar that only C can compute, from `spelling`.
const Variable *spelledSize(const Function &function, const std::string &name,
                            const std::string &spelling);

/// Changes how a declared object, and so every path from it, is spelled.
void respell(const Function &function, Variable &root, const std::string &spelling);

Selector sizeQuery();
/// The `size()` of the container that the array's first subscript goes into; null if it has none.
ExprPtr containerSizeOf(const Function &function, const Variable &array);
bool sameSelector(const Selector &a, const Selector &b);
bool samePath(std::span<const Selector> a, std::span<const Selector> b);

/// C's text for the variable as far as the subscripts reach.
std::string textOf(const Variable &variable, const std::vector<std::string> &subscripts);
/// The same as a pointer to what the next subscript would choose among.
std::string pointerText(const Variable &variable, const std::vector<std::string> &subscripts = {});
/// `textOf` with `count` zeros, for `sizeof`.
std::string firstText(const Variable &variable, size_t count);

/// Whether it lies within its declared object, with no pointer or reference on the way.
bool isDirect(const Variable &variable);
/// The same, or behind a cast of an array that does.
bool liesInObject(const Variable &variable);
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
  /// Of the path up to the record.
  size_t recordSteps = 0;
  int64_t recordBytes = 0;
  /// In bytes: where the numbers start within a record, and the stride of each later subscript.
  int64_t offset = 0;
  std::vector<int64_t> strides;
  /// Whether a record is more than the number itself.
  bool inRecord = false;
  /// Whether containers keep the rows apart.
  bool rowsAreOwned = true;
};
ElementLayout layoutOf(const Variable &array);
/// The array of whole records.
const Variable *recordsOf(const Function &function, const Variable &array);
/// Whether they are parts of the same records.
bool sameRecords(const Variable &a, const Variable &b);

/// Whether C lets two different variables share memory. Under `strictAliasing`, the only numbers
/// that share with a pointer are bytes and members of unions.
bool mayOverlap(const Variable &a, const Variable &b, bool strictAliasing);
/// Whether they are two views of one piece of memory: members of a union, or an array and a cast
/// of it.
bool areViews(const Variable &a, const Variable &b);
/// The declared array or pointer at whose first byte the variable surely starts, or null.
const Variable *startOf(const Variable &variable);

} // namespace lw
