#include "base/mapped_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>

#include "base/error.h"

namespace braze {
namespace {

struct Unmap {
  size_t length;
  void operator()(const void* start) const { munmap(const_cast<void*>(start), length); }
};

}  // namespace

MappedFile map_file(const std::filesystem::path& path) {
  std::error_code error;
  size_t length = std::filesystem::file_size(path, error);
  require(!error, "cannot read {}: {}", path.string(), error.message());
  if (length == 0) return {};
  int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  require(file >= 0, "cannot read {}: {}", path.string(), std::strerror(errno));
  void* start = mmap(nullptr, length, PROT_READ, MAP_PRIVATE, file, 0);
  int cause = errno;
  close(file);
  require(start != MAP_FAILED, "cannot map {}: {}", path.string(), std::strerror(cause));
  return {{static_cast<const std::byte*>(start), length}, {start, Unmap{length}}};
}

std::optional<MappedFile> map_copy(std::span<const std::byte> bytes) {
  std::unique_ptr<FILE, int (*)(FILE*)> file(std::tmpfile(), std::fclose);
  size_t length = bytes.size();
  if (!file || std::fwrite(bytes.data(), 1, length, file.get()) != length ||
      std::fflush(file.get()) != 0)
    return {};
  void* start = mmap(nullptr, length, PROT_READ, MAP_PRIVATE, fileno(file.get()), 0);
  if (start == MAP_FAILED) return {};
  return MappedFile{{static_cast<const std::byte*>(start), length},
                    {start, [length](void* at) { munmap(at, length); }}};
}

bool is_mapped_file(const std::shared_ptr<const void>& owner) {
  return std::get_deleter<Unmap>(owner) != nullptr;
}

void release_pages(const std::shared_ptr<const void>& owner, std::span<const std::byte> bytes) {
  if (!is_mapped_file(owner)) return;
  size_t lead = reinterpret_cast<uintptr_t>(bytes.data()) % getpagesize();
  madvise(const_cast<std::byte*>(bytes.data() - lead), lead + bytes.size(), MADV_DONTNEED);
}

}  // namespace braze
