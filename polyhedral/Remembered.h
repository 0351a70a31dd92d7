// Operations on relations that remember their results from one region of a file to the next.
//
// Long loop bodies have thousands of dependences but few different relations. isl shares an object
// when it is copied, so an object's address tells at once that a question has been asked before.
#pragma once

#include <isl/cpp.h>

#include <map>
#include <unordered_map>

namespace lw {

/// A key that stands for one isl object, and keeps it alive so that its address is not used again.
/// Their order differs from run to run, so nothing may iterate over them.
template <class Object> struct Identity {
  Identity(const Object &object) : object(object) {}
  auto operator<=>(const Identity &other) const {
    return std::compare_three_way()(object.get(), other.object.get());
  }
  bool operator==(const Identity &other) const { return object.get() == other.object.get(); }

  Object object;
};

namespace remembered {

/// One object for all that are written alike.
isl::map shared(const isl::map &map);
isl::set shared(const isl::set &set);
isl::pw_aff shared(const isl::pw_aff &value);

isl::map intersection(const isl::map &a, const isl::map &b);
/// Coalesced.
isl::map unionOf(const isl::map &a, const isl::map &b);
/// Coalesced.
isl::set difference(const isl::set &a, const isl::set &b);
bool isEmpty(const isl::map &map);
bool isDisjoint(const isl::map &a, const isl::map &b);
bool isSubset(const isl::map &a, const isl::map &b);

/// The rest is for functions that keep a table of their own here.
template <class Result>
using ByMaps = std::map<std::pair<Identity<isl::map>, Identity<isl::map>>, Result>;
template <class Object> struct Shared {
  std::unordered_multimap<uint32_t, Object> byHash;
  std::map<Identity<Object>, Object> byAddress;
};

/// What a Reference's pattern follows from. A coordinate that may have any value stands as 0.
struct PatternKey {
  Identity<isl::set> instances;
  std::vector<Identity<isl::id>> counters;
  std::vector<Identity<isl::pw_aff>> coordinates;

  auto operator<=>(const PatternKey &) const = default;
};

struct Memory {
  Shared<isl::map> maps;
  Shared<isl::set> sets;
  Shared<isl::pw_aff> values;
  ByMaps<isl::map> intersections, unions, precedences, successions, coincidences;
  ByMaps<bool> subsets;
  std::map<std::pair<Identity<isl::set>, Identity<isl::set>>, isl::set> differences;
  std::map<std::pair<Identity<isl::set>, std::vector<Identity<isl::id>>>, isl::set> projections;
  std::map<PatternKey, isl::map> patterns;
  /// By instances, a subscript and an extent: those whose subscript lies outside it.
  std::map<std::tuple<Identity<isl::set>, Identity<isl::pw_aff>, Identity<isl::pw_aff>>, isl::set>
      strays;
  std::map<Identity<isl::map>, bool> emptiness;
  std::map<std::pair<const void *, std::string>, isl::id> ids;
  std::map<int64_t, isl::pw_aff> constants;
  std::map<Identity<isl::pw_aff>, std::optional<int64_t>> numbers;
  std::map<Identity<isl::id>, isl::pw_aff> names;
  std::map<std::pair<std::vector<Identity<isl::id>>, std::vector<Identity<isl::pw_aff>>>, isl::map>
      images;

  /// Of the tables that grow fastest.
  size_t size() const {
    return maps.byAddress.size() + values.byAddress.size() + projections.size() +
           intersections.size();
  }
};
/// This thread's.
Memory &memory();

/// The table's entry for the key, which `compute` gives the first time.
template <class Table, class Compute>
const typename Table::mapped_type &recall(Table &table, const typename Table::key_type &key,
                                          Compute compute) {
  auto found = table.find(key);
  return (found != table.end() ? found : table.emplace(key, compute()).first)->second;
}

} // namespace remembered

using remembered::recall;

} // namespace lw
