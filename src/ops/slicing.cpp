#include "ops/slicing.h"

#include <utility>

#include "base/error.h"
#include "base/ranges.h"
#include "graph/fold.h"
#include "ops/expect.h"
#include "ops/ops.h"

namespace braze::ops {
namespace {

/// `i` as a position along an axis of `size`, where a negative one counts from the end.
sym::Expr from_either_end(const sym::Expr& i, const Dim& size) {
  return i - size * sym::clamp(i, -1, 0);
}

/// One end of a slice, clamped between `lo` and `hi`.
sym::Expr slice_end(const sym::Expr& end, const Dim& size, const Dim& lo, const Dim& hi) {
  // Exporters write "to the end" as a huge number, which must not take part in arithmetic.
  if (end.range().lo >= sym::kSizes.hi) return hi;
  if (end.range().hi < -sym::kSizes.hi) return sym::min(lo, hi);
  return sym::clamp(from_either_end(end, size), lo, hi);
}

/// The amounts of padding that add elements, with 0 for those that crop.
Shape growth(Tensor x, const Shape& amounts) {
  require(std::ssize(amounts) == x.rank(), "the padding {} does not fit {}", amounts, x.type());
  return map(amounts, [](const Dim& amount) { return sym::max(amount, 0); });
}

/// Applies the negative ones among the amounts of padding.
Tensor crop(Tensor x, const Shape& before, const Shape& after) {
  for (int axis = 0; axis < x.rank(); ++axis) {
    Dim front = sym::max(before[axis], 0) - before[axis];
    Dim both = front + sym::max(after[axis], 0) - after[axis];
    require_at_most(x.graph(), both, x.dim(axis), "cannot crop {} elements from an axis of {}",
                    {both, x.dim(axis)});
    x = narrow(x, axis, front, x.dim(axis) - both);
  }
  return x;
}

Shape padded_shape(Tensor x, const Shape& before, const Shape& after) {
  return map(interval(0, x.rank()), [&](int a) { return before[a] + x.dim(a) + after[a]; });
}

/// `x` inside padding that `make_slab(shape, corner)` gives. The two slabs of each axis span the
/// earlier axes inside their padding, and the later ones whole.
Tensor surround(Tensor x, const Shape& front, const Shape& back,
                const std::function<Tensor(const Shape&, const Index&)>& make_slab) {
  Shape shape = padded_shape(x, front, back);
  Tensors pieces{x};
  std::vector<Index> corners{front};
  Shape slab = shape;
  Index corner(x.rank());
  for (int axis = 0; axis < x.rank(); ++axis) {
    using Side = std::pair<Dim, Dim>;
    for (const Side& side : {Side(0, front[axis]), Side(shape[axis] - back[axis], back[axis])}) {
      std::tie(corner[axis], slab[axis]) = side;
      if (slab[axis] == 0) continue;
      pieces.push_back(make_slab(slab, corner));
      corners.push_back(corner);
    }
    corner[axis] = front[axis];
    slab[axis] = x.dim(axis);
  }
  return prim::assemble(shape, pieces, corners);
}

/// Where `i`, which may lie outside an axis of `size`, reads it.
sym::Expr fold_into(const sym::Expr& i, const Dim& size, Border border) {
  switch (border) {
    case Border::Edge: return sym::clamp(i, 0, size - 1);
    case Border::Wrap: return i % size;
    case Border::Reflect: break;
  }
  Dim period = sym::max(2 * size - 2, 1);
  sym::Expr phase = sym::max(i, -i) % period;
  return sym::min(phase, period - phase);
}

/// How far to the right of the main diagonal each element of a matrix of `x` lies.
Tensor diagonals_of(Tensor x) {
  require(x.rank() >= 2, "{} holds no matrices", x.type());
  return diagonals(x.graph(), part(x.shape(), x.rank() - 2));
}

}  // namespace

Tensor narrow(Tensor x, int axis, const Dim& start, const Dim& count, const sym::Expr& step) {
  axis = normalize_axis(axis, x.rank());
  Shape shape = x.shape();
  shape[axis] = count;
  Index index = axes_of(shape);
  index[axis] = start + index[axis] * step;
  return prim::view(x, shape, index);
}

Tensor at(Tensor x, int axis, const Dim& i) {
  axis = normalize_axis(axis, x.rank());
  Shape shape = join(part(x.shape(), 0, axis), part(x.shape(), axis + 1));
  Index index = axes_of(shape);
  index.insert(index.begin() + axis, i);
  return prim::view(x, shape, index);
}

std::pair<Dim, Dim> slice_of(const Dim& size, const sym::Expr& start, const sym::Expr& stop,
                             int64_t step) {
  require(step != 0, "a slice cannot have a step of 0");
  step = std::clamp(step, -sym::kSizes.hi, sym::kSizes.hi);
  int back = step < 0 ? 1 : 0;
  Dim first = slice_end(start, size, 0, size - back);
  Dim end = slice_end(stop, size, -back, size - back);
  Dim distance = sym::max(step < 0 ? first - end : end - first, 0);
  Dim count = ceil_div(distance, std::abs(step));
  return {count == 0 ? 0 : first, count};
}

Tensor slice(Tensor x, int axis, const sym::Expr& start, const sym::Expr& stop, int64_t step) {
  auto [first, count] = slice_of(x.dim(axis), start, stop, step);
  return narrow(x, axis, first, count, std::clamp(step, -sym::kSizes.hi, sym::kSizes.hi));
}

sym::Expr checked_position(Graph& graph, const sym::Expr& i, const Dim& size) {
  std::string message = "index {} is out of range [{}, {}]";
  require_at_most(graph, -size, i, message, {i, -size, size - 1});
  require_at_most(graph, i, size - 1, message, {i, -size, size - 1});
  return from_either_end(i, size);
}

Tensor take(Tensor x, Tensor indices, int axis) {
  require(is_integer(indices.dtype()), "the indices are {}, not integers", indices.type());
  axis = normalize_axis(axis, x.rank());
  Graph& graph = x.graph();
  Shape shape = join(part(x.shape(), 0, axis), indices.shape(), part(x.shape(), axis + 1));
  Index axes = axes_of(shape);
  int end = axis + indices.rank();
  Index index = join(part(axes, 0, axis), Index(1), part(axes, end));

  if (auto known = indices.size() == 1 ? known_elements(indices) : std::nullopt) {
    index[axis] = checked_position(graph, known->front(), x.dim(axis));
    return prim::view(x, shape, index);
  }
  Tensors places = map(index, [&](const sym::Expr& i) { return prim::iota(graph, shape, i); });
  places[axis] = prim::view(as_positions(indices), shape, part(axes, axis, end));
  return prim::gather(x, places);
}

Tensors split(Tensor x, int axis, const Shape& sizes) {
  Dim total = std::accumulate(sizes.begin(), sizes.end(), Dim());
  require_equal(x.graph(), total, x.dim(axis), "the parts add up to {}, but the axis has size {}",
                {total, x.dim(axis)});
  Dim start;
  return map(sizes, [&](const Dim& size) {
    require_at_most(x.graph(), 0, size, "a part cannot have size {}", {size});
    return narrow(x, axis, std::exchange(start, start + size), size);
  });
}

Tensors split_evenly(Tensor x, int axis, int count) {
  return split(x, axis, Shape(count, x.dim(axis) / count));
}

Tensor concat(const Tensors& tensors, int axis) {
  require(!tensors.empty(), "there is nothing to concatenate");
  Tensor first = tensors[0];
  axis = normalize_axis(axis, first.rank());
  constexpr std::string_view kWhat = "the sizes of the tensors to concatenate";
  Shape shape = first.shape();
  for (Tensor x : tensors) {
    require(x.dtype() == first.dtype() && x.rank() == first.rank(), "cannot concatenate {} and {}",
            first.type(), x.type());
    for (int a = 0; a < x.rank(); ++a) {
      if (a != axis) shape[a] = same_size(x.graph(), shape[a], x.dim(a), kWhat);
    }
  }
  Tensors pieces;
  std::vector<Index> corners;
  Index corner(first.rank());
  for (Tensor x : tensors) {
    shape[axis] = x.dim(axis);
    pieces.push_back(prim::view(x, shape, axes_of(shape)));
    corners.push_back(corner);
    corner[axis] += x.dim(axis);
  }
  shape[axis] = corner[axis];
  return prim::assemble(shape, pieces, corners);
}

Tensor stack(const Tensors& tensors, int axis) {
  return concat(map(tensors, [&](Tensor x) { return unsqueeze(x, {axis}); }), axis);
}

Tensor pad(Tensor x, const Shape& before, const Shape& after, const Operand& value) {
  Shape front = growth(x, before);
  Shape back = growth(x, after);
  if (padded_shape(x, front, back) == x.shape()) return crop(x, before, after);
  Tensor filler = reshape(value.like(x), {});
  require(filler.dtype() == x.dtype(), "cannot pad {} with {}", x.type(), filler.type());

  auto slab = [&](const Shape& sizes, const Index& /*corner*/) {
    return prim::fill(filler, sizes);
  };
  return crop(surround(x, front, back, slab), before, after);
}

Tensor pad_with_border(Tensor x, const Shape& before, const Shape& after, Border border) {
  Shape front = growth(x, before);
  Shape back = growth(x, after);
  x = crop(x, before, after);
  Shape shape = padded_shape(x, front, back);
  auto is_padded = [&](int axis) { return shape[axis] != x.dim(axis); };
  for (int axis : filter(interval(0, x.rank()), is_padded)) {
    require_at_most(x.graph(), sym::min(shape[axis], 1), x.dim(axis),
                    "axis {} is empty, so it has no border to pad with", {axis});
  }
  return surround(x, front, back, [&](const Shape& sizes, const Index& corner) {
    Index index = axes_of(sizes);
    for (int axis : filter(interval(0, x.rank()), is_padded)) {
      index[axis] = fold_into(index[axis] + corner[axis] - front[axis], x.dim(axis), border);
    }
    return prim::view(x, sizes, index);
  });
}

Tensor tril(Tensor x, const sym::Expr& k) {
  return where(diagonals_of(x) <= k, x, zeros(x.graph(), {x.dtype(), {}}));
}

Tensor triu(Tensor x, const sym::Expr& k) {
  return where(diagonals_of(x) >= k, x, zeros(x.graph(), {x.dtype(), {}}));
}

}  // namespace braze::ops
