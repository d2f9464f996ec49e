#pragma once

#include "loop/nest.h"

namespace braze::schedule {

/// Loops that visit the positions of some axes in row-major order.
struct Loops {
  Shape extents;
  Index index;         ///< The position on those axes, over `axes_of(extents)`.
  sym::Exprs offsets;  ///< The accesses, with `variables` for the loops' counters.
  Index variables;

  /// Whether each access steps by one element or none along loop `i`.
  bool is_contiguous(size_t i) const;
};

/// The best loops over the index variables `axes` for accesses at `offsets`. An axis is split where
/// that rids an offset of a division, and neighbours merge where every access runs straight on.
Loops refine(const Index& axes, sym::Exprs offsets);

/// The number of lanes for a loop over `extent`.
int lanes_for(const Dim& extent, const Target& target);

using Spans = std::vector<loop::Span>;
using FoldStep = std::function<loop::Values(const Index& position, const loop::Values& carried)>;

Spans whole_spans(const Shape& extents);

/// A nest of loops cut into pieces of about `positions`, each contiguous in row-major order.
class Pieces {
 public:
  /// Only the first `divisible` loops are cut, and the last of all only at multiples of `step`.
  Pieces(const Shape& extents, int divisible, int64_t positions, int step);

  /// The piece at `position` in `grid`.
  Spans at(const Index& position) const;

  Shape grid;

 private:
  Spans whole_;
  Dim size_;  ///< Along the last loop that is cut. Along those before, it is 1.
};

/// Nested loops over `spans`, the innermost of `width`. Without lanes, inner loops unroll while
/// they come to at most `unroll` copies of the body.
loop::Values fold_over(loop::Nest& nest, const Spans& spans, loop::Width width, int unroll,
                       const loop::Values& initial, const FoldStep& step);

void for_each(loop::Nest& nest, const Spans& spans, loop::Width width,
              const std::function<void(const Index&)>& visit);

}  // namespace braze::schedule
