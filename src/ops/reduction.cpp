#include "ops/reduction.h"

#include "base/ranges.h"
#include "ops/ops.h"

namespace braze::ops {
namespace {

using enum ScalarOp;

Tensor position_of(ScalarOp extreme, Tensor x, int axis, Dims dims, Tie tie) {
  const Dim& size = x.dim(axis);
  require_at_most(x.graph(), 1, size, "an empty axis has no least or greatest element");
  Tensor hit = equal(x, reduce(extreme, x, {axis}, kKeepDims));
  if (is_float(x.dtype())) hit = hit | is_nan(x);
  Tensor places = positions(x.graph(), x.shape(), axis);
  return tie == Tie::First ? min(where(hit, places, size), {axis}, dims)
                           : max(where(hit, places, 0), {axis}, dims);
}

}  // namespace

Tensor reduce(ScalarOp combiner, Tensor x, const Axes& axes, Dims dims) {
  if (axes.empty()) return x;
  std::vector<int> folded = normalize_axes(axes, x.rank());
  std::ranges::sort(folded);
  std::vector<int> kept = without(interval(0, x.rank()), folded);
  Tensor result =
      prim::reduce(combiner, prim::permute(x, join(kept, folded)), static_cast<int>(axes.size()));
  return dims == kKeepDims ? unsqueeze(result, axes) : result;
}

Tensor sum(Tensor x, const Axes& axes, Dims dims) { return reduce(Add, x, axes, dims); }
Tensor prod(Tensor x, const Axes& axes, Dims dims) { return reduce(Mul, x, axes, dims); }
Tensor min(Tensor x, const Axes& axes, Dims dims) { return reduce(Min, x, axes, dims); }
Tensor max(Tensor x, const Axes& axes, Dims dims) { return reduce(Max, x, axes, dims); }

Tensor mean(Tensor x, const Axes& axes, Dims dims) {
  Dim count = product(pick(x.shape(), normalize_axes(axes, x.rank())));
  bool overflows = is_integer(x.dtype()) && size_of(x.dtype()) < 8;
  return cast(sum(overflows ? cast(x, DType::I64) : x, axes, dims) / count, x.dtype());
}

Tensor log_sum_exp(Tensor x, const Axes& axes, Dims dims) {
  Tensor most = max(x, axes, kKeepDims);
  Tensor shift = where(is_inf(most), 0, most);
  Tensor result = log(sum(exp(x - shift), axes, kKeepDims)) + shift;
  return dims == kKeepDims ? result : squeeze(result, axes);
}

Tensor argmin(Tensor x, int axis, Dims dims, Tie tie) {
  return position_of(Min, x, axis, dims, tie);
}

Tensor argmax(Tensor x, int axis, Dims dims, Tie tie) {
  return position_of(Max, x, axis, dims, tie);
}

}  // namespace braze::ops
