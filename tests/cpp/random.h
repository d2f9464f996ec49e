// Seeded randomness. BRAZE_TEST_SEED sets the first seed, and BRAZE_TEST_SCALE multiplies the
// number of seeds that each test tries: 0 tries only the first, to replay a failure.
#pragma once

#include <initializer_list>
#include <vector>

#include "base/scalar.h"

namespace braze::test {

/// The same numbers from a seed on every platform, which <random> does not promise.
class Random {
 public:
  explicit Random(uint64_t seed) : seed_(seed) {}

  uint64_t bits();

  /// Both ends are included.
  int64_t between(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(bits() % (high - low + 1));
  }
  int below(size_t count) { return static_cast<int>(bits() % count); }
  bool one_in(int count) { return below(count) == 0; }
  double real(double low, double high) {
    return low + (high - low) * static_cast<double>(bits() >> 11) * 0x1p-53;
  }

  template <class Range>
  auto of(const Range& choices) {
    return *(std::begin(choices) + below(std::size(choices)));
  }
  template <class T>
  T of(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }

  std::vector<int> permutation(int count);

  /// An ordinary value, one of `edge_values`, or any bits at all.
  Scalar any(DType dtype);

 private:
  uint64_t seed_;
  uint64_t drawn_ = 0;
};

/// The seeds of a test that tries `count` of them in a quick run.
std::vector<uint64_t> seeds(int count);

/// Zeros, ones, ties, the ends of the range and, in a float dtype, infinities, NaN and subnormals.
std::vector<Scalar> edge_values(DType dtype);

/// Bool, the integers and the floats.
std::vector<DType> number_dtypes();

}  // namespace braze::test
