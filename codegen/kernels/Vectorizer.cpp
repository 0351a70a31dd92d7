#include "codegen/kernels/Vectorizer.h"
#include "codegen/kernels/Channels.h"
#include "codegen/kernels/Interior.h"
#include "codegen/kernels/MaskedLanes.h"
#include "ir/IndexAlgebra.h"
#include "ir/Speculation.h"

#include <algorithm>

namespace lw {
namespace {

ExprPtr broadcast(const ExprPtr &value, int lanes) {
  return value->type.lanes > 1 ? value
                               : operation(Op::Lanes, value->type.withLanes(lanes), {value});
}

/// Leaves scalar whatever is the same in all lanes.
class Widener {
public:
  Widener(int lanes, const std::function<ExprPtr(const ExprPtr &)> &leaf)
      : lanes(lanes), leaf(leaf) {}

  ExprPtr value(const ExprPtr &expr) const {
    if (expr->op == Op::Access) {
      ExprPtr vector = leaf(expr);
      return vector ? vector : expr;
    }
    Type type = expr->type.withLanes(lanes);
    if (isPredicate(expr->op)) {
      ExprPtr truth = mask(expr, type.bits);
      return truth->type.lanes == 1 ? expr : operation(Op::Negate, type, {truth});
    }
    std::vector<ExprPtr> operands;
    for (const ExprPtr &operand : expr->operands) {
      bool isTest = expr->op == Op::Select && operands.empty();
      operands.push_back(isTest ? mask(operand, type.bits) : value(operand));
    }
    if (std::ranges::all_of(operands, [](auto &e) { return e->type.lanes == 1; }))
      return expr;
    if (expr->op == Op::Cast)
      return convert(operands[0], type);
    for (size_t at = expr->op == Op::Select; at < operands.size(); ++at)
      operands[at] = operands[at]->type.lanes > 1
                         ? convert(operands[at], type)
                         : broadcast(convert(operands[at], expr->type), lanes);
    auto result = std::make_shared<Expr>(*expr);
    result->type = type;
    result->operands = std::move(operands);
    return result;
  }

private:
  /// A vector comparison gives -1 for true, in integers as wide as what it compares, and selects
  /// only among values of its own width. A test that is the same in all lanes stays a scalar.
  ExprPtr mask(const ExprPtr &test, int bits) const {
    // Packing leaves a test as the stored 0 or 1 that it gave.
    if (!isPredicate(test->op))
      return mask(binary(Op::Ne, test, convert(integer(0), test->type)), bits);
    Type type{Type::Signed, bits, lanes};
    std::vector<ExprPtr> operands;
    for (const ExprPtr &operand : test->operands)
      operands.push_back(isComparison(test->op) ? value(operand) : mask(operand, bits));
    if (std::ranges::all_of(operands, [](auto &e) { return e->type.lanes == 1; }))
      return test;
    if (isComparison(test->op))
      return convert(operation(test->op, {Type::Signed, operands[0]->type.bits, lanes},
                               {broadcast(operands[0], lanes), broadcast(operands[1], lanes)}),
                     type);
    for (ExprPtr &operand : operands)
      if (operand->type.lanes == 1)
        operand =
            broadcast(convert(operation(Op::Negate, IntType, {operand}), type.withLanes(1)), lanes);
    return operation(test->op == Op::Not   ? Op::Complement
                     : test->op == Op::And ? Op::BitAnd
                                           : Op::BitOr,
                     type, operands);
  }

  int lanes;
  const std::function<ExprPtr(const ExprPtr &)> &leaf;
};

/// The body of one loop for `copies` vectors of iterations at once. Inner loops are shared, and
/// each other statement is repeated for each vector.
class BodyVectorizer {
public:
  BodyVectorizer(const Variable *counter, int lanes, int copies, VariablePool &pool)
      : counter(counter), lanes(lanes), copies(copies), pool(pool) {}

