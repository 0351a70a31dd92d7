#include "codegen/kernels/MaskedLanes.h"
#include "codegen/kernels/LaneWriter.h"
#include "codegen/kernels/Vectorizer.h"
#include "ir/ExprPrinter.h"
#include "ir/IndexAlgebra.h"

#include <algorithm>

namespace lw {

namespace {

/// As wide as the widest value that differs from lane to lane.
Type maskLaneOf(const Codes &body, const Variable *counter, const LaneValues &values) {
  Type lane = IntType;
  walk(body, [&](const Code &code) {
    walk(code.expr, [&](const ExprPtr &e) {
      if (e->type.bits == 64 && e->variable != counter && (e->variable || e->type.isReal()) &&
          values.varies(e))
        lane.bits = 64;
    });
  });
  return lane;
}

/// Makes the body's integers as wide as masks if they are only ever given literals, as the flags of
/// jumps are. Converting to and from masks would cost more than all else that is done with them.
Codes withWideFlags(const Codes &body, Type lane, VariablePool &pool) {
  VariableSet flags;
  walk(body, [&](const Code &code) {
    if (code.kind == Code::Declare && !code.expr && !code.variable->isArray() &&
        code.variable->type == IntType)
      flags.insert(code.variable);
  });
  walk(body, [&](const Code &code) {
    walk(code.expr, [&](const ExprPtr &e) {
      if (e->op == Op::Assign && e->operands[1]->op != Op::Integer)
        flags.erase(e->operands[0]->variable);
    });
  });
  std::map<const Variable *, const Variable *> wide;
  for (const Variable *flag : lane == IntType ? VariableSet() : flags)
    wide[flag] = pool.scalar(flag->name, lane);
  Codes result = mapExprs(body, [&](const ExprPtr &whole) {
    return replaceParts(whole, [&](const ExprPtr &e) -> ExprPtr {
      if (e->op == Op::Assign && wide.contains(e->operands[0]->variable))
        return binary(Op::Assign, access(wide.at(e->operands[0]->variable)),
                      integer(e->operands[1]->integer, lane));
      return wide.contains(e->variable) ? narrowed(access(wide.at(e->variable)), e->type) : nullptr;
    });
  });
  walk(result, [&](const Code &code) {
    if (wide.contains(code.variable))
      const_cast<Code &>(code).variable = wide.at(code.variable);
  });
  return result;
}

} // namespace

LaneWriter::LaneWriter(const Codes &body, const Variable *counter, Type maskType, int copies,
                       VariablePool &pool)
    : counter(counter), lanes(maskType.lanes), copies(copies), pool(pool), values(body, counter),
      maskType(maskType) {
  VariableSet changing = storedIn(body);
  walk(body, [&](const Code &code) { changing.insert(code.variable); });
  changing.erase(nullptr);
  findCertain(body, changing);
}

Codes LaneWriter::statements(const Codes &codes, const Paths &paths) {
  Codes result;
  for (const Code &code : codes) {
    if (code.kind == Code::Declare) {
      append(result, declaration(code, paths));
    } else if (code.kind == Code::Evaluate) {
      append(result, assignment(code.expr, paths));
    } else if (values.varies(code.start) || code.kind == Code::Slot || code.kind == Code::Barrier) {
      throw Unsupported();
    } else if (values.varies(code.expr)) {
      append(result, code.kind == Code::If ? branches(code, paths) : loop(code, paths));
    } else {
      Code &same = result.emplace_back(code);
      same.body = statements(code.body, paths);
      same.otherwise = statements(code.otherwise, paths);
    }
  }
  return result;
}

Codes LaneWriter::declaration(const Code &code, const Paths &paths) {
  const Variable *variable = code.variable;
  if (!values.isPerLane(variable))
    return {code};
  if (variable->isArray())
    return {declare(arrays[variable] =
                        pool.array(variable->name, variable->type,
                                   times(variable->extents[0], int64_t(lanes) * copies)))};
  Codes result;
  for (const Path &path : paths)
    result.push_back(declare(vectorOf(variable, path.copy)->variable, zeros(variable->type)));
  if (code.expr)
    append(result, assignment(binary(Op::Assign, access(variable), code.expr), paths));
  return result;
}

Codes LaneWriter::assignment(const ExprPtr &expr, const Paths &paths) {
  if (expr->op != Op::Assign)
    throw Unsupported();
  const ExprPtr &target = expr->operands[0], &stored = expr->operands[1];
  const Variable *variable = target->variable;
  if (expr->conditional)
    return statements(onlyIf(stored->operands[0], {assign(target, stored->operands[1])}), paths);
  if (!variable->isArray() && !values.isPerLane(variable)) {
    if (values.varies(stored))
      throw Unsupported();
    return {{.kind = Code::Evaluate, .expr = expr}};
  }
  Codes result;
  for (const Path &path : paths) {
    Codes own;
    ExprPtr all = vector(stored, path, own);
    if (variable->isArray())
      append(own, store(target, all, path));
    else if (ExprPtr old = vectorOf(variable, path.copy))
      own.push_back(assign(old, blend(path.mask, all, old)));
    result.push_back(own.size() == 1 ? own.front() : block(own));
  }
  return result;
}

Codes LaneWriter::onPaths(const Codes &codes, const Paths &paths) {
  bool quiet = true;
  walk(codes, [&](const Code &code) { quiet &= code.kind != Code::For && isQuiet(code.expr); });
  // Under a partial mask, each load in a loop would go lane by lane, which is slower than no
  // vectors.
  bool loadsInLoop = false;
  walk(codes, [&](const Code &loop) {
    if (loop.kind == Code::For && !values.varies(loop.expr))
      walk(loop.body, [&](const Code &code) {
        walk(code.expr, [&](const ExprPtr &e) {
          loadsInLoop |= e->variable && e->variable->isArray() && !arrays.contains(e->variable) &&
                         values.varies(e);
        });
      });
  });
  if (loadsInLoop) {
    Codes idle, each;
    Paths off, all;
    for (const Path &path : paths) {
      all.push_back({path.copy, nullptr});
      off.push_back({path.copy, except(all.back(), path.mask, idle)});
      each.push_back(laneByLane(block(codes), path));
    }
    idle.push_back(
        {.kind = Code::If, .expr = any(off), .body = each, .otherwise = statements(codes, all)});
    return onlyIf(any(paths), idle);
  }
  Codes own = statements(codes, paths);
  return own.empty() ? own : quiet ? Codes{block(own)} : onlyIf(any(paths), own);
}

Codes LaneWriter::branches(const Code &code, const Paths &paths) {
  Codes result;
  if (LaneValues::Witnesses witnesses;
      !paths.front().mask && values.isSteady(code.expr, witnesses)) {
    for (const Path &path : paths)
      result.push_back({.kind = Code::If,
                        .expr = areSteady(witnesses, path.copy),
                        .body = {{.kind = Code::If,
                                  .expr = inLane(code.expr, path.copy, integer(0)),
                                  .body = statements(code.body, {path}),
                                  .otherwise = statements(code.otherwise, {path})}},
                        .otherwise = {laneByLane(code, path)}});
    return result;
  }
  Paths yes, no;
  for (const Path &path : paths) {
    yes.push_back({path.copy, where(code.expr, path, result)});
    no.push_back({path.copy, except(path, yes.back().mask, result)});
  }
  // What follows a `break` tests the same flag as the loop, and so holds until a lane leaves.
  bool mostlyHolds = loopTest && !paths.front().mask && code.otherwise.empty() &&
                     anyNode(loopTest, [&](const Expr &e) { return sameExpr(e, *code.expr); });
  if (mostlyHolds)
    result.push_back({.kind = Code::If,
                      .expr = any(no),
                      .body = onPaths(code.body, yes),
                      .otherwise = statements(code.body, paths)});
  else
    append(result, onPaths(code.body, yes));
  append(result, onPaths(code.otherwise, no));
  return {block(result)};
}

Codes LaneWriter::loop(const Code &code, const Paths &paths) {
  const Variable *goesOn = pool.scalar("goes_on", IntType);
  Codes result{declare(code.variable, code.start), declare(goesOn, integer(1, IntType))};
  // `test` sets `goesOn`. The counter moves only in a pass that runs.
  auto repeated = [&](Codes test, const Paths &inside) {
    // Each pass has its own mask in the same variable, so what is known of the test's is void.
    zeroOutside.clear();
    Codes body{block(statements(code.body, inside))};
    body.push_back(assign(access(code.variable), binary(Op::Add, access(code.variable),
                                                        integer(code.step, code.variable->type))));
    append(test, onlyIf(access(goesOn), body));
    return Code{.kind = Code::For, .expr = access(goesOn), .body = test, .hint = Code::Unread};
  };

  bool isInnermost = true;
  walk(code.body, [&](const Code &inner) {
    isInnermost &= inner.kind != Code::For || !values.varies(inner.expr);
  });
  // Until the first lane leaves, no operation waits for a mask.
  if (isInnermost && !paths.front().mask) {
    Codes test;
    Paths left;
    for (const Path &path : paths)
      left.push_back({path.copy, except(path, where(code.expr, path, test), test)});
    test.push_back(assign(access(goesOn), operation(Op::Not, IntType, {any(left)})));
    loopTest = code.expr;
    append(result, {repeated(test, paths), assign(access(goesOn), integer(1, IntType))});
    loopTest = nullptr;
  }

  Codes test;
  Paths inside;
  for (const Path &path : paths) {
    result.push_back(
        declare(pool.scalar("running", maskType),
                path.mask ? path.mask : broadcast(integer(-1, maskType.withLanes(1)))));
    inside.push_back({path.copy, access(result.back().variable)});
    ExprPtr still = where(code.expr, inside.back(), test);
    test.push_back(assign(inside.back().mask, still));
  }
  test.push_back(assign(access(goesOn), any(inside)));
  result.push_back(repeated(test, inside));
  return {block(result)};
}

Code LaneWriter::laneByLane(const Code &code, const Path &path) {
  const Variable *lane = pool.scalar("lane");
  Codes result, after;
  // Lanes are picked from copies in memory, so that the vectors themselves can stay in registers.
  auto inMemory = [&](const ExprPtr &vector, bool isChanged) {
    const Variable *copy =
        pool.array(vector->variable->name + "_lanes", vector->type.withLanes(1), lanes);
    ExprPtr all = vectorAccess(access(copy, {integer(0)}), lanes);
    append(result, {declare(copy), assign(all, vector)});
    if (isChanged)
      after.push_back(assign(vector, all));
    return copy;
  };
  Cells cells;
  VariableSet stored = storedIn({code});
  for (const Variable *variable : freeVariables({code}))
    if (vectors.contains({variable, path.copy}))
      cells[variable] = inMemory(vectorOf(variable, path.copy), stored.contains(variable));
  // Arrays that the code declares are its own.
  std::map<const Variable *, const Variable *> outer = arrays;
  walk({code}, [&](const Code &inner) { arrays.erase(inner.variable); });
  auto outerVectors = vectors;
  std::erase_if(vectors, [&](auto &entry) { return !cells.contains(entry.first.first); });
  Codes each =
      mapExprs({code}, [&](const ExprPtr &e) { return inLane(e, path.copy, access(lane), cells); });
  arrays = outer;
  vectors = outerVectors;
  if (path.mask)
    each = onlyIf(access(inMemory(path.mask, false), {access(lane)}), each);
  result.push_back(countTo(lane, lanes, each));
  append(result, after);
  return block(result);
}

std::optional<Codes> inMaskedLanes(const Codes &body, const Variable *counter, int lanes,
                                   int copies, VariablePool &pool) {
  LaneWriter::Paths paths(copies);
  for (int copy = 0; copy < copies; ++copy)
    paths[copy].copy = copy;
  try {
    Type lane = maskLaneOf(body, counter, LaneValues(body, counter));
    Codes own = withWideFlags(body, lane, pool);
    return LaneWriter(own, counter, lane.withLanes(lanes), copies, pool).statements(own, paths);
  } catch (const LaneWriter::Unsupported &) {
    return std::nullopt;
  }
}

std::string maskedLoadHelper(Type vector) {
  return ExprPrinter(Dialect::VectorC).type(vector) + "_load_some";
}

std::string maskedStoreHelper(Type vector) {
  return ExprPrinter(Dialect::VectorC).type(vector) + "_store_some";
}

std::string anyLaneHelper(Type mask) {
  return ExprPrinter(Dialect::VectorC).type(mask) + "_any";
}

} // namespace lw
