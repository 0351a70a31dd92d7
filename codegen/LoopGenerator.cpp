#include "codegen/LoopGenerator.h"
#include "codegen/Unrolling.h"
#include "ir/IndexAlgebra.h"
#include "polyhedral/IslExprs.h"

#include <algorithm>
#include <span>

namespace lw {
namespace {

/// `counter < n` or `counter <= i`, whichever is shorter.
ExprPtr loopTest(const Variable *counter, const ExprPtr &last, bool falling) {
  ExprPtr beyond = plus(last, falling ? -1 : 1);
  bool strict = nodeCount(beyond) + falling <= nodeCount(last);
  return binary(falling ? (strict ? Op::Gt : Op::Ge) : (strict ? Op::Lt : Op::Le), access(counter),
                strict ? beyond : last);
}

Variables variablesOf(const PlanPath &loops) {
  Variables variables;
  for (const PlanNode *loop : loops)
    variables.push_back(loop->header().variable.get());
  return variables;
}

/// Where statements have strided iterations, isl may shift some of them to line the strides up. In
/// version 0.25 that can part the statements of one iteration, against the schedule's order. It
/// shifts nothing above a context node, even one that says nothing.
isl::schedule withoutShifting(const isl::schedule &schedule) {
  return schedule.root()
      .map_descendant_bottom_up([](const isl::schedule_node &node) {
        if (!node.isa<isl::schedule_node_leaf>())
          return node;
        isl_space *outer = isl_space_set_alloc(solver().get(), 0,
                                               isl_schedule_node_get_schedule_depth(node.get()));
        return node.insert_context(isl::manage(isl_set_universe(outer)));
      })
      .schedule();
}

class Generator {
public:
  /// `plain` is a loop that it does not hand to `separateWholeStrips`.
  Generator(const Scope &scope, const LoopHooks &hooks, const PlanNode *plain = nullptr)
      : scope(scope), hooks(hooks), plain(plain) {}

  Codes generate(std::span<const PlanNode> nodes) {
    std::optional<isl::schedule> schedule = scheduleOf(nodes, {});
    if (!schedule)
      return {};
    isl::set context = scope.known.intersect(schedule->domain().space().universe_set());
    return convert(isl::ast_build::from_context(context).node_from(withoutShifting(*schedule)),
                   nullptr);
  }

private:
  /// What isl sees as a statement: a unit over its counters, or another node over its loops.
  struct Piece {
    /// One node, or leaves in a row that run at the same instances and times.
    std::span<const PlanNode> nodes;
    Variables members;
    isl::multi_id tuple;
    Codes code;
    PlanPath loops;
  };

  bool hasStrips(const PlanNode &node) const {
    return node.isLoop() && &node != plain &&
           std::ranges::any_of(node.children, &PlanNode::isWithinStrip);
  }

  bool isScheduled(const PlanNode &node) const {
    return node.isLoop() && !hasStrips(node) && !(hooks.leaves && hooks.leaves(node));
  }

  Codes codeFor(const PlanNode &node, const Scope &there) const {
    if (!hasStrips(node))
      return hooks.other(node, there);
    return separateWholeStrips(node, there, [&](const Scope &part) {
      return Generator(part, hooks, &node).generate({&node, 1});
    });
  }

  std::optional<isl::schedule> scheduleOf(std::span<const PlanNode> nodes, const PlanPath &loops) {
    std::optional<isl::schedule> all;
    for (auto first = nodes.begin(), end = first; first != nodes.end(); first = end) {
      end = std::find_if_not(first + 1, nodes.end(), [&](const PlanNode &node) {
        return runTogether(*first, node, loops);
      });
      if (auto next = isScheduled(*first) ? loopSchedule(*first, loops)
                                          : pieceSchedule({first, end}, loops))
        all = all ? isl::manage(isl_schedule_sequence(all->copy(), next->copy())) : *next;
    }
    return all;
  }

