#include "sym/shape.h"

#include "base/ranges.h"

namespace braze {

Dim product(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), Dim(1), std::multiplies());
}

Index axes_of(const Shape& shape) {
  Index index;
  for (const Dim& extent : shape)
    index.push_back(sym::index(static_cast<int>(index.size()), extent));
  return index;
}

sym::Expr flatten(const Index& index, const Shape& shape) {
  sym::Expr position;
  for (size_t axis = 0; axis < shape.size(); ++axis)
    position = position * shape[axis] + index[axis];
  return position;
}

Index unflatten(const sym::Expr& position, const Shape& shape) {
  Index index(shape.size());
  auto outermost = std::ranges::find_if(shape, [](const Dim& d) { return d != 1; }) - shape.begin();
  sym::Expr rest = position;
  for (auto axis = std::ssize(shape) - 1; axis >= outermost; --axis) {
    sym::Expr outer = axis == outermost ? 0 : rest / shape[axis];
    index[axis] = rest - outer * shape[axis];
    rest = outer;
  }
  return index;
}

bool depends_on(const Index& index, const sym::Expr& variable) {
  return std::ranges::any_of(index, [&](const sym::Expr& x) { return depends_on(x, variable); });
}

Shape to_shape(const Extents& extents) { return {extents.begin(), extents.end()}; }

std::optional<Extents> to_extents(const Shape& shape) {
  if (!std::ranges::all_of(shape, &Dim::is_constant)) return {};
  return map(shape, &Dim::offset);
}

Extents evaluate(const Shape& shape, std::span<const int64_t> symbols) {
  return map(shape, [&](const Dim& dim) { return evaluate(dim, symbols); });
}

std::string to_string(const Type& type) {
  return fmt::format("{}[{}]", type.dtype, fmt::join(type.shape, ","));
}

}  // namespace braze
