// Matrix products and convolutions.
#include <cmath>

#include "onnx/operators/window.h"

namespace braze::onnx {
namespace {

Tensor scaled(Tensor x, float factor) {
  if (factor == 1) return x;
  if (is_float(x.dtype()) || factor == std::trunc(factor)) return x * factor;
  return cast(cast(x, DType::F64) * factor, x.dtype());
}

Tensor gemm(const Node& n) {
  require(n[1].rank() == 2, "{} is not a matrix", n[1].type());
  Tensor a = n.flag("transA") && n[0].rank() > 1 ? swap_axes(n[0], -1, -2) : n[0];
  Tensor b = n.flag("transB") ? swap_axes(n[1], 0, 1) : n[1];
  Tensor result = scaled(matmul(a, b), n.float_attr("alpha", 1));
  float beta = n.float_attr("beta", 1);
  return n.has_input(2) && beta != 0 ? affine(result, {}, scaled(n[2], beta)) : result;
}

Tensor with_bias(const Node& n, Tensor x) {
  if (!n.has_input(2)) return x;
  return x +
         along(with_shape(n[2], {x.dim(1)}, "the sizes of the bias and the channels"), 1, x.rank());
}

Tensor convolve_transposed(const Node& n) {
  Shape kernel = map(image_of(n[1]), [&](const Dim& size) -> Dim { return n.fixed(size); });
  Window window = read_transposed_window(n, image_of(n[0]), kernel);
  return with_bias(n, conv_transpose(n[0], n[1], window, n.int_attr("group", 1)));
}

constexpr Operator kProducts[] = {
    {"MatMul", 1, [](const Node& n) { return matmul(n[0], n[1]); }},
    {"Gemm", 7, gemm},
    {"Conv", 1, [](const Node& n) { return with_bias(n, convolve(n, n[0], n[1])); }},
    {"ConvTranspose", 1, convolve_transposed},
};

}  // namespace

Operators product_operators() { return kProducts; }

}  // namespace braze::onnx
