// Between isl's functions and sets and index expressions.
#pragma once

#include "polyhedral/Model.h"

namespace lw {

/// Generated arithmetic is 64 bits wide. It cannot overflow while sizes stay within this, which a
/// guard tests of those whose types allow more.
inline constexpr int64_t MaxSize = int64_t(1) << 40;

/// The variable's value as an index.
ExprPtr indexOf(const Variable *variable);

/// `iterators` gives the meaning of names that are not variables.
ExprPtr fromIsl(const isl::ast_expr &expr, const std::map<isl_id *, ExprPtr> &iterators = {});

/// Right wherever `known` holds and `value` is defined.
ExprPtr exprOf(const isl::pw_aff &value, const isl::set &known);
/// Tells, wherever `known` holds, whether `set` does.
ExprPtr conditionOf(const isl::set &set, const isl::set &known);

/// With each derived size replaced by its definition, so that it can stand in a region's tree.
ExprPtr withSizesSpelledOut(const ExprPtr &index);

/// An index expression in named form again.
isl::pw_aff affineOf(const ExprPtr &index);
isl::set setOf(const ExprPtr &condition);

/// `a && b`, where either may be null or a constant.
ExprPtr both(const ExprPtr &a, const ExprPtr &b);
/// Keeps every size of the model within ±MaxSize.
isl::set sizeLimits(const Model &model);

} // namespace lw
