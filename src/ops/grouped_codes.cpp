#include "ops/grouped_codes.h"

#include "base/error.h"
#include "base/ranges.h"
#include "ops/ops.h"
#include "ops/quantization.h"

namespace braze::ops {
namespace {

constexpr int64_t kWordBits = 32;

Packing packing_of(int64_t group_size, int64_t bits) {
  require(2 <= bits && bits <= 8, "a code must have 2 to 8 bits, not {}", bits);
  require(group_size > 0 && group_size % kWordBits == 0,
          "the size of a group must be a multiple of 32, not {}", group_size);
  return {int64_t{1} << bits, 1};
}

/// As u8.
Tensor codes_of(const GroupedCodes& weights) {
  const auto& [words, scales, biases, group_size, bits] = weights;
  Packing packing = packing_of(group_size, bits);
  require(words.dtype() == DType::U32 && words.rank() >= 2,
          "the packed weights must be matrices of u32, not {}", words.type());
  Dim count = scales.dim(-1) * group_size;
  Dim needed = count / kWordBits * bits;
  require_equal(words.graph(), words.dim(-1), needed,
                "a row has {} words, but its scales are for {}", {words.dim(-1), needed});
  // A run of codes ends where a word does. Inside it, a code may lie across two words.
  int64_t run = kWordBits / std::gcd(kWordBits, bits);
  Shape shape = join(part(words.shape(), 0, words.rank() - 1), Shape{count / run, run});
  Index at = axes_of(shape);
  sym::Expr bit = flatten(part(at, words.rank() - 1), {count / run, run}) * bits;
  auto word_with = [&](const sym::Expr& position) {
    return prim::view(words, shape,
                      join(part(at, 0, words.rank() - 1), Index{position / kWordBits}));
  };
  Tensor shifts =
      cast(prim::iota(words.graph(), {run}, sym::index(0, run) * bits % kWordBits), DType::U32);
  Tensor codes = word_with(bit) >> shifts;
  if (kWordBits % bits != 0) codes = codes | word_with(bit + bits - 1) << (kWordBits - shifts);
  return merge_axes(cast(codes, DType::U8) & (packing.radix - 1), words.rank() - 1,
                    words.rank() + 1);
}

}  // namespace

GroupedCodes quantize_groups(Tensor x, int64_t group_size, int64_t bits) {
  Packing packing = packing_of(group_size, bits);
  require(x.rank() >= 2, "cannot quantize {}, which holds no matrices", x.type());
  require_equal(x.graph(), x.dim(-1) % group_size, 0, "groups of {} do not divide a row of {}",
                {group_size, x.dim(-1)});
  Tensor groups = split_axis(widen(x), -1, {x.dim(-1) / group_size, group_size});
  Tensor lowest = min(groups, {-1}, kKeepDims);
  Tensor highest = max(groups, {-1}, kKeepDims);
  // Code 0 is the end that is further from zero, and the step is stretched so that a code hits
  // zero.
  Tensor starts_low = abs(lowest) > abs(highest);
  Tensor edge = where(starts_low, lowest, highest);
  Tensor step = maximum((highest - lowest) / (packing.radix - 1), 1e-7);
  step = where(starts_low, step, -step);
  Tensor steps = round(edge / step);
  Tensor scales = where(equal(steps, 0), step, edge / steps);
  Tensor biases = where(equal(steps, 0), 0, edge);
  Tensor codes = clip(round((groups - biases) / scales), 0, packing.radix - 1);
  auto stored = [&](Tensor t) { return cast(squeeze(t, {-1}), x.dtype()); };
  return {pack_digits(cast(reshape(codes, x.shape()), DType::U8), packing, DType::U32),
          stored(scales), stored(biases), group_size, bits};
}

Tensor dequantize_groups(const GroupedCodes& weights) {
  Tensor codes = codes_of(weights);
  Tensor scales = widen(weights.scales);
  auto each = [&](Tensor x) {
    return spread(cast(x, scales.dtype()), codes, -1, weights.group_size);
  };
  return cast(codes, scales.dtype()) * each(scales) + each(weights.biases);
}

// The codes are centred, so that the two products do not cancel.
Tensor times_transposed(Tensor x, const GroupedCodes& weights) {
  Tensor codes = codes_of(weights);
  int64_t middle = int64_t{1} << (weights.bits - 1);
  Tensor scales = cast(weights.scales, DType::F32);
  Tensor zero = scalar(x.graph(), DType::U8, static_cast<double>(middle));
  Tensor centred = dequantize(codes, scales, zero, -1, weights.group_size);
  Tensor product = matmul(x, swap_axes(centred, -2, -1));
  Tensor centres =
      with_shape(cast(weights.biases, DType::F32), scales.shape(), "the biases and the scales") +
      middle * scales;
  Tensor totals = sum(split_axis(x, -1, {scales.dim(-1), weights.group_size}), {-1});
  return product + matmul(totals, swap_axes(centres, -2, -1));
}

}  // namespace braze::ops
