#include "ir/IndexAlgebra.h"

#include <algorithm>

namespace lw {
namespace {

/// constant + Σ factor · atom, where an atom is anything that is not a sum or a multiple.
struct Sum {
  struct Term {
    ExprPtr atom;
    int64_t factor;
  };
  std::vector<Term> terms;
  int64_t constant = 0;

  void addAtom(const ExprPtr &atom, int64_t factor) {
    auto same = std::ranges::find_if(terms, [&](Term &t) { return sameExpr(*t.atom, *atom); });
    if (same == terms.end())
      terms.push_back({atom, factor});
    else if (same->factor == -factor)
      terms.erase(same);
    else
      same->factor += factor;
  }

  void add(const ExprPtr &e, int64_t factor) {
    if (factor == 0)
      return;
    if (e->type != IndexType)
      return addAtom(e, factor);
    switch (e->op) {
    case Op::Integer:
      constant += factor * e->integer;
      return;
    case Op::Negate:
      return add(e->operands[0], -factor);
    case Op::Add:
    case Op::Sub:
      add(e->operands[0], factor);
      return add(e->operands[1], e->op == Op::Add ? factor : -factor);
    case Op::Cast:
    case Op::Access:
      return addAtom(e, factor);
    default:
      break;
    }
    std::vector<ExprPtr> operands;
    for (const ExprPtr &operand : e->operands)
      operands.push_back(simplifyIndex(operand));
    if (e->op == Op::Mul)
      for (int side : {0, 1})
        if (operands[side]->op == Op::Integer)
          return add(operands[1 - side], factor * operands[side]->integer);
    addAtom(withOperands(*e, std::move(operands)), factor);
  }

  ExprPtr build() const {
    // -min(a, b) + 1 reads better as max(1 - a, 1 - b).
    if (terms.size() == 1 && (terms[0].factor != 1 || constant != 0)) {
      auto &[atom, factor] = terms[0];
      if (atom->op == Op::Min || atom->op == Op::Max)
        return binary((atom->op == Op::Min) == (factor > 0) ? Op::Min : Op::Max,
                      plus(times(atom->operands[0], factor), constant),
                      plus(times(atom->operands[1], factor), constant));
    }
    ExprPtr result;
    auto append = [&](const ExprPtr &magnitude, bool negative) {
      if (result)
        result = binary(negative ? Op::Sub : Op::Add, result, magnitude);
      else
        result = negative ? operation(Op::Negate, IndexType, {magnitude}) : magnitude;
    };
    auto appendTerms = [&](bool negative) {
      for (auto &[atom, factor] : terms)
        if ((factor < 0) == negative)
          append(std::abs(factor) == 1 ? atom : binary(Op::Mul, integer(std::abs(factor)), atom),
                 negative);
    };
    if (terms.empty())
      return integer(constant);
    appendTerms(false);
    bool constantLeads = !result && constant > 0;
    if (constantLeads)
      result = integer(constant);
    appendTerms(true);
    if (constant != 0 && !constantLeads)
      append(integer(std::abs(constant)), constant < 0);
    return result;
  }
};

/// Rewritten code runs only where 64-bit sizes are far from their limits.
ExprPtr atom(const ExprPtr &value) {
  if (value->op == Op::Integer)
    return integer(value->integer);
  return value->type.bits == 64 ? narrowed(value, IndexType) : convert(value, IndexType);
}

ExprPtr lifted(const ExprPtr &value, int bits) {
  bool modular = bits > 0 && value->type.bits >= bits;
  if (value->op == Op::Cast && !value->operands[0]->type.isReal() &&
      (modular || withoutExactCasts(value) != value))
    return lifted(value->operands[0], modular ? bits : 0);
  if (!isRingOperation(value->op) || (!modular && value->type.kind != Type::Signed))
    return atom(value);
  std::vector<ExprPtr> operands;
  for (const ExprPtr &operand : value->operands)
    operands.push_back(lifted(operand, modular ? bits : 0));
  return operation(value->op, IndexType, operands);
}

} // namespace

bool isRingOperation(Op op) {
  return op == Op::Add || op == Op::Sub || op == Op::Mul || op == Op::Negate;
}

ExprPtr asIndex(const ExprPtr &value, int bits) {
  return simplifyIndex(lifted(value, bits));
}

ExprPtr simplifyIndex(const ExprPtr &index) {
  if (index->type != IndexType) {
    if (!isPredicate(index->op))
      return index;
    std::vector<ExprPtr> operands;
    for (const ExprPtr &operand : index->operands)
      operands.push_back(simplifyIndex(operand));
    return withOperands(*index, std::move(operands));
  }
  return times(index, 1);
}

ExprPtr plus(const ExprPtr &a, const ExprPtr &b) {
  return simplifyIndex(binary(Op::Add, a, b));
}

ExprPtr plus(const ExprPtr &a, int64_t b) {
  return plus(a, integer(b));
}

ExprPtr minus(const ExprPtr &a, const ExprPtr &b) {
  return simplifyIndex(binary(Op::Sub, a, b));
}

ExprPtr times(const ExprPtr &a, int64_t factor) {
  Sum sum;
  sum.add(a, factor);
  return sum.build();
}

std::optional<int64_t> slope(const ExprPtr &index, const Variable *variable) {
  Sum sum;
  sum.add(index, 1);
  int64_t result = 0;
  for (auto &[atom, factor] : sum.terms) {
    if (atom->variable == variable)
      result = factor;
    else if (mentions(atom, variable))
      return std::nullopt;
  }
  return result;
}

} // namespace lw
