// NumPy's indexing.
#pragma once

#include <variant>

#include "ops/indexing.h"

namespace braze::ops {

/// Python's `start:stop:step`. An end that is left out is one of the ends of int64.
struct Range {
  sym::Expr start, stop;
  int64_t step;
};
struct NewAxis {};
struct OtherAxes {};

/// A tensor holds positions, or is a mask.
using Subscript = std::variant<sym::Expr, Tensor, Range, NewAxis, OtherAxes>;

struct Selection {
  Shape shape;
  Index index;        ///< For each axis of the source, over the axes of `shape`.
  Tensors positions;  ///< Each that is not null takes the place of the index, and has `shape`.
};

Selection select(Tensor x, std::vector<Subscript> subscripts);

Tensor read_selected(Tensor x, const Selection& selection);
Tensor update_selected(Tensor x, const Selection& selection, Tensor values, Combine combine);

}  // namespace braze::ops
