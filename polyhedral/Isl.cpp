#include "polyhedral/Isl.h"

#include <isl/constraint.h>

#include <algorithm>
#include <climits>

namespace lw {
namespace {

bool checked(isl_bool answer) {
  if (answer == isl_bool_error)
    isl::exception::throw_last_error(solver());
  return answer == isl_bool_true;
}

int parameterCount(const isl::set &set) {
  return isl_set_dim(set.get(), isl_dim_param);
}

isl::id parameterAt(const isl::set &set, int position) {
  return isl::manage(isl_set_get_dim_id(set.get(), isl_dim_param, position));
}

isl::set valuesOf(const isl::pw_aff &value, const isl::set &where) {
  std::vector<isl::id> result{plainId("_value")};
  return where.intersect(named(result[0]).eq_set(value))
      .unbind_params(tuple(plainId("value"), result));
}

/// The least or greatest coordinate, or NaN for an empty set. isl 0.25 gets this wrong for a union
/// whose first part has no integer point, so the parts are taken one by one.
isl::val extreme(const isl::set &set, int dimension, bool greatest) {
  isl::val best = isl::val::nan(solver());
  set.foreach_basic_set([&](const isl::set &part) {
    if (part.is_empty())
      return;
    isl::val own = greatest ? part.dim_max_val(dimension) : part.dim_min_val(dimension);
    best = best.is_nan() ? own : greatest ? best.max(own) : best.min(own);
  });
  return best;
}

} // namespace

isl::id idOf(const Variable *variable) {
  // isl finds an id by its name alone, and a function with its callees has hundreds of `i`.
  return recall(remembered::memory().ids, {variable, variable->name}, [&] {
    return isl::manage(
        isl_id_alloc(solver().get(), variable->name.c_str(), const_cast<Variable *>(variable)));
  });
}

const Variable *variableOf(const isl::id &id) {
  return static_cast<const Variable *>(isl_id_get_user(id.get()));
}

isl::id plainId(const std::string &name) {
  return isl::manage(isl_id_alloc(solver().get(), name.c_str(), nullptr));
}

isl::set everything() {
  return isl::space::unit(solver()).universe_set();
}

isl::set nothing() {
  return isl::set::empty(isl::space::unit(solver()));
}

isl::val number(int64_t value) {
  return isl::val(solver(), value);
}

isl::pw_aff constant(const isl::val &value) {
  return everything().pw_aff_on_domain(value);
}

isl::pw_aff constant(int64_t value) {
  return recall(remembered::memory().constants, value, [&] { return constant(number(value)); });
}

isl::pw_aff named(const isl::id &id) {
  return recall(remembered::memory().names, id,
                [&] { return everything().param_pw_aff_on_domain(id); });
}

std::optional<int64_t> toInteger(const isl::val &value) {
  if (!value.is_int() || value.abs().gt(LONG_MAX))
    return std::nullopt;
  return value.num_si();
}

std::optional<int64_t> asConstant(const isl::pw_aff &value) {
  if (!checked(isl_pw_aff_is_cst(value.get())) || isl_pw_aff_n_piece(value.get()) != 1)
    return std::nullopt;
  return recall(remembered::memory().numbers, value, [&] {
    std::optional<int64_t> result;
    value.foreach_piece([&](const isl::set &, const isl::multi_aff &piece) {
      result = toInteger(piece.at(0).constant_val());
    });
    return result;
  });
}

int64_t coefficientOf(const isl::pw_aff &value, const Variable *variable) {
  isl::aff piece = value.as_aff();
  int at = isl_space_find_dim_by_id(value.space().get(), isl_dim_param, idOf(variable).get());
  return at < 0 ? 0
                : isl::manage(isl_aff_get_coefficient_val(piece.get(), isl_dim_param, at)).num_si();
}

isl::val smallest(Type type) {
  return type.kind == Type::Signed ? number(type.bits - 1).pow2().neg() : number(0);
}

isl::val largest(Type type) {
  return number(type.bits - (type.kind == Type::Signed)).pow2().sub(1);
}

isl::set withinType(const isl::pw_aff &value, Type type) {
  return within(value, constant(smallest(type)), constant(largest(type).add(1)));
}

isl::set within(const isl::pw_aff &value, const isl::pw_aff &low, const isl::pw_aff &high) {
  return value.ge_set(low).intersect(value.lt_set(high));
}

isl::set compare(Op op, const isl::pw_aff &a, const isl::pw_aff &b) {
  switch (op) {
  case Op::Lt:
    return a.lt_set(b);
  case Op::Le:
    return a.le_set(b);
  case Op::Gt:
    return a.gt_set(b);
  case Op::Ge:
    return a.ge_set(b);
  case Op::Eq:
    return a.eq_set(b);
  default:
    return a.ne_set(b);
  }
}

isl::pw_aff roundDown(const isl::pw_aff &value, int64_t size) {
  return value.scale_down(size).floor().scale(size);
}

isl::multi_id tuple(const isl::id &name, const std::vector<isl::id> &members) {
  isl::id_list list(solver(), int(members.size()));
  for (const isl::id &member : members)
    list = list.add(member);
  return isl::space::unit(solver()).add_named_tuple(name, members.size()).multi_id(list);
}

isl::multi_id tuple(const std::string &name, const Variables &members) {
  std::vector<isl::id> ids;
  for (const Variable *member : members)
    ids.push_back(idOf(member));
  return tuple(plainId(name), ids);
}

std::vector<isl::id> coordinates(size_t count) {
  std::vector<isl::id> ids;
  ids.reserve(count);
  for (size_t at = 0; at < count; ++at)
    ids.push_back(plainId("_" + std::to_string(at)));
  return ids;
}

isl::set bindCoordinates(const isl::set &set) {
  isl::id name = plainId("point");
  return isl::manage(isl_set_set_tuple_id(set.copy(), name.copy()))
      .bind(tuple(name, coordinates(set.tuple_dim())));
}

isl::map image(const isl::multi_id &instance, const std::vector<isl::pw_aff> &values) {
  std::vector<Identity<isl::id>> names{
      isl::manage(isl_space_get_tuple_id(instance.space().get(), isl_dim_set))};
  for (int at = 0; at < int(instance.size()); ++at)
    names.emplace_back(instance.at(at));
  std::vector<Identity<isl::pw_aff>> functions;
  functions.reserve(values.size());
  for (const isl::pw_aff &value : values)
    functions.emplace_back(remembered::shared(value));
  return recall(remembered::memory().images, {names, functions}, [&] {
    // Not `coordinates`, which the values may mention.
    std::vector<isl::id> results;
    isl::set graph = everything();
    for (const isl::pw_aff &value : values) {
      results.push_back(plainId("_image" + std::to_string(results.size())));
      graph = graph.intersect(named(results.back()).eq_set(value));
    }
    return withoutRangeName(graph.unbind_params(tuple(plainId("image"), results))
                                .unbind_params_insert_domain(instance));
  });
}

isl::map precedes(const isl::map &first, const isl::map &second) {
  return recall(remembered::memory().precedences, {first, second}, [&] {
    isl::map order = isl::manage(isl_map_lex_lt(first.space().range().release()));
    return first.apply_range(order).apply_range(second.reverse());
  });
}

isl::map follows(const isl::map &first, const isl::map &second) {
  return recall(remembered::memory().successions, {first, second},
                [&] { return precedes(second, first).reverse(); });
}

isl::map coincides(const isl::map &first, const isl::map &second) {
  return recall(remembered::memory().coincidences, {first, second},
                [&] { return first.apply_range(second.reverse()); });
}

isl::map withoutRangeName(const isl::map &map) {
  return isl::manage(isl_map_reset_tuple_id(map.copy(), isl_dim_out));
}

isl::map withoutCoordinate(const isl::map &map, int position) {
  return isl::manage(isl_map_project_out(map.copy(), isl_dim_out, unsigned(position), 1));
}

bool looksEqual(const isl::pw_aff &a, const isl::pw_aff &b) {
  return checked(isl_pw_aff_plain_is_equal(a.get(), b.get()));
}

LastImages lastImages(const isl::map &map, const isl::set &domain) {
  isl_set *rest = nullptr;
  isl_map *images = isl_map_partial_lexmax(
      map.intersect_domain(domain).release(),
      domain.intersect_params(map.space().params().universe_set()).release(), &rest);
  return {isl::manage(images), isl::manage(rest)};
}

isl::set without(const isl::set &set, const Variables &variables) {
  std::vector<Identity<isl::id>> present;
  for (const Variable *variable : variables)
    if (isl::id id = idOf(variable);
        isl_set_find_dim_by_id(set.get(), isl_dim_param, id.get()) >= 0)
      present.emplace_back(id);
  return recall(remembered::memory().projections, {set, present}, [&] {
    isl::set rest = set;
    for (auto &[id] : present)
      rest = rest.project_out_param(id);
    return rest;
  });
}

bool involves(const isl::set &set, const Variable *variable) {
  int at = isl_set_find_dim_by_id(set.get(), isl_dim_param, idOf(variable).get());
  return at >= 0 && checked(isl_set_involves_dims(set.get(), isl_dim_param, at, 1));
}

bool involves(const isl::pw_aff &value, const Variable *variable) {
  return checked(isl_pw_aff_involves_param_id(value.get(), idOf(variable).get()));
}

bool isBounded(const isl::set &set) {
  return checked(isl_set_is_bounded(set.get()));
}

VariableSet variablesOf(const isl::set &set) {
  VariableSet result;
  for (int at = 0; at < parameterCount(set); ++at)
    if (const Variable *variable = variableOf(parameterAt(set, at));
        variable && involves(set, variable))
      result.insert(variable);
  return result;
}

isl::set roughlyWithout(const isl::set &set, const Variables &variables) {
  isl_set *rest = isl_set_remove_divs(set.copy());
  for (const Variable *variable : variables)
    if (int at = isl_set_find_dim_by_id(rest, isl_dim_param, idOf(variable).get()); at >= 0)
      rest = isl_set_remove_dims(rest, isl_dim_param, at, 1);
  return isl::manage(isl_set_remove_redundancies(isl_set_remove_divs(rest)));
}

isl::set simpleHull(const isl::set &set) {
  return isl::manage(isl_set_simple_hull(set.copy()));
}

std::vector<std::vector<isl::pw_aff>> inequalitiesOf(const isl::set &set) {
  std::vector<std::vector<isl::pw_aff>> pieces;
  set.foreach_basic_set([&](const isl::basic_set &piece) {
    std::unique_ptr<isl_constraint_list, decltype(&isl_constraint_list_free)> list(
        isl_basic_set_get_constraint_list(piece.get()), isl_constraint_list_free);
    auto &own = pieces.emplace_back();
    for (int at = 0; at < isl_constraint_list_size(list.get()); ++at) {
      isl_constraint *constraint = isl_constraint_list_get_at(list.get(), at);
      isl_aff *value = isl_constraint_get_aff(constraint);
      bool isEquality = isl_constraint_is_equality(constraint) == isl_bool_true;
      isl_constraint_free(constraint);
      own.emplace_back(isl::manage(value));
      if (isEquality)
        own.push_back(own.back().neg());
    }
  });
  return pieces;
}

Bounds boundsOf(const isl::pw_aff &value, const isl::set &set, const Variables &variables) {
  isl::set values = without(valuesOf(value, set), variables).coalesce();
  return {isl::manage(isl_set_dim_min(values.copy(), 0)).coalesce(),
          isl::manage(isl_set_dim_max(values.copy(), 0)).coalesce()};
}

ConstantBounds constantBounds(const isl::set &set, int dimension) {
  isl::set points = set.project_out_all_params();
  return {toInteger(extreme(points, dimension, false)),
          toInteger(extreme(points, dimension, true))};
}

ConstantBounds constantBounds(const isl::pw_aff &value, const isl::set &where) {
  return constantBounds(valuesOf(value, where), 0);
}

isl::set withSign(const isl::set &set, int dimension, int sign) {
  if (sign == 0)
    return withValue(set, dimension, 0);
  return isl::manage((sign > 0 ? isl_set_lower_bound_si
                               : isl_set_upper_bound_si)(set.copy(), isl_dim_set, dimension, sign));
}

isl::set withValue(const isl::set &set, int dimension, int64_t value) {
  return isl::manage(isl_set_fix_val(set.copy(), isl_dim_set, dimension, number(value).release()));
}

isl::map withValue(const isl::map &map, int dimension, int64_t value) {
  return isl::manage(
      isl_map_fix_val(map.copy(), isl_dim_out, unsigned(dimension), number(value).release()));
}

Sample smallSample(const isl::set &set) {
  int sizes = parameterCount(set);
  isl::set points = isl::manage(isl_set_move_dims(set.flatten().release(), isl_dim_set, 0,
                                                  isl_dim_param, 0, unsigned(sizes)));
  Sample sample;
  for (int at = 0; at < int(points.tuple_dim()); ++at) {
    isl::set natural = isl::manage(isl_set_lower_bound_si(points.copy(), isl_dim_set, at, 0));
    isl::val value = natural.is_empty() ? extreme(points, at, true) : extreme(natural, at, false);
    points = isl::manage(isl_set_fix_val(points.release(), isl_dim_set, at, value.copy()));
    int64_t small = toInteger(value).value_or(LONG_MAX);
    if (at >= sizes)
      sample.coordinates.push_back(small);
    else if (const Variable *size = variableOf(parameterAt(set, at)); size && involves(set, size))
      sample.sizes.emplace_back(size, small);
  }
  return sample;
}

} // namespace lw
