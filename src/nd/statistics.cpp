#include "braze/nd/statistics.h"

#include "braze/nd/shape.h"
#include "nd/step.h"
#include "ops/indexing.h"
#include "ops/ordering.h"

namespace braze::nd {
namespace {

using namespace ops;  // NOLINT(google-build-using-namespace): for its operators.
using enum ScalarOp;

DType total_type(const NdArray& x) {
  DType dtype = result_type({x});
  return is_float(dtype) ? dtype : info(dtype).kind == DKind::Unsigned ? DType::U64 : DType::I64;
}

using Reduction = std::function<Tensor(Tensor, const ops::Axes&, Dims)>;

NdArray reduced(const NdArray& x, DType dtype, const Axes& axis, bool keepdims,
                const Reduction& f) {
  return calculate(dtype, {x}, [=, axes = axes_or_all(axis, x)](const Operands& in) {
    return f(in[0], axes, keepdims ? kKeepDims : kDropDims);
  });
}

Reduction folding(ScalarOp combiner) {
  return [=](Tensor x, const ops::Axes& axes, Dims dims) {
    for (int axis :
         normalize_axes(combiner == Min || combiner == Max ? axes : ops::Axes(), x.rank()))
      require_at_most(x.graph(), 1, x.dim(axis), "an empty axis has no least or greatest element");
    return reduce(combiner, x, axes, dims);
  };
}

NdArray running(ScalarOp combiner, const NdArray& x, std::optional<int> axis, bool reverse,
                bool inclusive) {
  DType dtype = combiner == Add || combiner == Mul ? total_type(x) : x.dtype();
  return calculate(dtype, {axis ? x : flatten(x)}, [=](const Operands& in) {
    return accumulate(combiner, in[0], axis.value_or(0), {!inclusive, reverse});
  });
}

NdArray position_of(decltype(&ops::argmax) find, const NdArray& x, std::optional<int> axis,
                    bool keepdims) {
  if (!axis)
    return reshape(position_of(find, flatten(x), 0, false), Sizes(keepdims ? x.rank() : 0, 1));
  return calculate(x.dtype(), {x}, [=](const Operands& in) {
    return find(in[0], *axis, keepdims ? kKeepDims : kDropDims, Tie::First);
  });
}

Tensor variance(double correction, Tensor x, const ops::Axes& axes, Dims dims) {
  Dim count = product(pick(x.shape(), normalize_axes(axes, x.rank())));
  Tensor freedom = maximum(from_size(x.graph(), count, x.dtype()) - correction, 0);
  return ops::sum(square(x - ops::mean(x, axes, kKeepDims)), axes, dims) / freedom;
}

Tensor order_of(Tensor x, int axis, bool descending) {
  return top_k(x, x.dim(axis), axis, descending);
}

// A sorted axis is partitioned at every position.
Tensor partition_of(const Operands& in, int axis) {
  const Dim& kth = in.sizes[0];
  const Dim& size = in[0].dim(axis);
  require_at_most(in.graph, sym::max(kth, -1 - kth), size - 1, "there is no element {} among {}",
                  {kth, size});
  return order_of(in[0], axis, false);
}

}  // namespace

// clang-format off
#define BRAZE_REDUCTION(name, dtype, reduction) \
  NdArray name(const NdArray& x, const Axes& axis, bool keepdims) { \
    return reduced(x, dtype, axis, keepdims, reduction); \
  }
BRAZE_REDUCTION(all,       DType::Bool,      folding(And))
BRAZE_REDUCTION(any,       DType::Bool,      folding(Or))
BRAZE_REDUCTION(logsumexp, float_type({x}),  log_sum_exp)
BRAZE_REDUCTION(max,       result_type({x}), folding(Max))
BRAZE_REDUCTION(mean,      float_type({x}),  ops::mean)
BRAZE_REDUCTION(min,       result_type({x}), folding(Min))
BRAZE_REDUCTION(prod,      total_type(x),    folding(Mul))
BRAZE_REDUCTION(sum,       total_type(x),    folding(Add))

#define BRAZE_RUNNING_FOLD(name, combiner) \
  NdArray name(const NdArray& x, std::optional<int> axis, bool reverse, bool inclusive) { \
    return running(combiner, x, axis, reverse, inclusive); \
  }
BRAZE_RUNNING_FOLD(cummax,  Max)
BRAZE_RUNNING_FOLD(cummin,  Min)
BRAZE_RUNNING_FOLD(cumprod, Mul)
BRAZE_RUNNING_FOLD(cumsum,  Add)
// clang-format on

NdArray count_nonzero(const NdArray& x, const Axes& axis, bool keepdims) {
  return sum(converted(x, DType::Bool), axis, keepdims);
}

NdArray argmax(const NdArray& x, std::optional<int> axis, bool keepdims) {
  return position_of(ops::argmax, x, axis, keepdims);
}

NdArray argmin(const NdArray& x, std::optional<int> axis, bool keepdims) {
  return position_of(ops::argmin, x, axis, keepdims);
}

NdArray var(const NdArray& x, const Axes& axis, bool keepdims, double correction) {
  return reduced(x, float_type({x}), axis, keepdims, std::bind_front(variance, correction));
}

NdArray stddev(const NdArray& x, const Axes& axis, bool keepdims, double correction) {
  return reduced(x, float_type({x}), axis, keepdims,
                 [=](Tensor y, const ops::Axes& axes, Dims dims) {
                   return sqrt(variance(correction, y, axes, dims));
                 });
}

NdArray diff(const NdArray& x, int axis, int n) {
  require(n >= 0, "there is no difference of order {}", n);
  return calculate(x.dtype(), {x}, [=](const Operands& in) {
    Tensor y = in[0];
    for (int i = 0; i < n; ++i) {
      Dim count = sym::max(y.dim(axis) - 1, 0);
      y = ops::apply(y.dtype() == DType::Bool ? Xor : Sub, narrow(y, axis, 1, count),
                     narrow(y, axis, 0, count));
    }
    return y;
  });
}

NdArray sort(const NdArray& x, int axis, bool descending) {
  return apply({x}, {}, [=](const Operands& in) {
    return gather_elements(in[0], order_of(in[0], axis, descending), axis);
  });
}

NdArray argsort(const NdArray& x, int axis, bool descending) {
  return apply({x}, {}, [=](const Operands& in) { return order_of(in[0], axis, descending); });
}

NdArray partition(const NdArray& x, const Size& kth, int axis) {
  return apply({x}, {kth}, [=](const Operands& in) {
    return gather_elements(in[0], partition_of(in, axis), axis);
  });
}

NdArray argpartition(const NdArray& x, const Size& kth, int axis) {
  return apply({x}, {kth}, [=](const Operands& in) { return partition_of(in, axis); });
}

NdArray searchsorted(const NdArray& sorted, const NdArray& values, bool right) {
  return apply(promoted({sorted, values}), {},
               [=](const Operands& in) { return count_below(in[0], in[1], right); });
}

NdArrays unique_all(const NdArray& x) {
  return apply_all({x}, {}, [](const Operands& in) -> Tensors {
    Tensor flat = ops::reshape(in[0], {in[0].size()});
    auto [firsts, kinds, counts] = unique(flat, 0, true);
    return {take(flat, firsts, 0), firsts, ops::reshape(kinds, in[0].shape()), counts};
  });
}

}  // namespace braze::nd
