#include "schedule/weights.h"

#include <bit>
#include <cmath>
#include <cstring>

#include "base/mapped_file.h"
#include "base/ranges.h"
#include "graph/primitives.h"
#include "schedule/views.h"

namespace braze::schedule {
namespace {

template <class T, bool (*test)(T)>
bool holds_for_all(const Array& data) {
  constexpr int64_t kFirstLook = 256;
  bool all = true;
  auto check = [&](std::span<const std::byte> bytes) {
    bool here = true;
    for (size_t at = 0; at < bytes.size(); at += sizeof(T)) {
      T value = 0;
      std::memcpy(&value, &bytes[at], sizeof value);
      here &= test(value);
    }
    all &= here;
  };
  check(data.bytes().first(std::min(data.byte_size(), kFirstLook)));
  if (all) read_in_slices(data.owner(), data.bytes(), check);
  return all;
}

bool is_small(int8_t x) { return -64 <= x && x <= 64; }
bool is_bfloat(float x) { return (std::bit_cast<uint32_t>(x) & 0xffff) == 0; }

bool is_float16(float x) {
  float size = std::abs(x);  // Adding a half rounds it to the steps of the subnormal numbers.
  return (std::bit_cast<uint32_t>(x) & 0x1fff) == 0 && size <= 65504 &&
         (size >= 0x1p-14F || size + 0.5F - 0.5F == size);
}

}  // namespace

bool looks_trained(Tensor x) {
  constexpr int kSamples = 64;
  constexpr int64_t kStride = 7919;
  constexpr int64_t kWindow = 1 << 14;
  while (!x->inputs.empty()) {
    x = std::ranges::max(x.inputs(), {}, [](Tensor in) { return estimate(base_of(in).size()); });
  }
  if (x->op != Op::Constant || !is_float(x.dtype()) || x->data.size() == 0) return false;
  auto has_long_fraction = [&](int i) {
    double value = Scalar::at(x->data, i * kStride % std::min(x->data.size(), kWindow)).to_real();
    return (Scalar::real(DType::F32, value).bits & 0x7ffff) != 0 && value != std::round(value);
  };
  return std::ranges::count_if(interval(0, kSamples), has_long_fraction) > kSamples * 3 / 4;
}

bool has_seven_bits(Tensor x) {
  x = base_of(x);
  return x->op == Op::Constant && x.dtype() == DType::I8 &&
         holds_for_all<int8_t, is_small>(x->data);
}

std::optional<DType> half_for(Tensor x) {
  constexpr int64_t kFewestElements = 1 << 13;
  x = base_of(x);
  if (x.dtype() != DType::F32 || proves_lt(x.size(), kFewestElements)) return {};
  if (x->op == Op::Map && x->scalar == ScalarOp::Cast && is_half(x.input(0).dtype()))
    return x.input(0).dtype();
  if (x->op != Op::Constant) return {};
  if (holds_for_all<float, is_bfloat>(x->data)) return DType::BF16;
  return holds_for_all<float, is_float16>(x->data) ? std::optional(DType::F16) : std::nullopt;
}

Tensor in_halves(Tensor x) {
  std::optional<DType> half = half_for(x);
  if (!half) return x;
  return map_base(x, [&](Tensor base) {
    return base->op == Op::Map ? base.input(0) : prim::cast(base, *half);
  });
}

}  // namespace braze::schedule
