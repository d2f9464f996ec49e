#include "braze/nd/layers.h"

#include <cmath>

#include "nd/step.h"
#include "ops/attention.h"
#include "ops/convolution.h"
#include "ops/einsum.h"
#include "ops/expect.h"

namespace braze::nd {
namespace {

using namespace ops;  // NOLINT(google-build-using-namespace): for its operators.

using Normalizer = Tensor (*)(Tensor, const ops::Axes&, double);

NdArray normalized(Normalizer normalize, const NdArray& x, const std::optional<NdArray>& weight,
                   const std::optional<NdArray>& bias, double eps) {
  NdArrays inputs = present({x, weight, bias});
  return calculate(
      float_type(inputs), inputs, [=, scales = weight.has_value()](const Operands& in) {
        return affine(normalize(in[0], {-1}, eps), scales ? in[1] : Tensor(), in[scales ? 2 : 1]);
      });
}

/// `x` with `axes` merged into its last, and the others into its first.
Tensor as_matrix(Tensor x, const Extents& axes, Shape& others) {
  std::vector<int> summed = normalize_axes(axes, x.rank());
  std::vector<int> kept = without(interval(0, x.rank()), summed);
  others = join(others, pick(x.shape(), kept));
  return prim::reshape(prim::permute(x, join(kept, summed)),
                       {product(pick(x.shape(), kept)), product(pick(x.shape(), summed))});
}

}  // namespace

NdArray matmul(const NdArray& x1, const NdArray& x2) {
  return calculate(result_type({x1, x2}), {x1, x2},
                   [](const Operands& in) { return ops::matmul(in[0], in[1]); });
}

NdArray vecdot(const NdArray& x1, const NdArray& x2, int axis) {
  return calculate(result_type({x1, x2}), {x1, x2}, [=](const Operands& in) {
    same_size(in.graph, in[0].dim(axis), in[1].dim(axis), "the lengths of the vectors");
    Tensors both = broadcast({move_axis(in[0], axis, -1), move_axis(in[1], axis, -1)});
    return prim::contract(both[0], both[1], 1);
  });
}

NdArray tensordot(const NdArray& x1, const NdArray& x2, const Extents& axes1,
                  const Extents& axes2) {
  require(axes1.size() == axes2.size(), "cannot sum the axes {} with the axes {}", axes1, axes2);
  return calculate(result_type({x1, x2}), {x1, x2}, [=](const Operands& in) {
    Shape shape;
    Tensor a = as_matrix(in[0], axes1, shape);
    Tensor b = as_matrix(in[1], axes2, shape);
    for (size_t i = 0; i < axes1.size(); ++i) {
      same_size(in.graph, in[0].dim(static_cast<int>(axes1[i])),
                in[1].dim(static_cast<int>(axes2[i])), "the axes to sum");
    }
    return prim::reshape(ops::matmul(a, swap_axes(b, 0, 1)), shape);
  });
}

NdArray einsum(const std::string& equation, const NdArrays& operands) {
  return calculate(result_type(operands), operands,
                   [=](const Operands& in) { return ops::einsum(equation, in.tensors); });
}

NdArray softmax(const NdArray& x, int axis) {
  return calculate(float_type({x}), {x},
                   [=](const Operands& in) { return ops::softmax(in[0], axis); });
}

NdArray log_softmax(const NdArray& x, int axis) {
  return calculate(float_type({x}), {x},
                   [=](const Operands& in) { return ops::log_softmax(in[0], axis); });
}

NdArray rms_norm(const NdArray& x, const std::optional<NdArray>& weight, double eps) {
  return normalized(rms_normalize, x, weight, {}, eps);
}

NdArray layer_norm(const NdArray& x, const std::optional<NdArray>& weight,
                   const std::optional<NdArray>& bias, double eps) {
  return normalized(standardize, x, weight, bias, eps);
}

NdArray rope(const NdArray& x, int64_t dims, bool traditional, double base, double scale,
             const NdArray& offset) {
  require(dims > 0 && dims % 2 == 0, "cannot turn {} features in pairs", dims);
  require(x.rank() >= 2 + offset.rank() && offset.rank() <= 1,
          "{} axes of offsets do not fit {} axes", offset.rank(), x.rank());
  return apply({converted(x, float_type({x})), offset}, {}, [=](const Operands& in) {
    Tensor y = widen(in[0]);
    require_at_most(in.graph, dims, y.dim(-1), "cannot turn {} of {} features", {dims, y.dim(-1)});
    auto count = [&](const Dim& size) { return cast(arange(in.graph, size), y.dtype()); };
    Tensor places = along(cast(in[1], y.dtype()), 0, y.rank()) + unsqueeze(count(y.dim(-2)), {1});
    Tensor angles =
        places * scale * exp(count(dims / 2) * (-2 * std::log(base) / static_cast<double>(dims)));
    return cast(rotate_pairs(y, cos(angles), sin(angles), traditional), in[0].dtype());
  });
}

NdArray scaled_dot_product_attention(const NdArray& q, const NdArray& k, const NdArray& v,
                                     std::optional<double> scale,
                                     const std::optional<NdArray>& mask, bool causal) {
  DType dtype = float_type({q, k, v});
  return apply(present({q, k, v, mask}), {}, [=](const Operands& in) {
    auto real = [&](int i) { return widen(cast(in[i], dtype)); };
    Tensor scores = attention_scores(real(0), real(1), scale);
    // A row that sees nothing is then a mean, and no NaN.
    double lowest = std::numeric_limits<float>::lowest();
    if (in[3] && in[3].dtype() == DType::Bool) {
      scores = where(broadcast_to(in[3], scores.shape()), scores, lowest);
    } else if (in[3]) {
      scores = affine(scores, {}, cast(in[3], scores.dtype()));
    }
    if (causal)
      scores = where(key_offsets(scores) <= scores.dim(3) - scores.dim(2), scores, lowest);
    return cast(attend(ops::softmax(scores, -1), real(2)), dtype);
  });
}

NdArray conv(const NdArray& x, const NdArray& weight, const Extents& stride, const Extents& padding,
             const Extents& dilation, int64_t groups) {
  int spatial = x.rank() - 2;
  require(spatial > 0 && weight.rank() == x.rank(), "cannot convolve {} axes with {}", x.rank(),
          weight.rank());
  auto each = [&](const Extents& numbers, int64_t least, std::string_view name) {
    require(numbers.size() == 1 || std::ssize(numbers) == spatial, "the {} {} does not fit {} axes",
            name, numbers, spatial);
    require(std::ranges::min(numbers) >= least, "the {} {} is less than {}", name, numbers, least);
    return numbers.size() == 1 ? Extents(spatial, numbers[0]) : numbers;
  };
  return calculate(
      result_type({x, weight}), {x, weight},
      [=, steps = each(stride, 1, "stride"), margins = each(padding, 0, "padding"),
       gaps = each(dilation, 1, "dilation")](const Operands& in) {
        Window window = map(interval(0, spatial), [&](int i) {
          return Slide{in[1].dim(1 + i), steps[i], gaps[i], margins[i], margins[i]};
        });
        return move_axis(
            ops::conv(move_axis(in[0], -1, 1), move_axis(in[1], -1, 1), window, groups), 1, -1);
      });
}

}  // namespace braze::nd
