#pragma once

#define XXH_STATIC_LINKING_ONLY
#include <fmt/format.h>
#include <xxhash.h>

#include <span>
#include <string>

namespace braze {

/// A 128-bit hash of bytes that come in pieces.
class Digest {
 public:
  Digest() { XXH3_128bits_reset(&state_); }
  Digest& add(std::span<const std::byte> bytes) {
    XXH3_128bits_update(&state_, bytes.data(), bytes.size());
    return *this;
  }
  Digest& add(std::string_view text) { return add(std::as_bytes(std::span(text))); }

  /// 32 hexadecimal digits.
  std::string text() const {
    XXH128_hash_t hash = XXH3_128bits_digest(&state_);
    return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
  }

 private:
  XXH3_state_t state_{};
};

}  // namespace braze
