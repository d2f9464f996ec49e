// Numbers stored as `scale * (code - zero)`. A null `zero` stands for 0.
#pragma once

#include "ops/convert.h"

namespace braze::ops {

/// A scale or zero point, shaped to broadcast against `x`. It is one number, a vector along `axis`,
/// or, if `block` is not 0, a number for each `block` elements along `axis`.
Tensor spread(Tensor parameter, Tensor x, int64_t axis, int64_t block = 0);

/// `codes - zero`, exactly: as i32 for integers, and as f32 for coded floats.
Tensor centered(Tensor codes, Tensor zero);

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
