// Quantized tensors, the products of them, and their packing into words.
#include "ops/quantization.h"

#include "onnx/operators/window.h"
#include "ops/block_formats.h"
#include "ops/expect.h"

namespace braze::onnx {
namespace {

/// Input `i`, a scale or zero point of input 0.
Tensor parameter(const Node& n, int i) {
  return spread(n.optional_input(i), n[0], n.int_attr("axis", 1), n.int_attr("block_size", 0));
}

/// A dtype attribute, where 0 stands for none.
DType dtype_or(const Node& n, std::string_view name, DType fallback) {
  return n.int_attr(name, 0) == 0 ? fallback : n.dtype_attr(name, fallback);
}

/// `x` rounded to `dtype`, in a dtype that has arithmetic.
Tensor rounded_to(Tensor x, DType dtype) { return widen(convert(x, dtype)); }

Tensor quantize_linear(const Node& n) {
  DType precision = dtype_or(n, "precision", is_float(n[1].dtype()) ? n[1].dtype() : DType::F32);
  Tensor steps =
      rounded_to(rounded_to(n[0], precision) / rounded_to(parameter(n, 1), precision), precision);
  DType dtype = dtype_or(n, "output_dtype", n.has_input(2) ? n[2].dtype() : DType::U8);
  return to_codes(steps, parameter(n, 2), dtype, n.flag("saturate", true));
}

Tensor dequantize_linear(const Node& n) {
  Tensor y = dequantize(n[0], n[1], n.optional_input(2), n.int_attr("axis", 1),
                        n.int_attr("block_size", 0));
  return cast(y, dtype_or(n, "output_dtype", n[1].dtype()));
}

/// Input `i`, which is one number or one for each row of a matrix.
Tensor for_rows(const Node& n, int i) {
  Tensor x = n.optional_input(i);
  return x && x.rank() == 1 ? spread(x, unsqueeze(x, {1}), 0) : x;
}

/// Input `i`, which is one number or one for each position along `axis` of `x`.
Tensor for_axis(const Node& n, int i, Tensor x, int axis) {
  return spread(n.optional_input(i), x, axis);
}

Tensor integer_matmul(const Node& n, int a, int a_zero, int b, int b_zero) {
  return matmul(centered(n[a], for_rows(n, a_zero)), centered(n[b], n.optional_input(b_zero)));
}

Tensor integer_conv(const Node& n, int x, int x_zero, int w, int w_zero) {
  return convolve(n, centered(n[x], for_axis(n, x_zero, n[x], 1)),
                  centered(n[w], for_axis(n, w_zero, n[w], 0)));
}

/// The codes, under inputs 6 and 7, of `sums` in steps of `scale`.
Tensor requantize(const Node& n, Tensor sums, Tensor scale) {
  Tensor steps = cast(sums, DType::F32) * (scale / for_rows(n, 6));
  return to_codes(steps, for_rows(n, 7), n[7].dtype());
}

Tensor qlinear_matmul(const Node& n) {
  return requantize(n, integer_matmul(n, 0, 2, 3, 5), for_rows(n, 1) * n[4]);
}

Tensor qlinear_conv(const Node& n) {
  Tensor sums = integer_conv(n, 0, 2, 3, 5);
  sums = affine(sums, {}, for_axis(n, 8, sums, 1));
  return requantize(n, sums, only_element(n[1], "x_scale") * for_axis(n, 4, sums, 1));
}

Packing read_packing(const Node& n) {
  require(n.has("bits") != n.has("radix"), "exactly one of bits and radix must be given");
  if (n.has("radix")) return {n.int_attr("radix"), n.int_attr("group_size")};
  int64_t bits = n.int_attr("bits");
  require(1 <= bits && bits <= 8, "bits must be from 1 to 8, not {}", bits);
  return {int64_t{1} << bits, 1};
}

Tensor pack(const Node& n) {
  int axis = n.axis(n[0], -1);
  DType dtype = n.dtype_attr("output_type", DType::U8);
  return move_axis(pack_digits(move_axis(n[0], axis, -1), read_packing(n), dtype), -1, axis);
}

Tensor unpack(const Node& n) {
  int axis = n.axis(n[0], -1);
  Dim count = n.integer(1, sym::kSizes);
  return move_axis(unpack_digits(move_axis(n[0], axis, -1), read_packing(n), count), -1, axis);
}

Tensor dequantize_packed(const Node& n) {
  Tensor y = decode_blocks(n[0], n.attr<std::string>("format"), n.attr<Extents>("shape"));
  return cast(y, n.dtype_attr("output_dtype", DType::F32));
}

constexpr Operator kQuantization[] = {
    {"QuantizeLinear", 10, quantize_linear, kKeepsHalves},
    {"DequantizeLinear", 10, dequantize_linear, kKeepsHalves},
    {"com.microsoft.QuantizeLinear", 1, quantize_linear, kKeepsHalves},
    {"com.microsoft.DequantizeLinear", 1, dequantize_linear, kKeepsHalves},
    {"DynamicQuantizeLinear", 11, [](const Node& n) { return quantize_dynamically(n[0]); }},
    {"MatMulInteger", 10, [](const Node& n) { return integer_matmul(n, 0, 2, 1, 3); }},
    {"ConvInteger", 10, [](const Node& n) { return integer_conv(n, 0, 2, 1, 3); }},
    {"QLinearMatMul", 10, qlinear_matmul},
    {"QLinearConv", 10, qlinear_conv},
    {"Pack", 29, pack},
    {"Unpack", 29, unpack},
    {"DequantizePacked", 29, dequantize_packed},
};

}  // namespace

Operators quantization_operators() { return kQuantization; }

}  // namespace braze::onnx
