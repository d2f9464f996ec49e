// Resize and Upsample.
#include "ops/resize.h"

#include <cmath>

#include "graph/fold.h"
#include "onnx/node.h"

namespace braze::onnx {
namespace {

/// floor(`size` * `scale`) for an f32 scalar, as an expression in `size` where there is one.
Dim scaled_size(const Dim& size, Tensor scale) {
  if (auto known = uniform_value(scale)) {
    double value = known->to_real();
    require(value > 0, "a scale must be positive, not {}", value);
    constexpr int64_t kDenominator = 256;
    double numerator = value * kDenominator;
    if (numerator == std::floor(numerator) && numerator < 0x1p32) {
      int64_t common = std::gcd(static_cast<int64_t>(numerator), kDenominator);
      return size * (static_cast<int64_t>(numerator) / common) / (kDenominator / common);
    }
  }
  return prim::bind(cast(floor(scale * size), DType::I64), sym::kSizes);
}

Tensor for_each_axis(Tensor values, size_t axes, std::string_view what) {
  return with_shape(values, {axes}, fmt::format("the numbers of {} and of axes", what));
}

void apply_scales(std::vector<ResizedAxis>& targets, Tensor scales) {
  scales = for_each_axis(cast(scales, DType::F32), targets.size(), "scales");
  for (size_t i = 0; i < targets.size(); ++i) {
    ResizedAxis& target = targets[i];
    Tensor scale = at(scales, 0, i);
    target.scale = cast(scale, DType::F64);
    if (target.start) scale = scale * cast(target.end - target.start, DType::F32);
    target.size = scaled_size(target.size, scale);
  }
}

void apply_sizes(const Node& n, std::vector<ResizedAxis>& targets) {
  for_each_axis(n[3], targets.size(), "sizes");
  Shape sizes = n.integers(3, sym::kSizes);
  int policy = n.choice("keep_aspect_ratio_policy", {"stretch", "not_larger", "not_smaller"});
  Tensor scale;
  for (size_t i = 0; policy > 0 && i < targets.size(); ++i) {
    Tensor own = from_size(n.graph(), sizes[i], DType::F64) / targets[i].size;
    scale = i == 0 ? own : policy == 1 ? minimum(scale, own) : maximum(scale, own);
  }
  for (size_t i = 0; i < targets.size(); ++i) {
    Dim& size = targets[i].size;
    size = scale ? prim::bind(cast(floor(scale * size + 0.5), DType::I64), sym::kSizes) : sizes[i];
    targets[i].scale = scale;
  }
}

/// The axes that the node names, still with the input's sizes.
std::vector<ResizedAxis> read_axes(const Node& n) {
  return map(normalize_axes(n.ints_attr("axes", axes_from(n[0])), n[0].rank()),
             [&](int axis) { return ResizedAxis{axis, n[0].dim(axis)}; });
}

Filter read_filter(const Node& n) {
  if (n.string_attr("mode", "") == "bilinear") return {Filter::kLinear};
  return {static_cast<Filter::Kind>(n.choice("mode", {"nearest", "linear", "cubic"})),
          n.float_attr("cubic_coeff_a", -0.75)};
}

Tensor upsample(const Node& n) {
  std::vector<ResizedAxis> targets = read_axes(n);
  std::vector<float> listed = n.floats_attr("scales");
  apply_scales(targets, n.has_input(1)
                            ? n[1]
                            : prim::constant(n.graph(), Array::of(listed, {std::ssize(listed)})));
  return resize(n[0], targets, {read_filter(n), Alignment::Origins, Rounding::DownIfGrowing});
}

Tensor import_resize(const Node& n) {
  Resampling how{read_filter(n),
                 static_cast<Alignment>(n.choice(
                     "coordinate_transformation_mode",
                     {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners",
                      "asymmetric", "tf_half_pixel_for_nn", "tf_crop_and_resize"})),
                 static_cast<Rounding>(n.choice(
                     "nearest_mode", {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"})),
                 n.flag("antialias"),
                 n.flag("exclude_outside"),
                 n.float_attr("extrapolation_value", 0)};
  std::vector<ResizedAxis> targets = read_axes(n);
  if (how.alignment == Alignment::Region) {
    Tensor region = for_each_axis(cast(n[1], DType::F64), 2 * targets.size(), "ends in the roi");
    for (size_t i = 0; i < targets.size(); ++i) {
      targets[i].start = at(region, 0, i);
      targets[i].end = at(region, 0, targets.size() + i);
    }
  }
  // Before opset 13 an input could be left out only by making it empty.
  auto is_given = [&](int i) { return n.has_input(i) && n.fixed(n[i].size()) > 0; };
  require(is_given(2) != is_given(3), "exactly one of scales and sizes must be given");
  is_given(2) ? apply_scales(targets, n[2]) : apply_sizes(n, targets);
  return resize(n[0], targets, how);
}

constexpr Operator kResize[] = {
    {"Upsample", 7, upsample, kKeepsHalves},
    {"Resize", 10, upsample, kKeepsHalves},
    {"Resize", 11, import_resize, kKeepsHalves},
};

}  // namespace

Operators resize_operators() { return kResize; }

}  // namespace braze::onnx
