// Integer expressions as isl functions, with C's rules for conversion, wrapping and division.
#pragma once

#include "polyhedral/Model.h"

namespace lw {

/// Where a condition can be true and where it can be false. They overlap where data decides.
struct Truth {
  isl::set mayHold, mayFail;
  bool exact = true;
};

/// Σ coefficient · Π factors, as in the subscript `(i*n + j)*m + k`.
struct Term {
  /// Indices into `AffineReader::factors`, sorted. Factors mention no counter.
  std::vector<int> factors;
  isl::pw_aff coefficient;
};
struct Polynomial {
  std::vector<Term> terms;
  /// The fewest value bits of any type that the sum passes through and could wrap in.
  int bits = 64;
};

/// Records in the model the sizes, constants and assumptions that its answers rely on. An answer is
/// valid for the instances in `where`.
class AffineReader {
public:
  /// With `symbolic`, named constants stay sizes where that keeps the expression affine.
  AffineReader(Model &model, bool symbolic);

  std::optional<isl::pw_aff> value(const ExprPtr &expr, const isl::set &where);
  /// The same, but exact only modulo 2^64, which is all that an address needs.
  std::optional<isl::pw_aff> subscript(const ExprPtr &expr, const isl::set &where);
  std::optional<Polynomial> polynomial(const ExprPtr &expr, const isl::set &where);
  Truth truth(const ExprPtr &condition, const isl::set &where) {
    return truth(condition, where, false);
  }
  /// The same for a condition that decides whether code runs. `flagTests` in it count as data.
  Truth branch(const ExprPtr &condition, const isl::set &where) {
    return truth(condition, where, true);
  }
  /// An array's extent, which is a size of its own if it is not affine.
  isl::pw_aff extent(const ExprPtr &expr);

  /// Whether a run-time test can rule `violations` out and leave `where` of a useful size.
  bool avoidable(const isl::set &violations, const isl::set &where) const;
  bool impossible(const isl::set &instances) const;
  /// Rules out every size at which there is one of `violations`.
  void assume(Assumption::Kind kind, Span span, const std::string &what,
              const isl::set &violations);
  /// The sizes for which the set has an instance.
  isl::set sizesOf(const isl::set &instances) const;
  bool variesWithCounters(const isl::pw_aff &value) const;

  struct Wrap {
    Span span;
    isl::set violations;
  };
  /// While set, possible wraps are listed here and taken not to happen. A loop's test needs this:
  /// where it is evaluated is known only once it has been read.
  std::vector<Wrap> *deferredWraps = nullptr;

  /// Of the loops around the expression, within the region.
  Variables counters;
  /// Of the loops around the region.
  Variables outerCounters;
  std::vector<isl::pw_aff> factors;
  /// While set, a large constant counts as a factor of polynomials too.
  bool constantFactors = false;

  std::set<const Expr *> flagTests;

private:
  Truth truth(const ExprPtr &condition, const isl::set &where, bool isBranch);
  std::optional<isl::pw_aff> congruent(const ExprPtr &expr, const isl::set &where);
  std::optional<isl::pw_aff> scalar(const ExprPtr &expr, const isl::set &where);
  std::optional<isl::pw_aff> cast(const ExprPtr &expr, const isl::set &where);
  std::optional<isl::pw_aff> product(const ExprPtr &expr, const isl::set &where);
  std::optional<isl::pw_aff> byConstant(const ExprPtr &expr, const isl::set &where);
  std::optional<int64_t> fold(const ExprPtr &expr, const isl::set &where);
  std::optional<Polynomial> multiply(Polynomial left, Polynomial right);
  isl::pw_aff wrapped(const isl::pw_aff &value, const Expr &expr, const isl::set &where);
  isl::pw_aff size(const Variable *variable);
  isl::pw_aff derived(const ExprPtr &written);
  bool isInvariant(const ExprPtr &expr) const;

  Model &model;
  bool symbolic;
};

} // namespace lw
