// Interval arithmetic that saturates, so that an overflow only loses a bound.
#pragma once

#include <algorithm>

#include "sym/expr.h"

namespace braze::sym {

inline bool is_unbounded(int64_t end) { return end == INT64_MIN || end == INT64_MAX; }

inline Interval operator+(Interval a, Interval b) {
  Interval sum;
  if (a.lo == INT64_MIN || b.lo == INT64_MIN || __builtin_add_overflow(a.lo, b.lo, &sum.lo)) {
    sum.lo = INT64_MIN;
  }
  if (a.hi == INT64_MAX || b.hi == INT64_MAX || __builtin_add_overflow(a.hi, b.hi, &sum.hi)) {
    sum.hi = INT64_MAX;
  }
  return sum;
}

inline Interval operator*(Interval a, Interval b) {
  auto times = [](int64_t x, int64_t y) {
    int64_t product = 0;
    if (x == 0 || y == 0) return product;
    if (is_unbounded(x) || is_unbounded(y) || __builtin_mul_overflow(x, y, &product)) {
      return (x < 0) == (y < 0) ? INT64_MAX : INT64_MIN;
    }
    return product;
  };
  auto [lo, hi] =
      std::minmax({times(a.lo, b.lo), times(a.lo, b.hi), times(a.hi, b.lo), times(a.hi, b.hi)});
  return {lo, hi};
}

}  // namespace braze::sym
