#pragma once

#include "sym/shape.h"

namespace braze {

/// The values of an expression at each position of a shape, one row after another. The terms that
/// do not tell rows apart are tabulated once, so a strided view costs an addition for each element.
class Rows {
 public:
  /// `value` is written over `axes_of(shape)`, and a row spans the last `row_axes` of them.
  Rows(const sym::Expr& value, Extents shape, int row_axes, std::span<const int64_t> symbols);

  /// The next row, which lasts until the next call.
  std::span<const int64_t> next();

 private:
  /// Steps the axes from `begin` up to `end` to their next position, in row-major order.
  void advance(int begin, int end);

  Extents shape_, position_;
  int split_;
  std::span<const int64_t> symbols_;
  sym::Expr outer_, mixed_;
  std::vector<int64_t> inner_, row_;
};

}  // namespace braze
