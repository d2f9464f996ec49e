#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

namespace braze {

inline constexpr int64_t kCacheLine = 64;

constexpr int64_t round_up(int64_t value, int64_t step) { return (value + step - 1) / step * step; }

/// Uninitialised memory that starts on a cache line. Throws `Error` if there is not enough.
std::shared_ptr<std::byte> allocate(int64_t bytes);

/// Zeroed memory on huge pages, for long-lived data. It returns to the system when it is freed.
std::shared_ptr<std::byte> allocate_pages(int64_t bytes);

}  // namespace braze
