#include "tools/verify/Cases.h"
#include "ir/ExprPrinter.h"
#include "ir/Path.h"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <random>

namespace lw::verification {
namespace {

/// One case under sanitizers stays within these, unless the function has no smaller one.
constexpr double CheckedWork = 4e7, CheckedBytes = 64 << 20;
constexpr double TimedBytes = 256 << 20;
/// A size that only repeats the work, such as a count of time steps, stays within it.
constexpr int64_t MaxRepeats = 50;
constexpr size_t MixedCases = 12, MaxEdges = 8, MaxOverlappingPairs = 10;
constexpr int64_t MaxEdge = 4096, MaxScale = 1 << 28;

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

} // namespace

std::string Case::describe(const Memory &memory) const {
  std::vector<std::string> words;
  for (const Size &size : memory.sizes)
    words.push_back(size.name() + "=" + std::to_string(extents.sizes[words.size()]));
  if (first && first == second)
    words.push_back("rows of '" + first->name + "' that are the same memory");
  else if (first)
    words.push_back(
        "'" + second->name + "' " +
        (offset ? counted(offset / numberIn(*first)->number->type.bytes(), "element") + " into '"
                : "the same memory as '") +
        first->name + "'");
  return joined(words, ", ");
}

CaseChooser::CaseChooser(const Memory &memory, Givens given)
    : memory(memory), givens(std::move(given)) {
  std::tuple<bool, bool, size_t> best;
  std::pair<std::vector<Role>, int64_t> chosen;
  for (int64_t scale : {12, 6, 3, 1, 100, 1000}) {
    base = scale;
    chooseRoles();
    if (fitness() > best) {
      best = fitness();
      chosen = {roles, base};
    }
    if (best == std::tuple(true, true, memory.model().statements.size()) || memory.sizes.empty())
      break;
  }
  if (std::get<size_t>(best) == 0)
    throw NoDriver("at each size that was tried it leaves an array, or does nothing");
  std::tie(roles, base) = chosen;

  double bytes = extentsOf(sizesAt(base))->bytes;
  for (size_t at = 0; at < roles.size(); ++at) {
    std::vector<int64_t> sizes = sizesAt(base);
    sizes[at] = 1000;
    if (std::optional<Extents> more = extentsOf(sizes);
        roles[at] == Full && roles.size() > 1 && more && more->bytes == bytes)
      roles[at] = Repeats;
  }
}

std::vector<int64_t> CaseChooser::sizesAt(int64_t scale) const {
  std::vector<int64_t> sizes;
  sizes.reserve(roles.size());
  for (Role role : roles)
    sizes.push_back(std::array<int64_t, Repeats + 1>{scale, 1, std::max<int64_t>(scale / 4, 1),
                                                     2 * scale + 2, (scale + 2) * (scale + 2), 0,
                                                     std::min(scale, MaxRepeats)}[role]);
  return sizes;
}

std::optional<Extents> CaseChooser::extentsOf(std::vector<int64_t> sizes) const {
  for (size_t at = 0; at < sizes.size(); ++at)
    if (auto given = givens.find(memory.sizes[at].name()); given != givens.end())
      sizes[at] = int64_t(given->second);
  return extentsAt(memory, sizes, givens);
}

std::tuple<bool, bool, size_t> CaseChooser::fitness() const {
  std::optional<Extents> extents = extentsOf(sizesAt(base));
  if (!extents || extents->runningStatements == 0)
    return {bool(extents), false, 0};
  return {true, extents->isUsual, extents->runningStatements};
}

void CaseChooser::chooseRoles() {
  roles.assign(memory.sizes.size(), Full);
  auto best = fitness();
  auto attempt = [&](size_t at, Role role, bool winsTies) {
    Role old = std::exchange(roles[at], role);
    if (auto own = fitness(); own > best || (winsTies && own == best))
      best = own;
    else
      roles[at] = old;
  };
  // Strides and offsets are as small as they can be.
  for (size_t at = 0; at < roles.size(); ++at)
    if (!memory.sizes[at].boundsLoops)
      attempt(at, One, true);
  for (size_t at = 0; at < roles.size(); ++at)
    for (Role role : {Quarter, Double, Square, One, Zero})
      if (best < std::tuple(true, true, memory.model().statements.size()))
        attempt(at, role, false);
}

std::vector<Case> CaseChooser::casesToCheck(const std::vector<int64_t> &edges,
                                            bool withOverlaps) const {
  Case usual{*extentsOf(sizesAt(base))};
  std::vector<Case> cases{usual, {usual.extents, 1}};
  auto add = [&](const std::vector<int64_t> &sizes) {
    std::optional<Extents> extents = extentsOf(sizes);
    if (!extents || extents->work > CheckedWork || extents->bytes > CheckedBytes)
      return false;
    if (std::ranges::none_of(cases,
                             [&](auto &known) { return known.extents.sizes == extents->sizes; }))
      cases.push_back({*extents, int(cases.size())});
    return true;
  };
  auto addEachAlone = [&](int64_t value) {
    for (size_t at = 0; at < roles.size(); ++at) {
      std::vector<int64_t> sizes = sizesAt(base);
      sizes[at] = value;
      add(sizes);
    }
  };
  for (int64_t scale : {-1, 0, 1, 2, 3, 4, 5, 7, 17, 37, 67})
    add(sizesAt(scale));
  for (int64_t value : {0, 1, 2})
    addEachAlone(value);
  std::mt19937 random;
  for (size_t count = 0; count < MixedCases; ++count) {
    std::vector<int64_t> sizes(roles.size());
    std::ranges::generate(sizes, [&] { return 1 + random() % (3 * base); });
    add(sizes);
  }
  // A loop may leave out a border on either side.
  for (int64_t edge : edges)
    for (int64_t scale : {edge - 1, edge, edge + 1, edge + 2, edge + 3, 2 * edge + 1})
      if (!add(sizesAt(scale)) && scale != edge - 1 && scale != edge + 2)
        addEachAlone(scale);
  // It reaches the end of a declared array, if that is near.
  add(caseOfWork(CheckedWork / 8).extents.sizes);
  std::ranges::stable_sort(cases, {}, [](const Case &each) { return each.extents.work; });

  // Rewritten code may leave little work to the original loops, without looking at pointers.
  Case shared = caseOfWork(1e5);
  if (withOverlaps)
    addOverlaps(shared.extents.work < usual.extents.work ? usual : shared, cases);
  return cases;
}

void CaseChooser::addOverlaps(const Case &plain, std::vector<Case> &cases) const {
  auto isWritten = [](const Part &part) { return anyBelow(part, &Part::isWritten); };
  auto steers = [&](const Part *number) {
    return number->holdsSize || (memory.indexesByData && !number->number->type.isReal());
  };
  size_t pairs = plain.extents.work > CheckedWork ? MaxOverlappingPairs - 1 : 0;
  for (const Part &first : memory.parts) {
    const Part *own = first.isElements() ? numberIn(first) : nullptr;
    size_t rows = std::ranges::count_if(first.dimensions(), [&](const Part *outer) {
      return outer != &first && plain.extents.parts[outer->id].visited.length() > 1;
    });
    if (own && rows > 0 && first.kind == Part::Pointed && own->isWritten && !steers(own))
      cases.push_back({plain.extents, 0, &first, &first});
    for (const Part &second : memory.parts) {
      if (&first == &second || pairs >= MaxOverlappingPairs ||
          !(isWritten(first) || isWritten(second)))
        continue;
      const Part *other = second.kind == Part::Pointed ? numberIn(second) : nullptr;
      const Signature::Parameter *left = referrerOf(first), *right = referrerOf(second);
      if (!own && left && right && left->referent == right->referent && first.kind == second.kind &&
          first.id < second.id) {
        Case &same = cases.emplace_back(Case{plain.extents, 0, &first, &second});
        joinExtents(first, second, same.extents);
        ++pairs;
      }
      bool isGlobal = first.kind == Part::Declared && !first.parent->parent;
      if (!own || !other || rows > 0 || !(isGlobal || first.kind == Part::Pointed) ||
          (isGlobal && !second.root().parameter) || steers(own) || steers(other) ||
          own->number->type != other->number->type || !mayOverlap(*own->number, *other->number) ||
          std::ranges::any_of(second.dimensions(), [&](const Part *outer) {
            return outer != &second && plain.extents.parts[outer->id].visited.length() > 1;
          }))
        continue;
      const Extents::Subscripts &outer = plain.extents.parts[first.id],
                                &inner = plain.extents.parts[second.id];
      int64_t number = own->number->type.bytes();
      int64_t row = outer.elementBytes > number   ? outer.elementBytes
                    : plain.extents.sizes.empty() ? number
                                                  : number * std::ranges::max(plain.extents.sizes);
      for (int64_t offset :
           std::set<int64_t>{first.id < second.id || isGlobal ? 0 : number, number, row})
        if (offset < outer.allocated.length() * outer.elementBytes &&
            (!isGlobal ||
             (inner.allocated.low == 0 && offset + inner.allocated.length() * inner.elementBytes <=
                                              outer.allocated.length() * outer.elementBytes)))
          cases.push_back({plain.extents, 0, &first, &second, offset});
      ++pairs;
    }
  }
}

Case CaseChooser::caseOfWork(double work) const {
  auto fitting = [&](int64_t scale) {
    std::optional<Extents> extents = extentsOf(sizesAt(scale));
    return extents && extents->work <= work && extents->bytes <= TimedBytes ? extents
                                                                            : std::nullopt;
  };
  int64_t low = base, high = 2 * base;
  for (; high < MaxScale && !roles.empty() && fitting(high); high *= 2)
    low = high;
  while (high - low > 1)
    (fitting((low + high) / 2) ? low : high) = (low + high) / 2;
  // A round number reads better, and is unlikely to be a power of two, which caches dislike.
  int64_t unit = 1;
  while (low / unit >= 100)
    unit *= 10;
  bool endsArray = !extentsOf(sizesAt(low + 1));
  std::optional<Extents> rounded = endsArray ? std::nullopt : fitting(low / unit * unit);
  return {rounded ? *rounded : *extentsOf(sizesAt(low))};
}

std::vector<int64_t> edgesOf(const std::string &original, const std::string &rewritten) {
  std::map<int64_t, int> surplus;
  for (auto [text, weight] : {std::pair<llvm::StringRef, int>(original, -1), {rewritten, 1}})
    while (!text.empty()) {
      llvm::StringRef word =
          text.take_while([](char c) { return llvm::isAlnum(c) || c == '_' || c == '.'; });
      text = text.drop_front(std::max<size_t>(word.size(), 1));
      if (int64_t value = 0; !word.rtrim("uUlL").getAsInteger(0, value))
        surplus[value] += weight;
    }
  std::vector<int64_t> edges;
  for (auto [value, count] : surplus)
    // The cases around a tile's size cover its last iteration.
    if (count > 0 && value >= 6 && value <= MaxEdge &&
        !(surplus.contains(value + 1) && surplus[value + 1] > 0))
      edges.push_back(value);
  std::ranges::stable_sort(edges, {}, [&](int64_t value) { return -surplus[value]; });
  edges.resize(std::min(edges.size(), MaxEdges));
  return edges;
}

} // namespace lw::verification
