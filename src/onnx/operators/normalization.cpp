// Normalisations.
#include <cmath>

#include "onnx/node.h"

namespace braze::onnx {
namespace {

float epsilon_of(const Node& n) { return n.float_attr("epsilon", 1e-5F); }

/// Input `i` in the dtype of `x`, or none if it is left out.
Tensor parameter(const Node& n, int i, Tensor x) {
  return n.has_input(i) ? cast(n[i], x.dtype()) : Tensor();
}

/// Input `i`, which has an element for each channel of `x`.
Tensor per_channel(const Node& n, int i, Tensor x) {
  Tensor values = along(cast(n[i], x.dtype()), 1, x.rank());
  same_size(n.graph(), values.dim(1), x.dim(1), "the numbers of parameters and of channels");
  return values;
}

Tensors batch_normalization(const Node& n) {
  Tensor x = widen(n[0].rank() == 1 ? unsqueeze(n[0], {1}) : n[0]);
  Moments stored{per_channel(n, 3, x), per_channel(n, 4, x)};
  bool trains = n.opset() >= 14 ? n.flag("training_mode") : n.wants_output(1);
  Moments used = trains ? moments(x, join(Axes{0}, axes_from(x, 2))) : stored;
  Tensor scale = per_channel(n, 1, x) * inverse_deviation(used.variance, epsilon_of(n));
  Tensor bias = per_channel(n, 2, x);
  Tensor y =
      trains ? affine(x - used.mean, scale, bias) : affine(x, scale, bias - used.mean * scale);
  auto as_input = [&](int i, Tensor t) { return cast(reshape(t, n[i].shape()), n[i].dtype()); };
  if (!trains) return {as_input(0, y)};
  double keep = n.float_attr("momentum", 0.9F);
  return {as_input(0, y), as_input(3, stored.mean * keep + used.mean * (1 - keep)),
          as_input(4, stored.variance * keep + used.variance * (1 - keep))};
}

Tensor instance_normalization(const Node& n) {
  Tensor x = n[0];
  return affine(standardize(x, axes_from(x, 2), epsilon_of(n)), per_channel(n, 1, x),
                per_channel(n, 2, x));
}

Tensor group_normalization(const Node& n) {
  Tensor groups = split_axis(n[0], 1, {n.int_attr("num_groups"), -1});
  Tensor y = standardize(groups, axes_from(groups, 2), epsilon_of(n));
  // The parameters were one for each group before they became one for each channel.
  if (n.opset() >= 21) y = merge_axes(y, 1, 3);
  return reshape(affine(y, per_channel(n, 1, y), per_channel(n, 2, y)), n[0].shape());
}

Tensors layer_normalization(const Node& n) {
  Tensor x = widen(n[0]);
  auto [centre, variance] = moments(x, axes_from(x, n.axis(x, -1)));
  Tensor inverse = inverse_deviation(variance, epsilon_of(n));
  Tensor y = affine((x - centre) * inverse, cast(n[1], x.dtype()), parameter(n, 2, x));
  DType stash = n.dtype_attr("stash_type", DType::F32);
  return {cast(y, n[0].dtype()), cast(centre, stash), cast(inverse, stash)};
}

Tensor rms_normalization(const Node& n) {
  Tensor x = widen(n[0]);
  Tensor y = rms_normalize(x, axes_from(x, n.axis(x, -1)), epsilon_of(n));
  return cast(affine(y, cast(n[1], x.dtype()), {}), n[1].dtype());
}

Tensor mean_variance_normalization(const Node& n) {
  Axes axes = n.ints_attr("axes", {0, 2, 3});
  auto [centre, variance] = moments(n[0], axes.empty() ? axes_from(n[0]) : axes);
  return (n[0] - centre) / (sqrt(variance) + n.float_attr("epsilon", 1e-9F));
}

Tensor lp_normalization(const Node& n) {
  Tensor x = n[0];
  int64_t p = n.int_attr("p", 2);
  require(p == 1 || p == 2, "p is {}, and must be 1 or 2", p);
  Axes axes{n.axis(x, -1)};
  Tensor norm = p == 1 ? sum(abs(x), axes, kKeepDims) : sqrt(sum(square(x), axes, kKeepDims));
  return x / where(equal(norm, 0), HUGE_VAL, norm);
}

Tensor local_response_normalization(const Node& n) {
  int64_t size = n.int_attr("size");
  require(size > 0, "the size is {}, and must be positive", size);
  Window channels{{.kernel = size, .before = (size - 1) / 2, .after = size / 2}};
  Tensor energy = move_axis(sum_pool(move_axis(square(n[0]), 1, -1), channels), -1, 1);
  double scale = n.float_attr("alpha", 1e-4F) / static_cast<double>(size);
  return n[0] / pow(n.float_attr("bias", 1) + scale * energy, n.float_attr("beta", 0.75));
}

constexpr Operator kNormalizations[] = {
    {"BatchNormalization", 7, batch_normalization, kKeepsHalves},
    {"InstanceNormalization", 6, instance_normalization},
    {"GroupNormalization", 18, group_normalization},
    {"LayerNormalization", 17, layer_normalization, kKeepsHalves},
    {"RMSNormalization", 23, rms_normalization, kKeepsHalves},
    {"MeanVarianceNormalization", 9, mean_variance_normalization},
    {"LpNormalization", 1, lp_normalization},
    {"LRN", 1, local_response_normalization},
};

}  // namespace

Operators normalization_operators() { return kNormalizations; }

}  // namespace braze::onnx
