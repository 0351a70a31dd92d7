#include "tools/verify/Overlaps.h"
#include "ir/Path.h"

#include <algorithm>

namespace lw::verification {
namespace {

bool anyBelow(const Part &part, const std::function<bool(const Part &)> &test) {
  return test(part) ||
         std::ranges::any_of(part.children, [&](auto *child) { return anyBelow(*child, test); });
}

/// The number at the end of a pointer's or array's subscripts, if that is all that it holds.
const Part *numberIn(const Part &elements) {
  if (elements.number)
    return &elements;
  return elements.children.size() == 1 && elements.children[0]->kind == Part::Declared
             ? numberIn(*elements.children[0])
             : nullptr;
}

/// Whether it is the one place that a pointer parameter or a reference leads to.
const Signature::Parameter *referrerOf(const Part &part) {
  const Part *root = part.kind == Part::Pointed ? part.parent : &part;
  return root->parameter && !root->parameter->referent.empty() && !root->object->restricted &&
                 (root != &part) != root->object->isReference
             ? root->parameter
             : nullptr;
}

/// Gives the parts that two names for one object both reach the room that either needs.
void joinExtents(const Part &a, const Part &b, Extents &extents) {
  for (const Part *mine : a.children)
    for (const Part *theirs : b.children)
      if (mine->isElements() ? theirs->isElements() : sameSelector(mine->step, theirs->step))
        joinExtents(*mine, *theirs, extents);
  Extents::Subscripts &left = extents.parts[a.id], &right = extents.parts[b.id];
  left.allocated = right.allocated = left.allocated.with(right.allocated);
  left.visited = right.visited = left.visited.with(right.visited);
  left.elementBytes = right.elementBytes = std::max(left.elementBytes, right.elementBytes);
}

class OverlapFinder {
public:
  OverlapFinder(const Memory &memory, const Case &plain) : memory(memory), plain(plain) {}

  void addRows(const Part &rows) {
    if (rows.kind == Part::Pointed && dataIn(rows) && dataIn(rows)->isWritten && !isSingle(rows))
      add(rows, rows);
  }

  /// Two names for one struct or class.
  bool addSameObject(const Part &first, const Part &second) {
    const Signature::Parameter *left = referrerOf(first), *right = referrerOf(second);
    if (!left || !right || left->referent != right->referent || first.kind != second.kind ||
        first.id > second.id)
      return false;
    joinExtents(first, second, add(first, second).extents);
    return true;
  }

  /// A pointer into another array of the same numbers.
  bool addShifted(const Part &first, const Part &second) {
    bool isGlobal = first.kind == Part::Declared && !first.parent->parent && !first.isNeighbour;
    const Part *own = isGlobal || first.kind == Part::Pointed ? dataIn(first) : nullptr;
    const Part *other = second.kind == Part::Pointed ? dataIn(second) : nullptr;
    if (!own || !other || !isSingle(first) || !isSingle(second) ||
        (isGlobal && !second.root().parameter) || own->number->type != other->number->type ||
        !mayOverlap(*own->number, *other->number, true))
      return false;
    const Extents::Subscripts &outer = plain.extents.parts[first.id],
                              &inner = plain.extents.parts[second.id];
    const std::vector<int64_t> &sizes = plain.extents.sizes;
    int64_t bytes = own->number->type.bytes();
    auto numbersIn = [&](const Extents::Subscripts &part) {
      return part.allocated.length() * part.elementBytes / bytes;
    };
    int64_t row = outer.elementBytes > bytes ? outer.elementBytes / bytes
                  : sizes.empty()            ? 1
                                             : std::ranges::max(sizes);
    // The same memory is one case for both orders of the two.
    for (int64_t offset : std::set<int64_t>{first.id < second.id || isGlobal ? 0 : 1, 1, row})
      if (offset < numbersIn(outer) &&
          (!isGlobal ||
           (inner.allocated.low == 0 && offset + numbersIn(inner) <= numbersIn(outer)))) {
        Case &shifted = add(first, second);
        shifted.offset = offset;
        shifted.numberBytes = bytes;
      }
    return true;
  }

  std::vector<Case> cases;

private:
  Case &add(const Part &first, const Part &second) {
    return cases.emplace_back(Case{.extents = plain.extents, .first = &first, .second = &second});
  }

  /// Null also for numbers that decide where the function reaches, which no store may change.
  const Part *dataIn(const Part &elements) const {
    const Part *number = numberIn(elements);
    return number && !number->holdsSize && (!memory.indexesByData || number->number->type.isReal())
               ? number
               : nullptr;
  }

  /// Whether it is one block, and not one for each of several rows.
  bool isSingle(const Part &elements) const {
    return std::ranges::none_of(elements.dimensions(), [&](const Part *outer) {
      return outer != &elements && plain.extents.parts[outer->id].visited.length() > 1;
    });
  }

  const Memory &memory;
  const Case &plain;
};

} // namespace

std::vector<Case> withOverlaps(const Memory &memory, const Case &plain, size_t maxPairs) {
  OverlapFinder finder(memory, plain);
  size_t pairs = 0;
  for (const Part &first : memory.parts) {
    finder.addRows(first);
    for (const Part &second : memory.parts)
      if (&first != &second && pairs < maxPairs &&
          (anyBelow(first, &Part::isWritten) || anyBelow(second, &Part::isWritten)))
        pairs += finder.addSameObject(first, second) || finder.addShifted(first, second);
  }
  return finder.cases;
}

} // namespace lw::verification
