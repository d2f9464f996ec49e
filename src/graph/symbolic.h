// Scalar ops on integers that are expressions. A bool is an expression that is 0 or 1.
#pragma once

#include "base/scalar_op.h"
#include "sym/expr.h"

namespace braze {

/// The exact value of `op`, which gives a `result`, before it wraps to that dtype's width. There is
/// none if no short expression has it, or if it could wrap around in 64 bits.
std::optional<sym::Expr> apply(ScalarOp op, DType result, const sym::Exprs& operands);

/// Whether `x` stays clear of the ends of i64, so that what is proved of it holds for a kernel too.
/// It takes a product of up to three sizes to be below 2^36, as that of a tensor in memory is.
bool never_wraps(const sym::Expr& x);

/// Whether `x` is known to be a value of the integer or bool `dtype`.
bool fits(const sym::Expr& x, DType dtype);

/// Whether `x` is quick to reason about and to evaluate.
bool is_short(const sym::Expr& x);

}  // namespace braze
