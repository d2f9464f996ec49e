#pragma once

#include <cstdint>

namespace braze {

/// Folds integers and enumerators into a hash that is the same in every process.
template <class... Values>
constexpr uint64_t mix(uint64_t seed, Values... values) {
  constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
  ((seed = (seed * 31 + static_cast<uint64_t>(values) + 1) * kGoldenRatio, seed ^= seed >> 29),
   ...);
  return seed;
}

}  // namespace braze
