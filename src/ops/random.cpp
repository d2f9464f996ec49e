#include "ops/random.h"

#include <cmath>
#include <numbers>

#include "ops/expect.h"
#include "ops/indexing.h"
#include "ops/ops.h"

namespace braze::ops {

// The output function of the SplitMix64 generator (Steele, Lea and Flood, 2014).
Tensor scramble(Tensor x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

Tensor random_key(Graph& graph, std::optional<uint64_t> seed) {
  if (seed) return scramble(prim::scalar(graph, {DType::U64, *seed}));
  return prim::call("entropy", {serial_number(graph)}, {{DType::U64, {}}})[0];
}

Tensor random_bits(Tensor key, const Shape& shape) {
  Tensor position = prim::iota(key.graph(), shape, flatten(axes_of(shape), shape));
  return scramble(key + (cast(position, DType::U64) + 1) * 0x9e3779b97f4a7c15);
}

Tensor random_uniform(Tensor key, const Type& type) {
  Tensor bits = random_bits(key, type.shape);
  bool is_wide = type.dtype == DType::F64;
  int digits = is_wide ? 53 : 24;
  Tensor whole = cast(bits >> (64 - digits), is_wide ? DType::I64 : DType::I32);
  return cast(whole, type.dtype) * std::ldexp(1, -digits);
}

Tensor random_normal(Tensor key, const Type& type) {
  Tensor radius = sqrt(-2 * log(1 - random_uniform(key, type)));
  return radius * cos(2 * std::numbers::pi * random_uniform(scramble(~key), type));
}

Tensor random_classes(Tensor key, Tensor logits, const Dim& count) {
  Tensor weights = softmax(cast(with_rank(logits, 2, "the logits"), DType::F64), 1);
  Tensor totals = unsqueeze(accumulate(ScalarOp::Add, weights, 1), {1});
  Tensor drawn = random_uniform(key, {DType::F64, {logits.dim(0), count, 1}});
  // The last total is 1 only up to rounding, and no draw may pass it.
  return sum(cast(totals <= drawn * max(totals, {2}, kKeepDims), DType::I64), {2});
}

}  // namespace braze::ops
