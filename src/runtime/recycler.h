#pragma once

#include <array>
#include <cstdint>
#include <memory>

namespace braze {

/// The memory of one output, run after run. Fresh pages can cost more than the run that fills them,
/// so a block serves again once every array in it is gone.
class Recycler {
 public:
  std::shared_ptr<std::byte> take(int64_t bytes);

 private:
  struct Block {
    std::shared_ptr<std::byte> memory;
    int64_t bytes = 0;
  };

  /// Two, since a caller usually still holds the last result while it asks for the next.
  std::array<Block, 2> blocks_;
};

}  // namespace braze
