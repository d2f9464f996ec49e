// Shapes of symbolic sizes, and positions in them.
#pragma once

#include "braze/array.h"
#include "sym/expr.h"

namespace braze {

using Dim = sym::Expr;
using Shape = sym::Exprs;

/// A position in a tensor: one expression for each axis.
using Index = sym::Exprs;

Dim product(const Shape& shape);

/// Every position in `shape`: index `i` for axis `i`.
Index axes_of(const Shape& shape);

/// Where `index` falls in row-major order.
sym::Expr flatten(const Index& index, const Shape& shape);

/// The index that falls at `position` in row-major order.
Index unflatten(const sym::Expr& position, const Shape& shape);

bool depends_on(const Index& index, const sym::Expr& variable);

Shape to_shape(const Extents& extents);
std::optional<Extents> to_extents(const Shape& shape);
Extents evaluate(const Shape& shape, std::span<const int64_t> symbols);

/// The dtype and shape of a tensor.
struct Type {
  DType dtype = DType::F32;
  Shape shape;

  bool operator==(const Type&) const = default;
};

std::string to_string(const Type& type);

}  // namespace braze

BRAZE_PRINTABLE(braze::Type);
