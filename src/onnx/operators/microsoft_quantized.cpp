// The quantized operators of com.microsoft. Each is a float operator on the numbers that its codes
// stand for: the scheduler finds the integer products again.
#include "onnx/node.h"
#include "ops/expect.h"
#include "ops/quantization.h"

namespace braze::onnx {
namespace {

/// The numbers of the input `codes`, whose scale and zero point are one each or lie along `axis`.
Tensor numbers(const Node& n, int codes, int scale, int zero, int axis = -1) {
  return dequantize(n[codes], n[scale], n.optional_input(zero), axis);
}

/// The same for three inputs in a row.
Tensor numbers(const Node& n, int first) { return numbers(n, first, first + 1, first + 2); }

/// `y` under the input `scale` and the zero point after it, in the dtype of the input `like`.
Tensor codes(const Node& n, Tensor y, int scale, int like) {
  Tensor zero = n.has_input(scale + 1) ? only_element(n[scale + 1], "the zero point") : Tensor();
  return to_codes(y / only_element(n[scale], "the scale"), zero, n[like].dtype());
}

Tensor unary(const Node& n, std::string_view op) {
  return codes(n, n.as(op, {numbers(n, 0)})[0], 3, 0);
}

Tensor pooling(const Node& n, std::string_view op) {
  int channels = n.flag("channels_last") ? -1 : 1;
  return codes(n, move_axis(n.as(op, {move_axis(numbers(n, 0), channels, 1)})[0], 1, channels), 3,
               0);
}

Tensor qlinear_softmax(const Node& n) {
  int axis = n.axis(n[0], -1);
  Tensor x = numbers(n, 0);
  if (n.int_attr("opset") < 13) x = merge_axes(x, axis, x.rank());
  return codes(n, reshape(softmax(x, axis), n[0].shape()), 3, 0);
}

Tensor qlinear_concat(const Node& n) {
  Tensors pieces;
  for (int i = 2; i < n.input_count(); i += 3) pieces.push_back(numbers(n, i));
  require(!pieces.empty(), "there is nothing to concatenate");
  return codes(n, concat(pieces, n.axis(pieces[0], 0)), 0, 2);
}

Tensor qlinear_where(const Node& n) {
  return codes(n, where(n[0], numbers(n, 1), numbers(n, 4)), 7, 1);
}

Tensor matmul_integer_to_float(const Node& n) {
  Tensor sums = matmul(centered(n[0], n.optional_input(4)), centered(n[1], n.optional_input(5)));
  return affine(cast(sums, DType::F32), n[2] * n[3], n.optional_input(6));
}

Tensor dynamic_quantize_matmul(const Node& n) {
  Tensors a = quantize_dynamically(n[0]);
  Tensor sums = matmul(centered(a[0], a[2]), centered(n[1], n.optional_input(3)));
  return affine(cast(sums, DType::F32), a[1] * n[2], n.optional_input(4));
}

Tensor qgemm(const Node& n) {
  auto operand = [&](int i, std::string_view transposes) {
    Tensor x = with_rank(n[i], 2, "an operand");
    return centered(n.flag(transposes) ? swap_axes(x, 0, 1) : x, n[i + 2]);
  };
  Tensor sums = affine(matmul(operand(0, "transA"), operand(3, "transB")), {}, n.optional_input(6));
  Tensor y = affine(cast(sums, DType::F32), n[1] * n[4] * n.float_attr("alpha", 1), {});
  return n.has_input(7) ? codes(n, y, 7, n.has_input(8) ? 8 : 0) : y;
}

Tensors qattention(const Node& n) {
  return n.as("com.microsoft.Attention", {numbers(n, 0, 3, 6), numbers(n, 1, 4, 7), n[2],
                                          n.optional_input(5), n.optional_input(8)});
}

/// Only the weights are quantized here, which is the more accurate.
Tensors dynamic_quantize_lstm(const Node& n) {
  Tensors inputs = map(interval(0, 8), [&](int i) { return n.optional_input(i); });
  for (int i : {1, 2}) {
    auto parameter = [&](int input) { return along(n[input], 0, 3); };
    Tensor steps = centered(swap_axes(with_rank(n[i], 3, "W or R"), 1, 2), parameter(7 + 2 * i));
    inputs[i] = affine(cast(steps, DType::F32), parameter(6 + 2 * i), {});
  }
  return n.as("LSTM", inputs);
}

int64_t positive(const Node& n, std::string_view name, int64_t fallback = 0) {
  int64_t value = n.int_attr(name, fallback);
  require(0 < value && value <= INT32_MAX, "{} cannot be {}", name, value);
  return value;
}

Tensor matmul_n_bits(const Node& n) {
  constexpr int64_t kInt8Level = 4;
  int64_t depth = positive(n, "K");
  int64_t columns = positive(n, "N");
  int64_t block = positive(n, "block_size");
  int64_t bits = n.int_attr("bits", 4);
  require(!n.flag("weight_prepacked"), "weights that are packed for a GPU are not supported");
  require(block % 8 == 0, "block_size must be a multiple of 8, not {}", block);
  Dim blocks = sym::ceil_div(depth, block);
  auto rows = [&](int i) { return reshape(n[i], {columns, -1}); };

  Tensor weights =
      with_shape(unpack_codes(rows(1), bits), {columns, blocks * block}, "B and the attributes");
  Tensor scales = with_shape(rows(2), {columns, blocks}, "the scales and the blocks");
  Tensor zeros = n.has_input(3) ? rows(3) : scalar(n.graph(), DType::U8, 1 << (bits - 1));
  if (n.has_input(3) && zeros.dtype() == DType::U8)
    zeros = slice(unpack_codes(zeros, bits), 1, 0, blocks);
  Shape after(n[0].rank());
  after[normalize_axis(-1, n[0].rank())] =
      blocks * block - same_size(n.graph(), n[0].dim(-1), depth, "the columns of A, and K");
  Tensor x = pad(n[0], Shape(n[0].rank()), after);
  if (n.has_input(4)) {  // It names the block of each term.
    Tensor owners = pad(slice(n[4], 0, 0, depth), {0}, {after.back()});
    scales = take(scales, owners, 1);
    if (zeros.rank() > 0) zeros = take(zeros, owners, 1);
    block = 1;
  } else if (n.int_attr("accuracy_level", 0) == kInt8Level) {
    x = round_blocks(x, block);
  }
  Tensor y = matmul(x, swap_axes(dequantize(weights, scales, zeros, 1, block), 0, 1));
  return affine(y, {}, n.optional_input(5));
}

Tensor gather_block_quantized(const Node& n) {
  int rank = n[0].rank();
  int gathered = normalize_axis(n.int_attr("gather_axis", 0), rank);
  int blocked = normalize_axis(n.int_attr("quantize_axis", 1), rank);
  int64_t block = positive(n, "block_size", 128);
  bool is_packed = n[0].dtype() == DType::U8;
  int64_t bits = is_packed ? n.int_attr("bits", 4) : 8;
  require(!is_packed || (gathered == 0 && blocked == rank - 1 && rank > 1),
          "bytes must be gathered along the first axis, and quantized along the last");

  // Only the rows that are taken are unpacked.
  Tensor indices = cast(n[1], DType::I64);
  Tensor data = unpack_codes(take(n[0], indices, gathered), bits);
  auto parameter = [&](Tensor x) {
    return take(x, gathered == blocked ? mod(indices, n[0].dim(gathered)) / block : indices,
                gathered);
  };
  Tensor scales = parameter(n[2]);
  Tensor zeros = n.has_input(3) ? slice(unpack_codes(parameter(n[3]), bits), -1, 0, scales.dim(-1))
                 : is_packed    ? scalar(n.graph(), DType::U8, 1 << (bits - 1))
                                : Tensor();
  int axis = blocked <= gathered ? blocked : blocked + indices.rank() - 1;
  return dequantize(data, scales, zeros, std::min(axis, data.rank() - 1),
                    gathered == blocked ? 1 : block);
}

constexpr Operator kQuantized[] = {
    {"com.microsoft.QLinearAdd", 1,
     [](const Node& n) { return codes(n, numbers(n, 0) + numbers(n, 3), 6, 0); }},
    {"com.microsoft.QLinearMul", 1,
     [](const Node& n) { return codes(n, numbers(n, 0) * numbers(n, 3), 6, 0); }},
    {"com.microsoft.QLinearSigmoid", 1, [](const Node& n) { return unary(n, "Sigmoid"); }},
    {"com.microsoft.QLinearLeakyRelu", 1, [](const Node& n) { return unary(n, "LeakyRelu"); }},
    {"com.microsoft.QLinearSoftmax", 1, qlinear_softmax},
    {"com.microsoft.QLinearAveragePool", 1,
     [](const Node& n) { return pooling(n, "AveragePool"); }},
    {"com.microsoft.QLinearGlobalAveragePool", 1,
     [](const Node& n) { return pooling(n, "GlobalAveragePool"); }},
    {"com.microsoft.QLinearConcat", 1, qlinear_concat},
    {"com.microsoft.QLinearWhere", 1, qlinear_where},
    {"com.microsoft.MatMulIntegerToFloat", 1, matmul_integer_to_float},
    {"com.microsoft.DynamicQuantizeMatMul", 1, dynamic_quantize_matmul},
    {"com.microsoft.QGemm", 1, qgemm},
    {"com.microsoft.QAttention", 1, qattention},
    {"com.microsoft.DynamicQuantizeLSTM", 1, dynamic_quantize_lstm},
    {"com.microsoft.MatMulNBits", 1, matmul_n_bits},
    {"com.microsoft.GatherBlockQuantized", 1, gather_block_quantized},
};

}  // namespace

Operators microsoft_quantized_operators() { return kQuantized; }

}  // namespace braze::onnx