  /// isl's time grows faster than the number of its statements.
  bool runTogether(const PlanNode &a, const PlanNode &b, const PlanPath &loops) const {
    if (!a.is<PlanNode::Leaf>() || !b.is<PlanNode::Leaf>())
      return false;
    const Scope::Instances &first = scope.units.at(a.unit()), &second = scope.units.at(b.unit());
    return first.counters == second.counters && first.set.get() == second.set.get() &&
           std::ranges::all_of(loops, [&](const PlanNode *loop) {
             return looksEqual(loop->header().values.at(a.unit()),
                               loop->header().values.at(b.unit()));
           });
  }

  /// The node's units, within one iteration of each of `loops`.
  Scope scopeOf(const PlanNode &node, const PlanPath &loops) const {
    Scope inner = scope;
    std::vector<int> units = unitsOf(node);
    std::erase_if(inner.units, [&](auto &unit) { return !std::ranges::count(units, unit.first); });
    for (const PlanNode *loop : loops)
      inner = inside(inner, *loop);
    return inner;
  }

  std::optional<isl::schedule> pieceSchedule(std::span<const PlanNode> nodes,
                                             const PlanPath &loops) {
    const PlanNode &node = nodes.front();
    Variables members;
    isl::set instances = nothing();
    Codes code;
    if (node.is<PlanNode::Leaf>()) {
      members = scope.units.at(node.unit()).counters;
      instances = scope.units.at(node.unit()).set;
    } else {
      Scope inner = scopeOf(node, loops);
      members = variablesOf(loops);
      instances = whereAnythingRuns(inner, node);
      inner.known = inner.known.intersect(instances).coalesce();
      if (!inner.known.is_empty())
        code = codeFor(node, inner);
    }
    if (instances.is_disjoint(scope.known))
      return std::nullopt;
    isl::multi_id instance = tuple("P" + std::to_string(pieces.size()), members);
    pieces.push_back({nodes, members, instance, code, loops});
    return isl::schedule::from_domain(instances.unbind_params(instance));
  }

  /// isl may move a piece out of a loop, behind the pieces that it follows in all iterations. That
  /// keeps the order, but parts it from its iteration's private values. A piece without code that
  /// both begins and ends each iteration follows and precedes all others, and so holds them
  /// together.
  isl::schedule keepIterationsWhole(const isl::schedule &contents, const PlanPath &loops) {
    static const Variable end{.name = "end", .type = IndexType};
    Variables members = variablesOf(loops);
    members.insert(members.begin(), &end);
    isl::set iterations = whereAnythingRuns(scopeOf(*loops.back(), loops), *loops.back());
    isl::multi_id instance = tuple("P" + std::to_string(pieces.size()), members);
    pieces.push_back({{loops.back(), 1}, members, instance, {}, loops});
    auto at = [&](int64_t side) {
      return isl::schedule::from_domain(
                 iterations.intersect(named(&end).eq_set(constant(side))).unbind_params(instance))
          .release();
    };
    return isl::manage(isl_schedule_sequence(isl_schedule_sequence(at(0), contents.copy()), at(1)));
  }

  std::optional<isl::schedule> loopSchedule(const PlanNode &loop, PlanPath loops) {
    size_t first = pieces.size();
    loops.push_back(&loop);
    std::optional<isl::schedule> contents = scheduleOf(loop.children, loops);
    if (!contents)
      return std::nullopt;
    if (pieces.size() > first + 1 &&
        (loop.role() == PlanNode::Parallel || (hooks.iteration && !hooks.iteration(loop).empty())))
      contents = keepIterationsWhole(*contents, loops);
    std::optional<isl::union_pw_aff> band;
    for (size_t at = first; at < pieces.size(); ++at) {
      const Piece &piece = pieces[at];
      const PlanNode &node = piece.nodes.front();
      isl::pw_aff value = node.is<PlanNode::Leaf>() ? loop.header().values.at(node.unit())
                                                    : named(loop.header().variable.get());
      isl::union_pw_aff own = (loop.header().falling ? value.neg() : value)
                                  .unbind_params_insert_domain(piece.tuple)
                                  .at(0);
      band = band ? band->union_add(own) : own;
    }
    auto mark = [&](const char *name) {
      return isl::manage(isl_id_alloc(solver().get(), name, const_cast<PlanNode *>(&loop)));
    };
    isl::schedule_node_band node = contents->root()
                                       .child(0)
                                       .insert_mark(mark("iteration"))
                                       .insert_partial_schedule(isl::multi_union_pw_aff(*band))
                                       .as<isl::schedule_node_band>();
    // Vector lanes cannot take different branches.
    if (loop.role() == PlanNode::Vector)
      node = node.member_set_ast_loop_separate(0);
    else if (hooks.compact || &loop == plain)
      node = node.member_set_ast_loop_atomic(0);
    return node.insert_mark(mark("loop")).schedule();
  }

