#include "runtime/recycler.h"

#include <atomic>

#include "base/memory.h"

namespace braze {

std::shared_ptr<std::byte> Recycler::take(int64_t bytes) {
  auto is_free = [](const Block& block) { return block.memory.use_count() == 1; };
  if (!is_free(blocks_[0])) std::swap(blocks_[0], blocks_[1]);
  for (Block& block : blocks_) {
    if (block.bytes < bytes || block.bytes > 2 * bytes) block = {};
  }
  if (!is_free(blocks_[0])) blocks_[0] = {allocate(bytes), bytes};
  std::atomic_thread_fence(
      std::memory_order_acquire);  // Another thread may have been its last reader.
  return blocks_[0].memory;
}

}  // namespace braze
