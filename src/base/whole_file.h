#pragma once

#include <filesystem>
#include <span>

namespace braze {

/// Writes `pieces` one after another. An old file at `path` is replaced only once the new one is
/// whole, and keeps its permissions.
void write_whole_file(const std::filesystem::path& path,
                      std::span<const std::span<const std::byte>> pieces);

}  // namespace braze
