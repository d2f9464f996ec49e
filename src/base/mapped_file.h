#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>

namespace braze {

/// A whole file, mapped read-only.
struct MappedFile {
  std::span<const std::byte> bytes;
  std::shared_ptr<const void> owner;  ///< Unmaps the file when its last copy goes.
};

MappedFile map_file(const std::filesystem::path& path);

/// A copy of `bytes` in a nameless temporary file, if there is room for one. Its pages take up
/// memory only while they are in use.
std::optional<MappedFile> map_copy(const std::shared_ptr<const void>& owner,
                                   std::span<const std::byte> bytes);

/// Whether `owner` came from `map_file`.
bool is_mapped_file(const std::shared_ptr<const void>& owner);

/// Lets the system take back the pages under `bytes`, if `owner` is a mapped file's. They are read
/// from the file again when next touched.
void release_pages(const std::shared_ptr<const void>& owner, std::span<const std::byte> bytes);

/// Calls `read` on each slice of `bytes`, and then releases it, so that few are resident at once.
void read_in_slices(const std::shared_ptr<const void>& owner, std::span<const std::byte> bytes,
                    const std::function<void(std::span<const std::byte>)>& read);

}  // namespace braze
