// Fourier transforms and their windows, and determinants.
#include "ops/signal.h"

#include "onnx/node.h"
#include "ops/expect.h"

namespace braze::onnx {
namespace {

constexpr sym::Interval kPositive{1, sym::kSizes.hi};

Tensor dft(const Node& n) {
  int64_t named = n.opset() < 20   ? n.int_attr("axis", 1)
                  : n.has_input(2) ? n.constant_integer(2)
                                   : -2;
  int axis = normalize_axis(named, n[0].rank());
  require(axis < n[0].rank() - 1, "the last axis holds the parts of a number, not a signal");
  Tensor x = move_axis(n[0], axis, -2);
  bool inverse = n.flag("inverse");
  bool one_sided = n.flag("onesided");
  Dim length = n.has_input(1)         ? n.integer(1, kPositive)
               : inverse && one_sided ? 2 * x.dim(-2) - 2
                                      : x.dim(-2);
  require_at_most(n.graph(), 1, length, "a transform cannot have length {}", {length});
  auto transform = inverse ? inverse_fourier : one_sided ? real_fourier : fourier;
  Tensor y =
      inverse && one_sided ? inverse_real_fourier(x, length) : transform(with_length(x, length));
  return move_axis(y, -2, axis);
}

Tensor stft(const Node& n) {
  Tensor x = n[0].rank() == 2 ? unsqueeze(n[0], {2}) : with_rank(n[0], 3, "the signal");
  Dim step = n.integer(1, kPositive);
  Dim length = n.has_input(3) ? n.integer(3, kPositive) : n.has_input(2) ? n[2].dim(0) : x.dim(1);
  require_at_most(n.graph(), length, x.dim(1), "a frame of {} is longer than the signal of {}",
                  {length, x.dim(1)});
  Shape shape{x.dim(0), (x.dim(1) - length) / step + 1, length, x.dim(2)};
  Index i = axes_of(shape);
  Tensor frames = prim::view(x, shape, {i[0], i[1] * step + i[2], i[3]});
  if (n.has_input(2))
    frames = frames * along(with_shape(n[2], {length}, "the window and the frame"), 2, 4);
  return n.flag("onesided", true) ? real_fourier(frames) : fourier(frames);
}

Tensor window(const Node& n, const std::vector<double>& coefficients) {
  Dim size = n.integer(0, sym::kSizes);
  Tensor y =
      cosine_window(n.graph(), size, n.flag("periodic", true) ? size : size - 1, coefficients);
  return cast(y, n.dtype_attr("output_datatype", DType::F32));
}

Tensor mel_weight_matrix(const Node& n) {
  Tensor y = mel_weights(n.integer(0, sym::kSizes), n.integer(1, sym::kSizes),
                         only_element(n[2], "sample_rate"), only_element(n[3], "lower_edge_hertz"),
                         only_element(n[4], "upper_edge_hertz"));
  return cast(y, n.dtype_attr("output_datatype", DType::F32));
}

Tensor determinant(const Node& n) {
  Tensor x = cast(n[0], DType::F64);
  same_size(n.graph(), x.dim(-2), x.dim(-1), "the numbers of rows and of columns");
  Type type{DType::F64, part(x.shape(), 0, x.rank() - 2)};
  return cast(prim::call("determinant", {x}, {type})[0], n[0].dtype());
}

constexpr Operator kSignal[] = {
    {"DFT", 17, dft},
    {"STFT", 17, stft},
    {"HannWindow", 17, [](const Node& n) { return window(n, {0.5, -0.5}); }},
    {"BlackmanWindow", 17, [](const Node& n) { return window(n, {0.42, -0.5, 0.08}); }},
    {"HammingWindow", 17, [](const Node& n) { return window(n, {25.0 / 46, -21.0 / 46}); }},
    {"HammingWindow", 29,
     [](const Node& n) {
       return window(n, {n.float_attr("alpha", 0.54F), -n.float_attr("beta", 0.46F)});
     }},
    {"MelWeightMatrix", 17, mel_weight_matrix, kKeepsHalves},
    {"Det", 11, determinant},
};

}  // namespace

Operators signal_operators() { return kSignal; }

}  // namespace braze::onnx
