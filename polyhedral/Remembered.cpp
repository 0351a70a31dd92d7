#include "polyhedral/Remembered.h"
#include "polyhedral/Isl.h"

namespace lw::remembered {
namespace {

/// Objects with their parameters in another order count as different, or the order in which a
/// result is printed would depend on what was asked before.
template <class Object, class Hash, class Alike>
Object share(Shared<Object> &known, const Object &object, Hash hashOf, Alike areAlike) {
  return recall(known.byAddress, object, [&] {
    uint32_t hash = hashOf(object.get());
    for (auto [at, end] = known.byHash.equal_range(hash); at != end; ++at)
      if (at->second.space().is_equal(object.space()) &&
          areAlike(at->second.get(), object.get()) == isl_bool_true)
        return at->second;
    return known.byHash.emplace(hash, object)->second;
  });
}

} // namespace

isl::map shared(const isl::map &map) {
  return share(memory().maps, map, isl_map_get_hash, isl_map_plain_is_equal);
}

isl::set shared(const isl::set &set) {
  return share(memory().sets, set, isl_set_get_hash, isl_set_plain_is_equal);
}

isl::pw_aff shared(const isl::pw_aff &value) {
  return share(memory().values, value, isl_pw_aff_get_hash, isl_pw_aff_plain_is_equal);
}

isl::map intersection(const isl::map &a, const isl::map &b) {
  return recall(memory().intersections, {a, b}, [&] { return a.intersect(b); });
}

isl::map unionOf(const isl::map &a, const isl::map &b) {
  if (a.get() == b.get())
    return a;
  return recall(memory().unions, {a, b}, [&] { return shared(a.unite(b).coalesce()); });
}

isl::set difference(const isl::set &a, const isl::set &b) {
  return recall(memory().differences, {shared(a), shared(b)},
                [&] { return a.is_disjoint(b) ? a : a.subtract(b).coalesce(); });
}

bool isEmpty(const isl::map &map) {
  return recall(memory().emptiness, map, [&] { return map.is_empty(); });
}

bool isDisjoint(const isl::map &a, const isl::map &b) {
  return isEmpty(intersection(a, b));
}

bool isSubset(const isl::map &a, const isl::map &b) {
  return recall(memory().subsets, {a, b}, [&] { return a.is_subset(b); });
}

} // namespace lw::remembered
