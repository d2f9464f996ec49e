#include "random.h"

#include <cmath>
#include <cstdlib>

#include "base/hash.h"
#include "base/ranges.h"

namespace braze::test {
namespace {

int64_t setting(const char* name, int64_t otherwise) {
  const char* text = std::getenv(name);
  return text ? std::strtoll(text, nullptr, 10) : otherwise;
}

}  // namespace

uint64_t Random::bits() { return mix(0, seed_, 0, ++drawn_, 0, 0); }

std::vector<int> Random::permutation(int count) {
  std::vector<int> order = interval(0, count);
  for (int i = 1; i < count; ++i) std::swap(order[i], order[below(i + 1)]);
  return order;
}

Scalar Random::any(DType dtype) {
  if (dtype == DType::Bool) return Scalar::integer(dtype, below(2));
  if (one_in(3)) return of(edge_values(dtype));
  if (one_in(2)) return Scalar::real(dtype, real(-20, 20));
  return {dtype, bits() >> (64 - 8 * size_of(dtype))};
}

std::vector<uint64_t> seeds(int count) {
  std::vector<uint64_t> result(std::max<int64_t>(count * setting("BRAZE_TEST_SCALE", 1), 1));
  std::iota(result.begin(), result.end(), setting("BRAZE_TEST_SEED", 0));
  return result;
}

std::vector<Scalar> edge_values(DType dtype) {
  std::vector<Scalar> values;
  auto add = [&](Scalar value) { position_in(values, value); };
  for (double magnitude :
       {0.0,    0.5,    1.0,  1.5,   2.0,   2.5,   3.0,     7.0,     8.0,     31.0,
        32.0,   49.0,   63.0, 64.0,  127.5, 256.0, 65504.0, 65520.0, 0x1p31,  0x1p32,
        0x1p63, 0x1p64, 3e38, 1e308, 6e-8,  1e-38, 1e-45,   1e-310,  HUGE_VAL}) {
    add(Scalar::real(dtype, magnitude));
    add(Scalar::real(dtype, -magnitude));
  }
  add(Scalar::real(dtype, NAN));
  for (int64_t odd : {(1LL << 24) + 1, (1LL << 53) + 1}) add(Scalar::integer(dtype, odd));
  return values;
}

std::vector<DType> number_dtypes() {
  return filter(map(dtypes(), &DTypeInfo::dtype),
                [](DType d) { return accepts(ScalarOp::Cast, d); });
}

}  // namespace braze::test
