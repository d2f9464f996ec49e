// Compiled code on disk, so that a model compiles once on a machine. The cache is only ever a help:
// where it cannot be read or written, nothing is found and nothing is kept.
#pragma once

#include <optional>
#include <string>

namespace braze::cache {

/// What this build of Braze stored under `key`, if it is there and whole.
std::optional<std::string> find(std::string_view key);

/// Drops the entries that were used longest ago, if the cache has grown past its limit.
void store(std::string_view key, std::string_view contents);

}  // namespace braze::cache
