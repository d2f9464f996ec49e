// The ways in which a random graph grows. Each step makes one value from earlier ones.
#pragma once

#include "draft.h"

namespace braze::test {

using Step = Value (*)(Draft&);

/// One primitive, or a few that belong together.
std::span<const Step> primitive_steps();

/// Products, convolutions, attention and normalisation.
std::span<const Step> layer_steps();

/// Branches, loops, and sizes that depend on data.
std::span<const Step> control_steps();

/// Adds `count` values to the pool.
void take_steps(Draft& draft, int count);

Value any_value(Draft& draft, int least_rank = 0);

inline bool is_number(const Value& x) { return accepts(ScalarOp::Cast, x.dtype()); }
inline bool is_computed_on(const Value& x) { return is_number(x) && !is_half(x.dtype()); }

/// Whether sums and products of `x` can be checked.
inline bool is_summable(const Value& x) {
  return x.is_bounded() && x.dtype() != DType::Bool && is_computed_on(x);
}

/// Whether comparisons of `x` come out the same in every implementation.
inline bool is_comparable(const Value& x) { return x.is_exact() && is_computed_on(x); }

}  // namespace braze::test
