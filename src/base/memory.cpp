#include "base/memory.h"

#include <sys/mman.h>

#include <cstdlib>

#include "base/error.h"

namespace braze {
namespace {

constexpr int64_t kHugePage = 2 << 20;

std::byte* aligned(void* memory, int64_t step) {
  auto address = reinterpret_cast<intptr_t>(memory);
  return static_cast<std::byte*>(memory) + (round_up(address, step) - address);
}

}  // namespace

std::shared_ptr<std::byte> allocate(int64_t bytes) {
  // Aligned by hand, since aligned_alloc misses malloc's fast path for small blocks.
  void* memory = std::malloc(static_cast<size_t>(bytes) + kCacheLine);
  require(memory != nullptr, "out of memory: cannot allocate {} bytes", bytes);
  return {aligned(memory, kCacheLine), [memory](std::byte*) { std::free(memory); }};
}

std::shared_ptr<std::byte> allocate_pages(int64_t bytes) {
  size_t length = static_cast<size_t>(bytes) + kHugePage;
  void* memory = mmap(nullptr, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  require(memory != MAP_FAILED, "out of memory: cannot allocate {} bytes", bytes);
  std::byte* start = aligned(memory, kHugePage);
  madvise(start, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
  return {start, [memory, length](std::byte*) { munmap(memory, length); }};
}

}  // namespace braze
