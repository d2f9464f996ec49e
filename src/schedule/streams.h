// Large tensors come from main memory, in patterns that the CPU does not foresee. So while a kernel
// computes one block of rows, it prefetches what a later block will read and write.
#pragma once

#include "schedule/chain.h"
#include "schedule/emitter.h"

namespace braze::schedule {

class Streams {
 public:
  /// Those of `chain`, for blocks of `rows`.
  Streams(Emitter& emitter, const Chain& chain, const Dim& rows);

  /// Prefetches part `number` of the `parts` of the block that starts at row `first`, if any does.
  void fetch(const sym::Expr& first, const sym::Expr& number, const Dim& parts) const;

 private:
  /// A block's share of a tensor: a range of memory, or one for each new line under a window.
  struct Stream {
    BufferId buffer;
    std::function<sym::Expr(const sym::Expr& row)> start;
    Dim length;
    int64_t lines = 1;
    Dim line_pitch{};
  };

  void add(const Stage& stage, BufferId buffer, const sym::Expr& offset, const Dim& rows);

  Emitter& emitter_;
  int sheet_axes_;
  Dim all_rows_;
  std::vector<Stream> streams_;
};

}  // namespace braze::schedule
