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
  std::vector<BufferId> residents;  ///< Those whose memory no other tenant has.
  int64_t bytes = 0;
};

/// Gives each tenant the lowest place that is free for its lifetime, which is often still cached.
/// Small ones with borders get places to themselves, which costs less than drawing those anew.
ArenaLayout lay_out(const std::vector<step::Plan::Tenant>& tenants,
                    std::span<const int64_t> symbols);

}  // namespace braze
