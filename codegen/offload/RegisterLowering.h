// Code for packing and for register tiles.
//
// Operands and accumulators both pass through small dense arrays that are padded with zeros. So
// one loop body, free of tests, serves whole blocks, blocks at an edge and blocks on a diagonal,
// and only the copies know which elements exist.
#pragma once

#include "codegen/LoopGenerator.h"
#include "codegen/offload/StatementLowering.h"

namespace lw {

class RegisterLowering {
public:
  RegisterLowering(const StatementLowering &statements, VariablePool &pool)
      : statements(statements), pool(pool) {}

  /// Declares and fills the copies of a PackRows or PackColumns node.
  Codes pack(const PlanNode &node, const Scope &scope);
  /// All of a Registers node. `plain` gives ordinary loops over any part of its instances.
  Codes registers(const PlanNode &node, const Scope &scope,
                  const std::function<Codes(const Scope &)> &plain);

private:
  struct Packed {
    ExprPtr operand;
    const Variable *array;
  };
  using Body = std::function<Codes(const Substitution &)>;

  /// Loops over the points of `set`, with one for each of `counters`, in vectors along the last.
  Codes scan(const isl::set &set, const Variables &counters, const isl::set &known, int lanes,
             const Body &body);
  Codes zeroFill(const Variable *array, const ExprPtr &first, int64_t count, int lanes);
  Codes update(const RegisterTiling &tiling, const Variable *accumulators,
               const Substitution &counters);
  Code overBlock(const RegisterTiling &tiling,
                 const std::function<Code(const ExprPtr &row, const ExprPtr &vector)> &body);

  const StatementLowering &statements;
  VariablePool &pool;
  std::map<const RegisterTiling::Side *, std::vector<Packed>> packs;
  /// Generated code points into these.
  std::deque<std::vector<PlanNode>> scans;
};

} // namespace lw
