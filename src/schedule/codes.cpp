#include "schedule/codes.h"

#include <bit>

#include "base/ranges.h"
#include "graph/fold.h"
#include "graph/primitives.h"
#include "ops/convert.h"
#include "schedule/views.h"

namespace braze::schedule {
namespace {

using sym::Interval;

constexpr int kDeepest = 8;

bool lies_within(std::optional<Interval> inner, Interval outer) {
  return inner && outer.lo <= inner->lo && inner->hi <= outer.hi;
}

std::optional<Interval> bounds(Tensor x, int depth);

/// As if no result wrapped around.
std::optional<Interval> bounds_of_map(Tensor x, int depth) {
  std::optional<Interval> first = bounds(x.input(0), depth + 1);
  if (!first || x->scalar == ScalarOp::Cast) return first;
  std::optional<Scalar> other = x->inputs.size() == 2 ? uniform_value(x.input(1)) : std::nullopt;
  if (!other) return {};
  int64_t k = other->to_integer();
  if (x->scalar == ScalarOp::Add) return Interval{first->lo + k, first->hi + k};
  if (x->scalar == ScalarOp::And && k >= 0) return Interval{0, k};
  if (x->scalar != ScalarOp::Xor || k < 0 || first->lo < 0) return {};
  return Interval{0, (int64_t{1} << std::bit_width<uint64_t>(first->hi | k)) - 1};
}

std::optional<Interval> bounds(Tensor x, int depth) {
  x = base_of(x);
  if (!is_integer(x.dtype())) return {};
  std::optional<Interval> whole = ops::integer_range(x.dtype());
  if (!whole || depth > kDeepest) return whole;
  if (x->op == Op::Constant && 0 < x->data.size() && x->data.size() <= kMostFolded) {
    auto [lo, hi] =
        std::ranges::minmax(map(interval(0, static_cast<int>(x->data.size())),
                                [&](int i) { return Scalar::at(x->data, i).to_integer(); }));
    return Interval{lo, hi};
  }
  std::optional<Interval> known = x->op == Op::Map ? bounds_of_map(x, depth) : std::nullopt;
  return lies_within(known, *whole) ? known : whole;
}

std::optional<Coded> decompose(Tensor x, int depth);

/// Padding with 0 is padding the codes with their zero point.
std::optional<Coded> decompose_padded(Tensor x, int depth) {
  auto is_border = [](Tensor piece) { return uniform_value(piece) == Scalar{piece.dtype()}; };
  Tensors inner = filter(x.inputs(), std::not_fn(is_border));
  std::optional<Coded> coded = inner.size() == 1 ? decompose(inner[0], depth + 1) : std::nullopt;
  auto is_one_number = [](Tensor t) { return !t || base_of(t).size() == 1; };
  if (!coded || !is_one_number(coded->zero) || !is_one_number(coded->scale)) return {};
  DType dtype = coded->codes.dtype();
  Tensor zero = coded->zero ? base_of(coded->zero) : prim::scalar(x.graph(), {dtype});
  if (!lies_within(range_of(zero), coded->range)) return {};

  Node padded = x.node();
  padded.type.dtype = dtype;
  padded.inputs = ids_of(map(x.inputs(), [&](Tensor piece) {
    return is_border(piece) ? prim::fill(prim::cast(zero, dtype), piece.shape()) : coded->codes;
  }));
  Tensor codes = prim::make(x.graph(), std::move(padded));
  return coded->moved(
      [&](Tensor t) { return t == coded->codes ? codes : prim::fill(base_of(t), x.shape()); });
}

std::optional<Coded> decompose_map(Tensor x, int depth) {
  Tensors inputs = x.inputs();
  auto unscaled = [&](Tensor input) {
    std::optional<Coded> coded = decompose(input, depth + 1);
    return coded && !coded->scale ? coded : std::nullopt;
  };
  std::optional<Coded> coded;
  if (x->scalar == ScalarOp::Cast) {
    coded = unscaled(inputs[0]);
    // A cast must not have cut off a fraction, and what it takes is a difference of bytes.
    bool is_exact =
        coded && (!coded->zero || lies_within(range_of(coded->zero),
                                              {coded->range.hi - 255, coded->range.lo + 255}));
    return is_exact ? coded : std::nullopt;
  }
  if (x->scalar == ScalarOp::Sub && (coded = unscaled(inputs[0])) && !coded->zero) {
    coded->zero = inputs[1];
    return coded;
  }
  if (x->scalar != ScalarOp::Mul || x.dtype() != DType::F32) return {};
  for (int i : {0, 1}) {
    if (!(coded = unscaled(inputs[i]))) continue;
    coded->scale = inputs[1 - i];
    return coded;
  }
  return {};
}

std::optional<Coded> decompose(Tensor x, int depth) {
  if (depth > kDeepest) return {};
  if (x.dtype() == DType::U8 || x.dtype() == DType::I8) return Coded{x, *range_of(x)};
  if (x.dtype() != DType::I32 && x.dtype() != DType::F32) return {};
  if (x->op == Op::Map) return decompose_map(x, depth);
  if (x->op == Op::Assemble) return decompose_padded(x, depth);
  std::optional<Coded> coded = x->op == Op::View ? decompose(x.input(0), depth + 1) : std::nullopt;
  if (!coded) return {};
  return coded->moved([&](Tensor t) { return prim::view(t, x.shape(), x->index); });
}

}  // namespace

Coded Coded::moved(const std::function<Tensor(Tensor)>& move) const {
  return {move(codes), range, zero ? move(zero) : zero, scale ? move(scale) : scale};
}

std::optional<Coded> as_coded(Tensor x) { return decompose(x, 0); }
std::optional<Interval> range_of(Tensor x) { return bounds(x, 0); }

}  // namespace braze::schedule