  std::optional<Codes> convert(const Codes &codes) {
    Codes result;
    for (const Code &code : codes) {
      if (code.kind == Code::Declare) {
        if (code.variable->isArray() || code.expr)
          return std::nullopt;
        vectors[code.variable].clear();
        for (int copy = 0; copy < copies; ++copy)
          result.push_back(declare(vectors[code.variable].emplace_back(
              pool.scalar(code.variable->name + (copies > 1 ? std::to_string(copy) : ""),
                          code.variable->type.withLanes(lanes)))));
      } else if (code.kind == Code::Evaluate) {
        if (!code.expr->operands[0]->variable->isArray() && !varies(code.expr->operands[0]))
          return std::nullopt;
        for (int copy = 0; copy < copies; ++copy)
          result.push_back(assignment(*code.expr, copy));
      } else {
        std::optional<Codes> body = convert(code.body), otherwise = convert(code.otherwise);
        if (!body || !otherwise || varies(code.expr) || varies(code.start))
          return std::nullopt;
        Code &same = result.emplace_back(code);
        same.body = *body;
        same.otherwise = *otherwise;
      }
    }
    return result;
  }

private:
  bool varies(const ExprPtr &expr) const { return mentions(expr, counter) || usesPrivate(expr); }

  bool usesPrivate(const ExprPtr &expr) const {
    return std::ranges::any_of(vectors, [&](auto &entry) { return mentions(expr, entry.first); });
  }

  /// The scalar that one lane computes.
  ExprPtr inLane(const ExprPtr &expr, int copy, int lane) const {
    Substitution values{{counter, plus(access(counter), copy * lanes + lane)}};
    for (auto &[scalar, vector] : vectors)
      values[scalar] = laneOf(access(vector[copy]), lane, scalar->type);
    return substituteIndices(expr, values);
  }

  /// Null where the lanes' elements are scattered.
  ExprPtr whole(const ExprPtr &element, int copy) const {
    if (auto found = vectors.find(element->variable); found != vectors.end())
      return access(found->second[copy]);
    if (usesPrivate(element) || !movesAlong(*element, counter))
      return nullptr;
    return vectorAccess(inLane(element, copy, 0), lanes);
  }

  ExprPtr vector(const ExprPtr &expr, int copy) const {
    return widen(expr, lanes, [&](const ExprPtr &element) -> ExprPtr {
      if (!varies(element))
        return nullptr;
      if (ExprPtr contiguous = whole(element, copy))
        return contiguous;
      std::vector<ExprPtr> gathered;
      gathered.reserve(lanes);
      for (int lane = 0; lane < lanes; ++lane)
        gathered.push_back(inLane(element, copy, lane));
      return operation(Op::Lanes, element->type.withLanes(lanes), gathered);
    });
  }

  /// Declares a vector with the test's outcome in each lane, and returns a scalar that stands for
  /// it.
  const Variable *outcomeOf(const ExprPtr &test, int copy, Codes &codes) {
    Type type = IntType;
    walk(test, [&](const ExprPtr &e) {
      if (isComparison(e->op))
        type.bits = std::max(type.bits, e->operands[0]->type.bits);
    });
    ExprPtr outcome = operation(Op::Select, type, {test, integer(-1, type), integer(0, type)});
    codes.push_back(declare(pool.scalar("taken", type.withLanes(lanes)),
                            vector(withoutOverflow(outcome), copy)));
    const Variable *standIn = pool.scalar("taken", type);
    vectors[standIn] = Variables(copies, codes.back().variable);
    return standIn;
  }

  Code assignment(const Expr &scalar, int copy) {
    const ExprPtr &target = scalar.operands[0];
    Codes codes;
    ExprPtr value = withHarmlessBranches(scalar.operands[1], [&](const ExprPtr &test) {
      const Variable *taken = outcomeOf(test, copy, codes);
      return binary(Op::Ne, access(taken), integer(0, taken->type));
    });
    const Variable *stores = scalar.conditional && target->variable->isArray()
                                 ? outcomeOf(value->operands[0], copy, codes)
                                 : nullptr;
    bool speculates = anyNode(value, [](const Expr &e) { return isLazy(e.op); });
    value = vector(speculates ? withoutOverflow(value) : value, copy);
    if (ExprPtr contiguous = stores ? nullptr : whole(target, copy)) {
      codes.push_back(assign(contiguous, value));
      return codes.size() == 1 ? codes.front() : block(codes);
    }
    const Variable *result = pool.scalar("lanes", value->type);
    codes.push_back(declare(result, value));
    for (int lane = 0; lane < lanes; ++lane)
      append(codes, onlyIf(stores ? inLane(access(stores), copy, lane) : integer(1),
                           {assign(inLane(target, copy, lane),
                                   laneOf(access(result), lane, target->type))}));
    return block(codes);
  }