  ExprPtr expr(const isl::ast_expr &from) const { return fromIsl(from, iterators); }

  Codes convert(const isl::ast_node &node, const PlanNode *loop) {
    Codes result;
    if (node.isa<isl::ast_node_block>()) {
      node.as<isl::ast_node_block>().children().foreach (
          [&](const isl::ast_node &child) { append(result, convert(child, loop)); });
    } else if (node.isa<isl::ast_node_mark>()) {
      auto mark = node.as<isl::ast_node_mark>();
      const auto *marked = static_cast<const PlanNode *>(isl_id_get_user(mark.id().get()));
      if (mark.id().name() == "iteration" && hooks.iteration)
        result = hooks.iteration(*marked);
      bool declares = !result.empty();
      append(result, convert(mark.node(), marked));
      if (declares)
        result = {block(result)};
    } else if (node.isa<isl::ast_node_if>()) {
      auto choice = node.as<isl::ast_node_if>();
      result.push_back(
          {.kind = Code::If,
           .expr = expr(choice.cond()),
           .body = convert(choice.then_node(), loop),
           .otherwise = choice.has_else_node() ? convert(choice.else_node(), loop) : Codes()});
      if (result.back().body.empty() && result.back().otherwise.empty())
        result.pop_back();
    } else if (node.isa<isl::ast_node_for>()) {
      result = unrolledIfConstant(convertFor(node.as<isl::ast_node_for>(), *loop));
    } else {
      result = convertPiece(node.as<isl::ast_node_user>().expr().as<isl::ast_expr_op>());
    }
    return result;
  }

  Code convertFor(const isl::ast_node_for &node, const PlanNode &loop) {
    // isl counts time, which is the negated variable in a falling loop.
    int64_t sign = loop.header().falling ? -1 : 1;
    const Variable *variable = loop.header().variable.get();
    isl::id iterator = node.iterator().as<isl::ast_expr_id>().id();
    iterators[iterator.get()] = times(access(variable), sign);
    open.insert(variable);
    ExprPtr test = expr(node.cond());
    if ((test->op == Op::Le || test->op == Op::Lt) &&
        sameExpr(*test->operands[0], *iterators[iterator.get()]))
      test = loopTest(variable, times(plus(test->operands[1], test->op == Op::Lt ? -1 : 0), sign),
                      loop.header().falling);
    Code result{.kind = Code::For,
                .variable = variable,
                .expr = test,
                .start = times(expr(node.init()), sign),
                .step = sign * expr(node.inc())->integer,
                .body = convert(node.body(), &loop),
                .loop = &loop};
    iterators.erase(iterator.get());
    open.erase(variable);
    return result;
  }

  Codes convertPiece(const isl::ast_expr_op &call) {
    const Piece &piece =
        pieces[std::stoi(call.arg(0).as<isl::ast_expr_id>().id().name().substr(1))];
    Substitution values;
    for (size_t at = 0; at < piece.members.size(); ++at)
      values[piece.members[at]] = expr(call.arg(int(at) + 1));
    if (piece.nodes.front().is<PlanNode::Leaf>()) {
      Codes code;
      for (const PlanNode &leaf : piece.nodes)
        append(code, hooks.leaf(leaf.unit(), values));
      return withoutDroppedLoops(code, piece, values);
    }
    std::erase_if(values, [](auto &value) { return value.second->variable == value.first; });
    return mapExprs(piece.code, [&](const ExprPtr &e) { return substituteIndices(e, values); });
  }

