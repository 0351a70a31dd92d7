// The memory that a driver must set up for a function: a tree for each parameter and global
// variable, with a branch for each path that the function takes from it.
#pragma once

#include "analyzer/faults/Sketch.h"
#include "ir/Intervals.h"

namespace lw::verification {

/// No driver can be made for the function, or the original fails under it. The message says why.
struct NoDriver : std::runtime_error {
  explicit NoDriver(const std::string &why, std::string remedy = "")
      : std::runtime_error(why), remedy(std::move(remedy)) {}
  /// What the user can do, other than write a `main`.
  std::string remedy;
};

struct Part {
  enum Kind {
    /// A parameter, a global variable, or what the function returns.
    Root,
    Member,
    /// The elements of a declared array, those behind a pointer, and those of a vector or span.
    Declared,
    Pointed,
    Contained
  } kind = Root;
  int id = 0;
  const Part *parent = nullptr;
  std::vector<Part *> children;
  /// Such as `w->bodies`, without subscripts.
  std::string name;

  /// Of a Root.
  const Variable *object = nullptr;
  const Signature::Parameter *parameter = nullptr;
  /// The step from the parent: a Member's field, or the Index of elements. If the function casts
  /// their pointer, `before` and `after` hold that cast.
  Selector step;
  /// The `size()` of Contained elements, if the function asks for it.
  const Variable *length = nullptr;

  /// Set if it is a number.
  const Variable *number = nullptr;
  bool isWritten = false, holdsSize = false;
  /// The function never uses it, but a wrong rewrite might, so it is compared too. A global one
  /// keeps its initial value.
  bool isNeighbour = false;
  /// An integer that callers are likely to keep equal to a size, as in `if (a->n != b->n) return;`.
  bool followsSizes = false;
  /// Code that is not modelled uses the object that it lies in.
  bool isUsedUnseen = false;

  bool isElements() const { return kind >= Declared; }
  const Part &root() const { return parent ? parent->root() : *this; }
  /// The parts with `isElements()` on the way from the root to this one, inclusive. Each takes one
  /// subscript.
  std::vector<const Part *> dimensions() const;
  /// As C writes it, with one subscript for each of those.
  std::string text(const std::vector<std::string> &subscripts) const;
};

/// An integer that decides which iterations run or where they reach, and that the driver can set.
struct Size {
  const Variable *variable = nullptr;
  /// Where the size is stored. Null if it is the distance between two pointer parameters: the
  /// driver then sets `end` to `start` plus the size.
  const Part *part = nullptr;
  const Variable *start = nullptr, *end = nullptr;
  /// The model's variable is `start - end`.
  bool isNegated = false;
  /// It bounds a loop, or the function compares it with a size. False for a mere stride or offset.
  bool boundsLoops = false;

  std::string name() const { return end ? end->name + "-" + start->name : variable->name; }
};

class Memory {
public:
  /// `function` was read for a driver. Global variables that it does not use are left out unless
  /// `otherText` names them too. Throws NoDriver.
  Memory(const Function &function, std::string_view otherText);
  Memory(const Memory &) = delete;

  const Model &model() const { return sketch->model; }
  /// The part for each Index and Fixed of the variable's path; none if the driver has no say in it.
  std::vector<const Part *> dimensionsOf(const Variable *variable) const;
  /// Whether the driver chooses the variable's values.
  bool fills(const Variable *variable) const { return places.contains(variable); }

  const Function &function;
  /// By id.
  std::deque<Part> parts;
  std::vector<const Part *> globals, parameters;
  const Part *result = nullptr;
  std::vector<Size> sizes;
  /// Integers in memory decide on subscripts or bounds, and so must be fit for that.
  bool indexesByData = false;
  /// It divides by an element of an array, or by what it computes.
  bool divides = false;

private:
  Part &addPart(Part part, Part *parent);
  Part *add(const Variable &variable);
  Part *addRoot(const Variable &object);
  void addSizesBesideData();
  void addUnseenUses();
  void addNeighbours(std::string_view otherText);
  void markFollowers();
  void addSize(const Variable *variable);

  std::unique_ptr<Sketch> sketch;
  std::map<const Variable *, Part *> places;
  Variable returned{.name = "the result"};
};

} // namespace lw::verification
