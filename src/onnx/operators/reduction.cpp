// Reductions over axes.
#include "onnx/node.h"

namespace braze::onnx {
namespace {

using Reduction = Tensor (*)(Tensor, const Axes&, Dims);

Dims dims_of(const Node& n) { return n.flag("keepdims", true) ? kKeepDims : kDropDims; }

template <Reduction f>
Tensor reduction(const Node& n) {
  Axes axes = n.has_input(1) ? n.constant_integers(1) : n.ints_attr("axes");
  bool all = axes.empty() && !n.flag("noop_with_empty_axes");
  return f(n[0], all ? axes_from(n[0]) : axes, dims_of(n));
}

/// `f`, for integers too.
template <Reduction f>
Tensor in_floats(Tensor x, const Axes& axes, Dims dims) {
  return cast(f(is_float(x.dtype()) ? x : cast(x, DType::F64), axes, dims), x.dtype());
}

Tensor sum_abs(Tensor x, const Axes& axes, Dims dims) { return sum(abs(x), axes, dims); }
Tensor sum_square(Tensor x, const Axes& axes, Dims dims) { return sum(square(x), axes, dims); }
Tensor length(Tensor x, const Axes& axes, Dims dims) { return sqrt(sum_square(x, axes, dims)); }
Tensor log_sum(Tensor x, const Axes& axes, Dims dims) { return log(sum(x, axes, dims)); }

template <Tensor (*f)(Tensor, int, Dims, Tie)>
Tensor position(const Node& n) {
  return f(n[0], n.axis(n[0], 0), dims_of(n), n.flag("select_last_index") ? Tie::Last : Tie::First);
}

constexpr Operator kReductions[] = {
    {"ReduceSum", 1, reduction<sum>},
    {"ReduceProd", 1, reduction<prod>},
    {"ReduceMin", 1, reduction<min>},
    {"ReduceMax", 1, reduction<max>},
    {"ReduceMean", 1, reduction<mean>},
    {"ReduceSumSquare", 1, reduction<sum_square>},
    {"ReduceL1", 1, reduction<sum_abs>},
    {"ReduceL2", 1, reduction<in_floats<length>>},
    {"ReduceLogSum", 1, reduction<in_floats<log_sum>>},
    {"ReduceLogSumExp", 1, reduction<in_floats<log_sum_exp>>},
    {"ArgMin", 1, position<argmin>},
    {"ArgMax", 1, position<argmax>},
};

}  // namespace

Operators reduction_operators() { return kReductions; }

}  // namespace braze::onnx
