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

std::optional<MappedFile> map_copy(const std::shared_ptr<const void>& owner,
                                   std::span<const std::byte> bytes) {
  std::unique_ptr<FILE, int (*)(FILE*)> file(std::tmpfile(), std::fclose);
  if (!file) return {};
  size_t length = 0;
  read_in_slices(owner, bytes, [&](auto slice) {
    length += std::fwrite(slice.data(), 1, slice.size(), file.get());
  });
  if (length != bytes.size() || std::fflush(file.get()) != 0) return {};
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

void read_in_slices(const std::shared_ptr<const void>& owner, std::span<const std::byte> bytes,
                    const std::function<void(std::span<const std::byte>)>& read) {
  constexpr size_t kSlice = 4 << 20;
  for (size_t done = 0; done < bytes.size(); done += kSlice) {
    auto slice = bytes.subspan(done, std::min(kSlice, bytes.size() - done));
    read(slice);
    release_pages(owner, slice);
  }
}

}  // namespace braze
