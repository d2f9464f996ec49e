#include "ops/quantization.h"

#include <bit>

#include "base/error.h"
#include "base/ranges.h"
#include "ops/ops.h"

namespace braze::ops {
namespace {

/// The powers of `radix` from 0 up to and including `group`.
Extents powers(Packing packing) {
  require(2 <= packing.radix && packing.radix <= 256 && packing.group > 0,
          "cannot pack groups of {} digits in base {}", packing.group, packing.radix);
  Extents result{1};
  for (int64_t next = 0; std::ssize(result) <= packing.group; result.push_back(next)) {
    require(!__builtin_mul_overflow(result.back(), packing.radix, &next),
            "{} digits in base {} do not fit in 63 bits", packing.group, packing.radix);
  }
  return result;
}

Tensor place_values(Graph& graph, Packing packing) {
  return prim::constant(graph, Array::of(part(powers(packing), 0, packing.group), {packing.group}));
}

int64_t group_bits(Packing packing) { return std::bit_width<uint64_t>(powers(packing).back() - 1); }

/// Splits the last axis into groups of `size`, and fills the last group with zeros.
Tensor in_groups(Tensor x, int64_t size) {
  Dim count = ceil_div(x.dim(-1), size);
  Shape after(x.rank());
  after.back() = count * size - x.dim(-1);
  return split_axis(pad(x, Shape(x.rank()), after), -1, {count, size});
}

/// Reads the last axis as one stream of `from` bits an element, and cuts that into pieces of `to`.
Tensor recut(Tensor x, int64_t from, int64_t to) {
  Graph& graph = x.graph();
  Tensor bits = (unsqueeze(cast(x, DType::I64), {-1}) >> arange(graph, from)) & 1;
  return sum(in_groups(merge_axes(bits, x.rank() - 1, x.rank() + 1), to) << arange(graph, to),
             {-1});
}

}  // namespace

Tensor spread(Tensor parameter, Tensor x, int64_t axis, int64_t block) {
  if (!parameter) return parameter;
  if (parameter.size() == 1) return reshape(parameter, {});
  int own = normalize_axis(axis, x.rank());
  if (block == 0) {
    require(parameter.rank() == 1, "{} is no scale or zero point for one axis", parameter.type());
    return along(broadcast_to(parameter, {x.dim(own)}), own, x.rank());
  }
  require(block > 0, "a block cannot have {} elements", block);
  Shape blocks = x.shape();
  blocks[own] = ceil_div(blocks[own], block);
  Index index = axes_of(x.shape());
  index[own] = index[own] / block;
  return prim::view(with_shape(parameter, blocks, "the scales and the blocks"), x.shape(), index);
}

Tensor centered(Tensor codes, Tensor zero) {
  DType exact = integer_range(codes.dtype()) ? DType::I32 : DType::F32;
  return zero ? convert(codes, exact) - convert(zero, exact) : convert(codes, exact);
}

Tensor dequantize(Tensor codes, Tensor scale, Tensor zero, int64_t axis, int64_t block) {
  bool is_whole = integer_range(codes.dtype()) && (!zero || integer_range(zero.dtype()));
  DType exact = is_whole ? DType::I32 : DType::F32;
  Tensor steps = convert(codes, exact);
  if (zero) steps = steps - spread(convert(zero, exact), codes, axis, block);
  return cast(steps, DType::F32) * spread(convert(scale, DType::F32), codes, axis, block);
}

Tensors quantize_dynamically(Tensor x) {
  Tensor lowest = minimum(min(x, axes_from(x)), 0);
  Tensor range = maximum(max(x, axes_from(x)), 0) - lowest;
  Tensor scale = where(equal(range, 0), 1, range / 255);
  Tensor zero = to_codes(-lowest / scale, {}, DType::U8);
  return {to_codes(x / scale, zero, DType::U8), scale, zero};
}

Tensor round_blocks(Tensor x, int64_t block) {
  Tensor blocks = split_axis(x, -1, {x.dim(-1) / block, block});
  Tensor largest = max(abs(blocks), {-1}, kKeepDims);
  Tensor codes = to_codes(blocks * (127 / largest), {}, DType::I8);
  return dequantize(reshape(codes, x.shape()), squeeze(largest, {-1}) / 127, {}, -1, block);
}

Tensor unpack_codes(Tensor bytes, int64_t bits) {
  require(bits == 2 || bits == 4 || bits == 8, "bits must be 2, 4 or 8, not {}", bits);
  if (bits == 8) return bytes;
  Tensor shifts = cast(arange(bytes.graph(), 8 / bits) * bits, bytes.dtype());
  Tensor codes = (unsqueeze(bytes, {-1}) >> shifts) & ((1 << bits) - 1);
  return merge_axes(codes, bytes.rank() - 1, bytes.rank() + 1);
}

Tensor to_codes(Tensor steps, Tensor zero, DType dtype, bool saturates) {
  std::optional<sym::Interval> range = integer_range(dtype);
  if (range) steps = round(steps);
  if (zero) steps = steps + convert(zero, steps.dtype());
  // A cast to a plain integer saturates by itself.
  if (range && !is_integer(dtype)) steps = clip(steps, range->lo, range->hi);
  return convert(steps, dtype, {saturates});
}

Tensor pack_digits(Tensor digits, Packing packing, DType dtype) {
  Tensor places = place_values(digits.graph(), packing);
  Tensor numbers = sum(in_groups(cast(digits, DType::I64), packing.group) * places, {-1});
  return cast(recut(numbers, group_bits(packing), 8 * size_of(dtype)), dtype);
}

Tensor unpack_digits(Tensor words, Packing packing, const Dim& count) {
  int64_t word_bits = 8 * size_of(words.dtype());
  int64_t bits = group_bits(packing);
  Dim needed = ceil_div(ceil_div(count, packing.group) * bits, word_bits);
  require_equal(words.graph(), needed, words.dim(-1), "{} digits take {} words, but there are {}",
                {count, needed, words.dim(-1)});
  Tensor numbers = unsqueeze(recut(words, word_bits, bits), {-1});
  Tensor digits = fmod(numbers / place_values(words.graph(), packing), packing.radix);
  return cast(narrow(merge_axes(digits, words.rank() - 1, words.rank() + 1), -1, 0, count),
              DType::U8);
}

}  // namespace braze::ops
