// What the meaning of some code rests on, beside its own text.
#pragma once

#include "ir/Finding.h"

namespace lw {

/// What compiler flags, and the pragmas and attributes that stand for them, make of the language.
struct Semantics {
  enum Overflow { Undefined, Wraps, Traps } signedOverflow = Undefined;
  /// Whether a store of a number, other than a byte, surely leaves pointers alone.
  bool strictAliasing = false;
  bool mathSetsErrno = true;
  /// Arithmetic on constants must wait for the rounding mode of the run.
  bool dynamicRounding = false;
};

struct Reliance {
  enum Kind {
    /// The macro `name` is defined as `text`, which starts with its parameters if it has any.
    Macro,
    /// `text` is true as the test of an `#if`.
    Condition,
    /// `text` is true as a constant expression.
    Constant,
    /// The function with the symbol `name` is linked as it was read, which the BodyMark `text`
    /// tells.
    Linked,
    /// Nothing can be tested, and `text` says why the code must stay as it is.
    Obstacle
  } kind = Macro;
  /// Which rewrites it concerns. Each also has the concerns before it.
  enum Concern { AnyRewrite, Outlining, OutliningFloatingPoint } concern = AnyRewrite;
  std::string name, text;
  /// What to try a function-like Macro on, in parentheses.
  std::string arguments;
  /// The macros whose expansions hold this one.
  std::vector<std::string> within;

  bool operator==(const Reliance &) const = default;
};

/// The code at `where` relies on it. So does all code inside `where`.
struct PlacedReliance {
  Span where;
  Reliance reliance;
};

} // namespace lw