  const Variable *counter;
  int lanes, copies;
  VariablePool &pool;
  /// For each scalar that the body declares, its vector in each copy.
  std::map<const Variable *, Variables> vectors;
};

/// The printer has the functions for these only on scalars.
bool needsScalarHelpers(const Codes &body, const Variable *counter) {
  bool found = false;
  std::function<void(const ExprPtr &)> search = [&](const ExprPtr &e) {
    found |=
        (e->op == Op::Min || e->op == Op::Max || e->op == Op::FloorDiv) && mentions(e, counter);
    if (e->op != Op::Access)
      std::ranges::for_each(e->operands, search);
  };
  walk(body, [&](const Code &code) {
    if (code.kind == Code::Evaluate)
      search(code.expr);
  });
  return found;
}

/// Whether an iteration can run twice: it is straight-line code that loads from no array it stores
/// to, under any name.
bool isRepeatable(const Codes &body) {
  VariableSet stored, own;
  std::vector<ExprPtr> loads;
  bool straight = true;
  walk(body, [&](const Code &code) {
    if (code.kind == Code::Declare) {
      own.insert(code.variable);
    } else if (code.kind == Code::Evaluate) {
      const ExprPtr &target = code.expr->operands[0];
      stored.insert(target->variable);
      straight &= !anyNode(code.expr->operands[1], [](auto &e) { return e.op == Op::Assign; });
      loads.push_back(code.expr->operands[1]);
      loads.insert(loads.end(), target->operands.begin(), target->operands.end());
    } else {
      straight &= code.kind == Code::Block;
    }
  });
  return straight && std::ranges::none_of(stored, [&](const Variable *target) {
           return !own.contains(target) &&
                  (target->reachable ||
                   std::ranges::any_of(loads, [&](auto &load) { return mentions(load, target); }));
         });
}

std::optional<Codes> masked(const Codes &body, const Variable *counter, int lanes, int copies,
                            VariablePool &pool) {
  std::optional<Codes> flat = acrossChannels(body, counter, lanes, copies, pool);
  return flat ? flat : inMaskedLanes(body, counter, lanes, copies, pool);
}

/// A loop that takes several vectors at once wherever they are clear of all edges, and else one.
/// `each` is the loop over single vectors, without a body.
std::optional<Code> overInteriors(Code each, const Code &loop, VariablePool &pool) {
  const Variable *counter = loop.variable;
  int lanes = loop.loop->header().lanes, copies = loop.loop->header().vectors;
  std::optional<Interior> interior = interiorOf(loop.body, counter, lanes * copies, pool);
  std::optional<Codes> wide =
      interior ? masked(interior->body, counter, lanes, copies, pool) : std::nullopt;
  std::optional<Codes> single =
      wide ? inMaskedLanes(loop.body, counter, lanes, 1, pool) : std::nullopt;
  if (!single)
    return std::nullopt;
  auto fits = [&](int count) {
    return binary(loop.expr->op, plus(access(counter), count - 1), loop.expr->operands[1]);
  };
  if (copies > 1)
    wide->push_back(assign(access(counter), plus(access(counter), int64_t(copies - 1) * lanes)));
  each.step = lanes;
  each.expr = fits(lanes);
  each.body = interior->before;
  each.body.push_back({.kind = Code::If,
                       .expr = binary(Op::And, fits(lanes * copies), interior->test),
                       .body = *wide,
                       .otherwise = *single});
  return each;
}

std::optional<Code> vectorize(const Code &loop, LaneForm form, VariablePool &pool) {
  const Expr &test = *loop.expr;
  if (form == LaneForm::PlainOrChannels)
    form = acrossChannels(loop.body, loop.variable, loop.loop->header().lanes, 1, pool)
               ? LaneForm::Masked
               : LaneForm::Plain;
  if (loop.step != 1 || (test.op != Op::Lt && test.op != Op::Le) ||
      test.operands[0]->variable != loop.variable || form == LaneForm::Scalar ||
      (form == LaneForm::Plain && needsScalarHelpers(loop.body, loop.variable)))
    return std::nullopt;
  int lanes = loop.loop->header().lanes;
  Codes result{declare(loop.variable, loop.start)};
  Code rest = loop;
  rest.start = nullptr;
  rest.hint = Code::Keep;
  if (std::optional<Code> blocks =
          form == LaneForm::Masked ? overInteriors(rest, loop, pool) : std::nullopt)
    return block({result.front(), *blocks, rest});
  ExprPtr trips = minus(plus(test.operands[1], test.op == Op::Le), loop.start);
  bool restIsEmpty = false;
  for (int copies : std::set<int, std::greater<>>{loop.loop->header().vectors, 1}) {
    Code wide = rest;
    wide.step = copies * lanes;
    if (restIsEmpty || (trips->op == Op::Integer && trips->integer < wide.step))
      continue;
    std::optional<Codes> body =
        form == LaneForm::Masked
            ? masked(loop.body, loop.variable, lanes, copies, pool)
            : BodyVectorizer(loop.variable, lanes, copies, pool).convert(loop.body);
    if (!body)
      return std::nullopt;
    wide.body = *body;
    wide.expr = binary(test.op, plus(test.operands[0], wide.step - 1), test.operands[1]);
    result.push_back(wide);
    restIsEmpty = trips->op == Op::Integer && trips->integer % wide.step == 0;
  }
  if (restIsEmpty)
    return block(result);
  if (result.size() > 1 && form == LaneForm::Plain && isRepeatable(loop.body)) {
    // One more vector, which overlaps the last, is quicker than the remaining iterations one by
    // one.
    Codes last{assign(access(loop.variable), plus(test.operands[1], (test.op == Op::Le) - lanes))};
    append(last, *BodyVectorizer(loop.variable, lanes, 1, pool).convert(loop.body));
    result.push_back(
        {.kind = Code::If,
         .expr = binary(Op::And, loop.expr, binary(Op::Gt, access(loop.variable), loop.start)),
         .body = last,
         .otherwise = {rest}});
  } else {
    result.push_back(rest);
  }
  return block(result);
}

} // namespace

ExprPtr widen(const ExprPtr &expr, int lanes, const std::function<ExprPtr(const ExprPtr &)> &leaf) {
  return broadcast(Widener(lanes, leaf).value(expr), lanes);
}

bool movesAlong(const Expr &element, const Variable *counter) {
  return !element.operands.empty() && slope(element.operands.back(), counter) == 1 &&
         std::none_of(element.operands.begin(), element.operands.end() - 1,
                      [&](auto &row) { return mentions(row, counter); });
}

bool readsAlong(const ExprPtr &value, const Variable *counter) {
  if (value->op == Op::Access)
    return !mentions(value, counter) || movesAlong(*value, counter);
  return std::ranges::all_of(value->operands, [&](auto &e) { return readsAlong(e, counter); });
}

ExprPtr widenAlong(const ExprPtr &value, const Variable *counter, const ExprPtr &first, int lanes) {
  return widen(value, lanes, [&](const ExprPtr &element) {
    return mentions(element, counter)
               ? vectorAccess(substituteIndices(element, {{counter, first}}), lanes)
               : nullptr;
  });
}

bool countsUp(const Code &loop) {
  return loop.kind == Code::For && loop.loop && loop.start && loop.step == 1 &&
         loop.hint == Code::NoHint && testsCounter(loop) &&
         (loop.expr->op == Op::Lt || loop.expr->op == Op::Le);
}

ExprPtr vectorAccess(const ExprPtr &first, int lanes) {
  auto result = std::make_shared<Expr>(*first);
  result->type.lanes = lanes;
  return result;
}

ExprPtr laneOf(const ExprPtr &vector, int lane, Type type) {
  return std::make_shared<Expr>(
      Expr{.op = Op::Lane, .type = type, .operands = {vector}, .integer = lane});
}

Codes vectorizeLoops(Codes codes, VariablePool &pool,
                     const std::function<LaneForm(const PlanNode &)> &formOf) {
  for (Code &code : codes) {
    if (code.kind == Code::For && code.loop && code.loop->role() == PlanNode::Vector &&
        code.start) {
      code = vectorize(code, formOf(*code.loop), pool).value_or(code);
      continue;
    }
    code.body = vectorizeLoops(std::move(code.body), pool, formOf);
    code.otherwise = vectorizeLoops(std::move(code.otherwise), pool, formOf);
  }
  return codes;
}

} // namespace lw
