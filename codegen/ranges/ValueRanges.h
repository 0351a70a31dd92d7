// Bounds, found at run time, for integers that are not affine.
//
// Arithmetic is followed in intervals (support/ranges.h), which the tests around a value narrow.
// What a loop loads or carries along is bounded by a scan, which runs that part of the region
// ahead:
//
//     x[3 * at[i] + 1]     =>     for (i ...) { low = min(low, at[i]); high = max(high, at[i]); }
//                                 lw_sum(lw_multiple(lw_point(3), lw_between(low, high)),
//                                 lw_point(1))
#pragma once

#include "codegen/HostArithmetic.h"
#include "codegen/Printer.h"
#include "codegen/ranges/Slice.h"

namespace lw {

class ValueRanges {
public:
  ValueRanges(const Model &model, HostArithmetic &arithmetic, Printer &printer)
      : model(model), arithmetic(arithmetic), printer(printer) {}

  /// A `struct lw_range` with every value that `value` has where the reference is made, if the
  /// model's assumptions hold. Null if nothing bounds it.
  ExprPtr of(const ExprPtr &value, const Reference &reference);

  struct Scan {
    /// The range that it finds.
    const Variable *result;
    /// The same for two scans that would find the same.
    std::string text;
    VariableSet steering;
    Lines declaration, statements;
  };
  /// Those that must run before `range` is computed.
  std::vector<const Scan *> scansFor(const ExprPtr &range) const;

private:
  /// `left op right` is true, for an `op` from Lt to Ge.
  struct Fact {
    Op op;
    ExprPtr left, right;
    Site site;
  };
  using Facts = std::vector<Fact>;

  Facts factsAt(const Site &site) const;
  static void addFacts(const ExprPtr &test, bool holds, const Site &site, Facts &facts);
  bool isInvariant(const ExprPtr &value) const;
  bool keepsItsValue(const ExprPtr &value) const;

  /// These give null for a value without bounds. The site is the nearest around the value.
  ExprPtr range(const ExprPtr &value, Site site, const Facts &facts);
  ExprPtr trueRange(const ExprPtr &value, const Site &site, const Facts &facts);
  ExprPtr byOperands(const ExprPtr &value, const Site &site, const Facts &facts);
  ExprPtr ofCounter(const ExprPtr &counter, const Site &site, const Facts &facts);
  ExprPtr ofScalar(const ExprPtr &scalar, const Site &site);
  ExprPtr ofLoad(const ExprPtr &load, const Site &site);
  ExprPtr scanned(const ExprPtr &value, const Site &site);

  const Model &model;
  HostArithmetic &arithmetic;
  Printer &printer;
  VariablePool pool;
  std::deque<Scan> scans;
  /// The scalars whose assignments are being followed, and whether those have failed to bound one.
  VariableSet following;
  bool metRecurrence = false;
  std::map<const Variable *, ExprPtr> scalars;
  size_t steps = 0;
};

} // namespace lw
