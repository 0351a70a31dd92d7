// Code for register tiles and the copies of their operands. The `pack` step is in Packing.h.
//
// Operands pass through small dense arrays that are padded with zeros, and so do the accumulators
// of a block that is not whole. So one loop body, free of tests, serves whole blocks, blocks at an
// edge and blocks on a diagonal, and only the copies know which elements exist.
#pragma once

#include "codegen/LoopGenerator.h"
#include "codegen/kernels/StatementLowering.h"

namespace lw {

/// Stores what a register tile has accumulated. If the statement stores on a condition, only a new
/// value is stored, which the original then has stored too.
Codes storeAccumulator(const RegisterTiling &tiling, const ExprPtr &element, const ExprPtr &value);

class RegisterLowering {
public:
  /// With `keepsFlags`, a block whose padding raises a floating-point exception takes that back,
  /// and runs again in plain loops.
  RegisterLowering(const StatementLowering &statements, VariablePool &pool, bool keepsFlags)
      : statements(statements), pool(pool), keepsFlags(keepsFlags) {}

  /// Declares and fills the copies of a PackRows or PackColumns node.
  Codes pack(const PlanNode &node, const Scope &scope);
  /// All of a Registers node. `plain` gives ordinary loops over any part of its instances.
  Codes registers(const PlanNode &node, const Scope &scope,
                  const std::function<Codes(const Scope &)> &plain);

private:
  /// Whether a block has cells that the original does not compute, and where it has none.
  struct Padding {
    ExprPtr test;
    isl::set absent;
  };
  struct Packed {
    ExprPtr operand;
    const Variable *array;
  };
  Codes zeroFill(const Variable *array, const ExprPtr &first, int64_t count, int lanes);
  Codes update(const RegisterTiling &tiling, const Variable *accumulators,
               const Substitution &counters);
  /// The exception flags from before a padded block, and the loops that do it without padding.
  struct Retry {
    const Variable *flags = nullptr;
    std::function<Codes()> loops;
  };
  Codes exchange(const RegisterTiling &tiling, const Scan &cells, const Padding &padding,
                 const Variable *accumulators, const Retry &retry, bool loads);
  Code overBlock(const RegisterTiling &tiling,
                 const std::function<Code(const ExprPtr &row, const ExprPtr &vector)> &body);

  const StatementLowering &statements;
  VariablePool &pool;
  bool keepsFlags;
  std::map<const RegisterTiling::Side *, std::vector<Packed>> packs;
  /// Generated code points into these.
  ScanPlans scans;
};

} // namespace lw
