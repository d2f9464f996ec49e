#include "ops/block_formats.h"

#include <cmath>

#include "base/error.h"
#include "base/ranges.h"
#include "ops/ops.h"

namespace braze::ops {
namespace {

/// The fields of [blocks, bytes], each as f32[blocks, elements].
struct Blocks {
  Tensor bytes;

  Tensor half(int at) const {
    Tensor pair = cast(narrow(bytes, 1, at, 2), DType::U16);
    return widen(prim::bitcast(narrow(pair, 1, 0, 1) | narrow(pair, 1, 1, 1) << 8, DType::F16));
  }

  Tensor signed_bytes(int at, int count) const {
    return cast(prim::bitcast(narrow(bytes, 1, at, count), DType::I8), DType::F32);
  }

  /// Fields of `bits`. Each `run` of bytes gives the lowest field of them all, then the next.
  Tensor fields(int at, int count, int bits, int run) const {
    Tensor runs = split_axis(narrow(bytes, 1, at, count), 1, {count / run, 1, run});
    Tensor shifts = along(cast(arange(bytes.graph(), 8 / bits) * bits, DType::U8), 2, 4);
    return cast(merge_axes((runs >> shifts) & ((1 << bits) - 1), 1, 4), DType::F32);
  }

  Tensor nibbles(int at) const { return fields(at, 16, 4, 16); }
  Tensor five_bits(int at) const { return 16 * fields(at, 4, 1, 1) + nibbles(at + 4); }
};

Tensor look_up(Tensor codes, const std::vector<float>& table) {
  Tensor values = prim::constant(codes.graph(), Array::of(table, {std::ssize(table)}));
  return take(values, cast(codes, DType::I64), 0);
}

/// Repeats each element for a sub-block of `size`.
Tensor for_each_of(int size, Tensor x) {
  return merge_axes(broadcast_to(unsqueeze(x, {2}), {x.dim(0), x.dim(1), size}), 1, 3);
}

Tensor nonlinear_four_bits(Blocks b) {
  return b.half(0) * look_up(b.nibbles(2), {-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38,
                                            53, 69, 89, 113});
}

Tensor microscaled_four_bits(Blocks b) {
  // Doubling the codes' values and halving the scale keeps the largest scale finite.
  std::vector<float> scales =
      map(interval(0, 256), [](int e) { return std::ldexp(1.0F, e - 128); });
  return look_up(b.fields(0, 1, 8, 1), scales) *
         look_up(b.nibbles(1), {0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12});
}

Tensor two_bit_superblocks(Blocks b) {
  Tensors scales = split_evenly(b.nibbles(0), 1, 2);
  return for_each_of(16, b.half(80) * scales[0]) * b.fields(16, 64, 2, 32) -
         for_each_of(16, b.half(82) * scales[1]);
}

Tensor three_bit_superblocks(Blocks b) {
  Tensor scales = b.fields(96, 8, 4, 8) + 16 * b.fields(104, 4, 2, 4) - 32;
  return for_each_of(16, b.half(108) * scales) *
         (b.fields(32, 64, 2, 32) + 4 * b.fields(0, 32, 1, 32) - 4);
}

/// Scales and minima of 6 bits. The last four of each keep their high bits in the first four's
/// bytes.
Tensor with_six_bit_scales(Blocks b, Tensor codes) {
  auto six_bits = [&](int which) {
    Tensor first = b.fields(4 + 4 * which, 4, 8, 4);
    Tensor low = narrow(b.fields(12, 4, 4, 4), 1, 4 * which, 4);
    Tensor high = floor(first / 64);
    return for_each_of(32, b.half(2 * which) * concat({first - 64 * high, low + 16 * high}, 1));
  };
  return six_bits(0) * codes - six_bits(1);
}

Tensor six_bit_superblocks(Blocks b) {
  return for_each_of(16, b.half(208) * b.signed_bytes(192, 16)) *
         (b.fields(0, 128, 4, 64) + 16 * b.fields(128, 64, 2, 32) - 32);
}

struct Format {
  std::string_view name;
  int elements;
  int bytes;
  Tensor (*decode)(Blocks);
};

constexpr Format kFormats[] = {
    {"gguf:q4_0", 32, 18, [](Blocks b) { return b.half(0) * (b.nibbles(2) - 8); }},
    {"gguf:q4_1", 32, 20, [](Blocks b) { return b.half(0) * b.nibbles(4) + b.half(2); }},
    {"gguf:q5_0", 32, 22, [](Blocks b) { return b.half(0) * (b.five_bits(2) - 16); }},
    {"gguf:q5_1", 32, 24, [](Blocks b) { return b.half(0) * b.five_bits(4) + b.half(2); }},
    {"gguf:q8_0", 32, 34, [](Blocks b) { return b.half(0) * b.signed_bytes(2, 32); }},
    {"gguf:q8_1", 32, 36, [](Blocks b) { return b.half(0) * b.signed_bytes(4, 32); }},
    {"gguf:q2_k", 256, 84, two_bit_superblocks},
    {"gguf:q3_k", 256, 110, three_bit_superblocks},
    {"gguf:q4_k", 256, 144,
     [](Blocks b) { return with_six_bit_scales(b, b.fields(16, 128, 4, 32)); }},
    {"gguf:q5_k", 256, 176,
     [](Blocks b) {
       return with_six_bit_scales(b, b.fields(48, 128, 4, 32) + 16 * b.fields(16, 32, 1, 32));
     }},
    {"gguf:q6_k", 256, 210, six_bit_superblocks},
    {"gguf:iq4_nl", 32, 18, nonlinear_four_bits},
    {"gguf:mxfp4", 32, 17, microscaled_four_bits},
};

}  // namespace

Tensor decode_blocks(Tensor bytes, std::string_view name, const Extents& shape) {
  const Format* format = std::ranges::find(kFormats, name, &Format::name);
  require(format != std::end(kFormats), "the format \"{}\" is not one of {}", name,
          map(kFormats, &Format::name));
  require(bytes.dtype() == DType::U8, "blocks must be bytes, not {}", bytes.dtype());
  require(!shape.empty() && std::ranges::min(shape) >= 0 && shape.back() % format->elements == 0,
          "the shape {} is not made of blocks of {}", shape, format->elements);
  Dim count = product(to_shape(shape)) / format->elements;
  bytes =
      with_shape(bytes, {count * format->bytes}, "the bytes given and those that the shape takes");
  return reshape(format->decode({reshape(bytes, {count, format->bytes})}), to_shape(shape));
}

}  // namespace braze::ops
