#pragma once

#include <memory>

#include "runtime/program.h"

namespace braze {

/// Memory that grows at once, and shrinks when a series of runs has needed much less.
class Arena {
 public:
  /// Makes room for `bytes`, and returns whether the memory moved. The contents are lost if so.
  bool fit(int64_t bytes);

  std::byte* data() const { return memory_.get(); }

 private:
  std::shared_ptr<std::byte> memory_;
  int64_t capacity_ = -1;
  int oversized_runs_ = 0;
};

struct ArenaLayout {
  std::vector<int64_t> offsets;
  std::vector<BufferId> residents;  ///< Those whose border no other tenant overwrites.
  int64_t bytes = 0;
};

/// Gives each tenant the free slot that is nearest its size, and puts it in the middle. Threads
/// share out a tensor in order, so each then writes the memory that its own caches already hold.
/// Small tenants with a border get slots for that border alone, which spares drawing it anew.
ArenaLayout lay_out(const step::Plan& plan, std::span<const int64_t> symbols);

}  // namespace braze
