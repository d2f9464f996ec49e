// Numbers stored as `scale * (code - zero)`. A null `zero` stands for 0.
#pragma once

#include "ops/convert.h"

namespace braze::ops {

/// A scale or zero point, shaped to broadcast against `x`. It is one number, a vector along `axis`,
/// or, if `block` is not 0, a number for each `block` elements along `axis`.
Tensor spread(Tensor parameter, Tensor x, int64_t axis, int64_t block = 0);

/// `codes - zero`, exactly: as i32 for integers, and as f32 for coded floats.
Tensor centered(Tensor codes, Tensor zero);

/// The numbers, as f32, where the parameters are as `spread` takes them.
Tensor dequantize(Tensor codes, Tensor scale, Tensor zero, int64_t axis = -1, int64_t block = 0);

/// Codes of u8 that span 0 and all of `x`, then their scale and their zero point.
Tensors quantize_dynamically(Tensor x);

/// `x` rounded to 8 bits, with a scale for each `block` along its last axis, which they divide.
Tensor round_blocks(Tensor x, int64_t block);

/// The codes of `bits` each that the bytes along the last axis hold, least significant first.
Tensor unpack_codes(Tensor bytes, int64_t bits);

/// The nearest codes of `dtype` to `steps + zero`, where ties go to an even number of steps.
Tensor to_codes(Tensor steps, Tensor zero, DType dtype, bool saturates = true);

/// How digits are packed: each `group` of them is one number in base `radix`, and those numbers lie
/// bit after bit, least significant first.
struct Packing {
  int64_t radix;
  int64_t group;
};

/// Packs the last axis of u8 digits into words of `dtype`, and unpacks `count` of them.
Tensor pack_digits(Tensor digits, Packing packing, DType dtype);
Tensor unpack_digits(Tensor words, Packing packing, const Dim& count);

}  // namespace braze::ops
