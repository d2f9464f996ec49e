#include "ops/indexing.h"

#include "base/error.h"
#include "base/ranges.h"
#include "ops/expect.h"
#include "ops/ops.h"
#include "ops/strings.h"

namespace braze::ops {
namespace {

Tensors element_positions(Tensor x, Tensor indices, int axis) {
  axis = normalize_axis(axis, x.rank());
  with_rank(indices, x.rank(), "the indices");
  return map(interval(0, x.rank()), [&](int i) {
    if (i == axis) return indices;
    require_at_most(x.graph(), indices.dim(i), x.dim(i),
                    "along axis {} the indices have size {}, but the data only {}",
                    {i, indices.dim(i), x.dim(i)});
    return positions(x.graph(), indices.shape(), i);
  });
}

Tensors slice_positions(Tensor x, Tensor indices, int batch_axes) {
  require(0 <= batch_axes && batch_axes < indices.rank() && batch_axes <= x.rank(),
          "{} and the indices {} cannot share {} batch axes", x.type(), indices.type(), batch_axes);
  std::optional<int64_t> depth = indices.dim(-1).constant();
  require(depth && *depth <= x.rank() - batch_axes, "the indices {} do not fit the axes of {}",
          indices.type(), x.type());
  int rows = indices.rank() - 1;
  int named = batch_axes + static_cast<int>(*depth);
  Shape shape = join(part(indices.shape(), 0, rows), part(x.shape(), named));
  Index row = part(axes_of(shape), 0, rows);
  return map(interval(0, x.rank()), [&](int axis) {
    if (axis >= named) return positions(x.graph(), shape, rows + axis - named);
    if (axis >= batch_axes) return prim::view(indices, shape, join(row, Index{axis - batch_axes}));
    same_size(x.graph(), x.dim(axis), shape[axis], "the batch sizes of the data and the indices");
    return positions(x.graph(), shape, axis);
  });
}

std::optional<ScalarOp> combiner(Combine combine, DType dtype) {
  bool is_bool = dtype == DType::Bool;
  switch (combine) {
    case Combine::Replace: break;
    case Combine::Add:
    case Combine::Mean: return is_bool ? ScalarOp::Or : ScalarOp::Add;
    case Combine::Mul: return is_bool ? ScalarOp::And : ScalarOp::Mul;
    case Combine::Max: return ScalarOp::Max;
    case Combine::Min: return ScalarOp::Min;
  }
  return {};
}

/// The original element counts as one more update, and integers round down.
Tensor scatter_mean(Tensor x, const Tensors& where, Tensor updates) {
  auto ones = [&](Tensor like) { return full(x.graph(), {DType::I64, like.shape()}, 1); };
  Tensor counts = scatter_at(ones(x), where, ones(updates), Combine::Add);
  if (is_float(x.dtype())) {
    Tensor total = scatter_at(widen(x), where, widen(updates), Combine::Add);
    return cast(total / cast(counts, total.dtype()), x.dtype());
  }
  require(is_integer(x.dtype()), "cannot take a mean of {}", x.dtype());
  // Quotients and remainders are summed apart, since the plain sum could overflow.
  DType wide = is_signed(x.dtype()) ? DType::I64 : DType::U64;
  counts = cast(counts, wide);
  auto total = [&](auto part) {
    return scatter_at(part(cast(x, wide), counts), where,
                      part(cast(updates, wide), gather_at(counts, where)), Combine::Add);
  };
  Tensor rest = total([](Tensor a, Tensor n) { return fmod(a, n); });
  Tensor whole = total([](Tensor a, Tensor n) { return a / n; });
  return cast(whole + (rest - mod(rest, counts)) / counts, x.dtype());
}

}  // namespace

Tensor gather_at(Tensor x, const Tensors& positions) {
  return prim::gather(x, broadcast(map(positions, as_positions)));
}

Tensor scatter_at(Tensor x, const Tensors& positions, Tensor updates, Combine combine) {
  require(x.dtype() == updates.dtype(), "cannot update {} with {}", x.type(), updates.type());
  Tensors where =
      map(positions, [&](Tensor p) { return broadcast_to(as_positions(p), updates.shape()); });
  if (combine == Combine::Replace) return prim::scatter(x, updates, where, {});
  if (combine == Combine::Mean) return scatter_mean(x, where, updates);
  require(accepts(ScalarOp::Max, x.dtype()), "cannot combine elements of {}", x.dtype());
  return cast(prim::scatter(widen(x), widen(updates), where, combiner(combine, x.dtype())),
              x.dtype());
}

Tensor gather_elements(Tensor x, Tensor indices, int axis) {
  return gather_at(x, element_positions(x, indices, axis));
}

Tensor scatter_elements(Tensor x, Tensor indices, Tensor updates, int axis, Combine combine) {
  updates = with_shape(updates, indices.shape(), "the updates and the indices");
  return scatter_at(x, element_positions(x, indices, axis), updates, combine);
}

Tensor gather_nd(Tensor x, Tensor indices, int batch_axes) {
  require(x.rank() > 0, "cannot gather from a scalar");
  return gather_at(x, slice_positions(x, indices, batch_axes));
}

Tensor scatter_nd(Tensor x, Tensor indices, Tensor updates, Combine combine) {
  require(x.rank() > 0, "cannot scatter into a scalar");
  Tensors where = slice_positions(x, indices, 0);
  updates = with_shape(updates, where[0].shape(), "the updates and the slices that they replace");
  return scatter_at(x, where, updates, combine);
}

Tensor one_hot(Tensor indices, const Dim& depth, int axis) {
  axis = normalize_axis(axis, indices.rank() + 1);
  indices = unsqueeze(as_positions(indices), {axis});
  Tensor classes = along(arange(indices.graph(), depth), axis, indices.rank());
  return equal(where(indices < 0, indices + depth, indices), classes);
}

Tensor non_zero(Tensor x) {
  Tensor mask = x.dtype() == DType::String ? ~equal_strings(x, zeros(x.graph(), x.type()))
                                           : cast(x, DType::Bool);
  sym::Expr count = x.graph().new_symbol();
  return prim::call("non_zero", {mask}, {{DType::I64, {x.rank(), count}}}, {count})[0];
}

Tensors non_zero_by_axis(Tensor x) {
  Tensor found = non_zero(x);
  return map(interval(0, x.rank()), [&](int axis) { return at(found, 0, axis); });
}

Tensor compress(Tensor x, Tensor keep, int axis) {
  return take(x, at(non_zero(with_rank(keep, 1, "the condition")), 0, 0), axis);
}

Tensor reverse_sequences(Tensor x, Tensor lengths) {
  lengths = as_positions(with_shape(lengths, {x.dim(1)}, "the lengths and the batch"));
  require_all((lengths >= 0) & (lengths <= x.dim(0)), "a length is negative or past the last step");
  lengths = along(lengths, 1, x.rank());
  Tensor step = positions(x.graph(), x.shape(), 0);
  return gather_elements(x, where(step < lengths, lengths - 1 - step, step), 0);
}

Tensor accumulate(ScalarOp combiner, Tensor x, int axis, Running running) {
  axis = normalize_axis(axis, x.rank());
  if (running.reverse) {
    return flip(accumulate(combiner, flip(x, axis), axis, {running.exclusive}), axis);
  }
  if (running.exclusive) {
    Shape first = x.shape();
    first[axis] = sym::min(first[axis], 1);
    Tensor identity = prim::scalar(x.graph(), Scalar::identity(combiner, x.dtype()));
    Tensor rest = narrow(x, axis, 0, x.dim(axis) - first[axis]);
    return concat({prim::fill(identity, first), prim::scan(combiner, rest, axis)}, axis);
  }
  return prim::scan(combiner, x, axis);
}

}  // namespace braze::ops
