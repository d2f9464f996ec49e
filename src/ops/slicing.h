// Functions that take tensors apart and put them together.
#pragma once

#include "ops/elementwise.h"

namespace braze::ops {

/// `count` elements along `axis`, from `start` and `step` apart. The caller keeps them inside `x`.
Tensor narrow(Tensor x, int axis, const Dim& start, const Dim& count, const sym::Expr& step = 1);

/// Position `i` along `axis`, which goes away. The caller keeps it inside `x`.
Tensor at(Tensor x, int axis, const Dim& i);

/// x[start:stop:step]. Negative ends count from the back, and both are clamped. Unlike in Python, a
/// backward slice that starts before the first element starts at it.
Tensor slice(Tensor x, int axis, const sym::Expr& start, const sym::Expr& stop, int64_t step = 1);

/// The first position of such a slice along an axis of `size`, and how many it has.
std::pair<Dim, Dim> slice_of(const Dim& size, const sym::Expr& start, const sym::Expr& stop,
                             int64_t step);

/// `i` along an axis of `size`. A negative one counts from the end, and one out of range is an
/// error.
sym::Expr checked_position(Graph& graph, const sym::Expr& i, const Dim& size);

/// NumPy's take: `axis` is replaced by the axes of `indices`. A negative index counts from the end,
/// and one out of range is an error.
Tensor take(Tensor x, Tensor indices, int axis);

/// `sizes` must add up to the size of `axis`.
Tensors split(Tensor x, int axis, const Shape& sizes);
Tensors split_evenly(Tensor x, int axis, int count);

Tensor concat(const Tensors& tensors, int axis);
Tensor stack(const Tensors& tensors, int axis);

/// `before` and `after` have one amount for each axis. A negative amount crops the result.
Tensor pad(Tensor x, const Shape& before, const Shape& after, const Operand& value = 0);

enum class Border : uint8_t { Reflect, Edge, Wrap };

/// Here a negative amount crops `x`, so the border is that of what is left.
Tensor pad_with_border(Tensor x, const Shape& before, const Shape& after, Border border);

/// Zeroes each matrix above, or below, the diagonal that lies `k` to the right of the main one.
Tensor tril(Tensor x, const sym::Expr& k = 0);
Tensor triu(Tensor x, const sym::Expr& k = 0);

}  // namespace braze::ops
