// Loopwright's vocabulary on top of isl, with every call that isl's C++ bindings lack.
//
// Most sets and functions are kept in *named form*: counters and sizes alike are isl parameters,
// each identified by its Variable, so no code tracks the position of a dimension. A `tuple` turns
// chosen names into dimensions where a relation between two instances is needed.
//
// The bindings throw when a null object is copied, so structs hold none.
#pragma once

#include "ir/Expr.h"
#include "polyhedral/Remembered.h"
#include "polyhedral/Solver.h"

namespace lw {

using Variables = std::vector<const Variable *>;

isl::id idOf(const Variable *variable);
/// Null for a name that no variable stands behind.
const Variable *variableOf(const isl::id &id);
isl::id plainId(const std::string &name);

isl::set everything();
isl::set nothing();
isl::pw_aff constant(int64_t value);
isl::pw_aff constant(const isl::val &value);
isl::pw_aff named(const isl::id &id);
inline isl::pw_aff named(const Variable *variable) {
  return named(idOf(variable));
}
isl::val number(int64_t value);
/// Nothing for infinities, fractions and integers beyond 64 bits.
std::optional<int64_t> toInteger(const isl::val &value);
std::optional<int64_t> asConstant(const isl::pw_aff &value);

/// The factor of the variable in an affine function of one piece.
int64_t coefficientOf(const isl::pw_aff &value, const Variable *variable);

isl::val smallest(Type type);
isl::val largest(Type type);
isl::set withinType(const isl::pw_aff &value, Type type);
/// low <= value < high
isl::set within(const isl::pw_aff &value, const isl::pw_aff &low, const isl::pw_aff &high);
/// Where the comparison `op` is true.
isl::set compare(Op op, const isl::pw_aff &a, const isl::pw_aff &b);
/// The greatest multiple of `size` that is not above `value`.
isl::pw_aff roundDown(const isl::pw_aff &value, int64_t size);

isl::multi_id tuple(const isl::id &name, const std::vector<isl::id> &members);
isl::multi_id tuple(const std::string &name, const Variables &members);
/// `count` fresh names, the same on each call.
std::vector<isl::id> coordinates(size_t count);

/// In named form, with `coordinates` for the dimensions of a set that has no tuple name.
isl::set bindCoordinates(const isl::set &set);

/// The map from each `instance` to the given functions of its members.
isl::map image(const isl::multi_id &instance, const std::vector<isl::pw_aff> &values);
/// Pairs whose first member has the lexicographically smaller image.
isl::map precedes(const isl::map &first, const isl::map &second);
/// Pairs whose first member has the greater one.
isl::map follows(const isl::map &first, const isl::map &second);
/// Pairs with the same image.
isl::map coincides(const isl::map &first, const isl::map &second);

isl::map withoutRangeName(const isl::map &map);
isl::map withoutCoordinate(const isl::map &map, int position);
/// A cheap test: functions that are equal but written differently may fail it.
bool looksEqual(const isl::pw_aff &a, const isl::pw_aff &b);

struct LastImages {
  isl::map images;
  /// The part of the domain that has none.
  isl::set without;
};
/// The lexicographically greatest image of each point of `domain`.
LastImages lastImages(const isl::map &map, const isl::set &domain);

isl::set without(const isl::set &set, const Variables &variables);
bool involves(const isl::set &set, const Variable *variable);
bool involves(const isl::pw_aff &value, const Variable *variable);
/// Whether it is finite for any one value of the sizes.
bool isBounded(const isl::set &set);
/// The variables that the set constrains.
VariableSet variablesOf(const isl::set &set);

/// A superset of `without`, found as if the variables were real numbers. It has no divisions, and
/// so stays cheap to work with where the exact answer does not.
isl::set roughlyWithout(const isl::set &set, const Variables &variables);
/// A convex superset whose faces are parallel to the set's own.
isl::set simpleHull(const isl::set &set);
/// For each convex piece of a set without divisions, the functions that are at least 0 in it.
std::vector<std::vector<isl::pw_aff>> inequalitiesOf(const isl::set &set);

struct Bounds {
  isl::pw_aff lowest, highest;
};
/// The range of `value` over `set` as `variables` vary, defined where there is any value.
Bounds boundsOf(const isl::pw_aff &value, const isl::set &set, const Variables &variables);

struct ConstantBounds {
  std::optional<int64_t> lowest, highest;
};
/// The range of one dimension of a non-empty set, over all sizes.
ConstantBounds constantBounds(const isl::set &set, int dimension);
/// The same for a function in named form.
ConstantBounds constantBounds(const isl::pw_aff &value, const isl::set &where);

/// Keeps the points whose coordinate has the sign of `sign`.
isl::set withSign(const isl::set &set, int dimension, int sign);
isl::set withValue(const isl::set &set, int dimension, int64_t value);
/// The same for a coordinate of the images.
isl::map withValue(const isl::map &map, int dimension, int64_t value);

struct Sample {
  std::vector<std::pair<const Variable *, int64_t>> sizes;
  std::vector<int64_t> coordinates;
};
/// A point of a non-empty set, small and free of negative numbers where the set allows.
Sample smallSample(const isl::set &set);

} // namespace lw
