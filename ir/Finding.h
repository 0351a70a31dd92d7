// What Loopwright tells users, and the exceptions that carry it.
#pragma once

#include <stdexcept>
#include <string>
#include <vector>

namespace lw {

/// Bytes [begin, end) of the main file. Line and column, from 1, are those of `begin`.
struct Span {
  unsigned begin = 0, end = 0, line = 0, column = 0;

  bool contains(const Span &other) const { return begin <= other.begin && other.end <= end; }
};

struct Note {
  Span where;
  std::string message;
};

/// What kind of thing stands in the way, for code that must react to it.
enum class Cause {
  /// Something in the user's code.
  Construct,
  /// The user's steps, which the message names.
  Steps,
  StatementLimit,
  WorkLimit
};

struct Finding {
  Span where;
  std::string message;
  std::vector<Note> notes;
  /// Printed as [loopwright-TAG].
  std::string tag;
  Cause cause = Cause::Construct;
};

/// Loopwright will not rewrite some code: it is illegal to, or it cannot tell.
struct Refusal : std::runtime_error {
  explicit Refusal(Finding why) : std::runtime_error(why.message), finding(std::move(why)) {}
  Finding finding;
};

/// A refusal that points at the construct in the way.
inline Refusal unknown(Span where, std::string message, Cause cause = Cause::Construct) {
  return Refusal({where, std::move(message), {}, "unknown", cause});
}

/// The command line or the input is at fault.
struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Fails on a broken invariant of Loopwright's own. It stays on in every build: stopping is better
/// than emitting wrong code.
inline void invariant(bool holds, const char *what) {
  if (!holds)
    throw std::logic_error(what);
}

} // namespace lw