  /// isl writes no loop of one iteration, but a leaf may name its variable to find a private cell.
  Codes withoutDroppedLoops(const Codes &code, const Piece &leaf,
                            const Substitution &counters) const {
    Substitution dropped;
    for (const PlanNode *loop : leaf.loops)
      if (const Variable *variable = loop->header().variable.get();
          !open.contains(variable) && freeVariables(code).contains(variable))
        dropped[variable] = substituteIndices(
            exprOf(loop->header().values.at(leaf.nodes.front().unit()), everything()), counters);
    if (dropped.empty())
      return code;
    return mapExprs(code, [&](const ExprPtr &e) { return substituteIndices(e, dropped); });
  }

  const Scope &scope;
  const LoopHooks &hooks;
  const PlanNode *plain;
  std::vector<Piece> pieces;
  std::map<isl_id *, ExprPtr> iterators;
  /// The variables of the loops that are being converted.
  VariableSet open;
};

} // namespace

Scope wholeScope(const Model &model, const Plan &plan) {
  Scope scope{.known = model.assumed()};
  for (int unit : unitsOf(plan.root))
    scope.units.emplace(unit, Scope::Instances{countersOf(plan.units[unit].loops),
                                               plan.units[unit].instances,
                                               plan.units[unit].part.has_value()});
  return scope;
}

Scope inside(Scope scope, const PlanNode &loop) {
  isl::pw_aff variable = named(loop.header().variable.get());
  std::map<std::tuple<Identity<isl::set>, Identity<isl::pw_aff>, bool, bool>, isl::set> known;
  for (auto &[unit, own] : scope.units) {
    bool isTiles = loop.header().points.contains(unit);
    isl::pw_aff value =
        remembered::shared((isTiles ? loop.header().points : loop.header().values).at(unit));
    // A part's bounds round its counters down to tiles, which the loop's variable now does.
    bool rounds = own.isPart && isTiles;
    const isl::set &before = own.set;
    own.set = recall(known, {before, value, isTiles, rounds}, [&] {
      // An interval and a stride are easier on isl than the division that they amount to.
      isl::set here = before.intersect(
          isTiles ? within(value, variable, variable.add_constant(loop.header().stride))
                        .intersect(variable.mod(loop.header().stride).eq_set(constant(0)))
                  : variable.eq_set(value));
      return rounds ? here.detect_equalities() : here;
    });
  }
  scope.loopVariables.push_back(loop.header().variable.get());
  return scope;
}

isl::set whereAnythingRuns(const Scope &scope, const PlanNode &node) {
  isl::set result = nothing();
  std::set<Identity<isl::set>> seen;
  for (int unit : unitsOf(node))
    if (const Scope::Instances &own = scope.units.at(unit); seen.insert(own.set).second)
      result = result.unite(without(own.set, own.counters));
  return result.coalesce();
}

Codes generateScan(const Scan &scan, ScanPlans &nests,
                   const std::function<Codes(const Substitution &)> &body) {
  std::vector<PlanNode> &nest = nests.emplace_back(1, leafNode(0));
  for (auto counter = scan.counters.rbegin(); counter != scan.counters.rend(); ++counter) {
    PlanNode loop = loopNode((*counter)->name, {{0, named(*counter)}});
    loop.header().falling = scan.falling.contains(*counter);
    if (counter == scan.counters.rbegin() && scan.lanes > 1) {
      loop.header().role = PlanNode::Vector;
      loop.header().lanes = scan.lanes;
    }
    nest = {around(loop, std::move(nest))};
  }
  return generateLoops(
      nest, {.units = {{0, {scan.counters, scan.set}}}, .known = scan.known},
      {.leaf = [&](int, const Substitution &values) { return body(values); }, .compact = true});
}

Codes generateLoops(const std::vector<PlanNode> &nodes, const Scope &scope,
                    const LoopHooks &hooks) {
  return Generator(scope, hooks).generate(nodes);
}

} // namespace lw
