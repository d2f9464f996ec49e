#include "ops/subscripts.h"

#include "base/error.h"
#include "base/ranges.h"
#include "ops/expect.h"
#include "ops/ops.h"

namespace braze::ops {
namespace {

template <class T>
bool is(const Subscript& subscript) {
  return std::holds_alternative<T>(subscript);
}

/// How many axes of the source `subscript` is for.
int axes_taken(const Subscript& subscript) {
  const Tensor* x = std::get_if<Tensor>(&subscript);
  if (x && x->dtype() == DType::Bool) return x->rank();
  return is<NewAxis>(subscript) || is<OtherAxes>(subscript) ? 0 : 1;
}

/// The positions along axes of `sizes` that `x` stands for.
Tensors positions_in(Tensor x, const Shape& sizes) {
  if (x.dtype() != DType::Bool) {
    require(is_integer(x.dtype()), "a subscript must hold integers or bools, not {}", x.dtype());
    return {as_positions(x)};
  }
  require(x.rank() > 0, "a scalar mask must be the only subscript");
  return non_zero_by_axis(with_shape(x, sizes, "the mask and the array"));
}

/// Builds a selection from left to right, without the axes that tensors select along.
class Selector {
 public:
  explicit Selector(Tensor x) : x_(x), positions_(x.rank()) {}

  void add(const Range& range) {
    auto [first, count] = slice_of(x_.dim(axis()), range.start, range.stop, range.step);
    Dim kept = count;
    if (range.step < 0 && range.start.range().lo < 0)  // Python does not clamp this start up.
      kept = count * sym::clamp(range.start + x_.dim(axis()) + 1, 0, 1);
    index_.push_back(first + sym::index(static_cast<int>(shape_.size()), kept) * range.step);
    shape_.push_back(kept);
  }

  void add(const sym::Expr& i) {
    index_.push_back(checked_position(x_.graph(), i, x_.dim(axis())));
  }
  void add(NewAxis) { shape_.emplace_back(1); }

  void add(Tensor subscript) {
    Shape sizes = part(x_.shape(), axis(), axis() + axes_taken(subscript));
    for (Tensor position : positions_in(subscript, sizes)) {
      positions_[axis()] = position;
      index_.emplace_back();
    }
  }

  void keep(int count) {
    for (int i = 0; i < count; ++i) add(Range{0, INT64_MAX, 1});
  }

  int rank() const { return static_cast<int>(shape_.size()); }

  /// The axes that the tensors broadcast to go in at `place`.
  Selection finish(int place) {
    Shape block;
    for (Tensor x : positions_) {
      if (x) block = broadcast_shapes(x.graph(), block, x.shape());
    }
    Shape shape = join(part(shape_, 0, place), block, part(shape_, place));
    Index axes = axes_of(shape);
    int64_t end = place + std::ssize(block);
    for (Tensor& x : positions_) {
      if (x) x = prim::view(broadcast_to(x, block), shape, part(axes, place, end));
    }
    return {shape, substitute(index_, join(part(axes, 0, place), part(axes, end))), positions_};
  }

 private:
  int axis() const { return static_cast<int>(index_.size()); }

  Tensor x_;
  Shape shape_;
  Index index_;
  Tensors positions_;
};

Tensors all_positions(Graph& graph, const Selection& selection) {
  return map(interval(0, static_cast<int>(selection.index.size())), [&](int axis) {
    Tensor given = selection.positions[axis];
    return given ? given : prim::iota(graph, selection.shape, selection.index[axis]);
  });
}

}  // namespace

Selection select(Tensor x, std::vector<Subscript> subscripts) {
  std::vector<int> counts = map(subscripts, axes_taken);
  int taken = std::accumulate(counts.begin(), counts.end(), 0);
  require(taken <= x.rank(), "there are subscripts for {} axes, but the array has {}", taken,
          x.rank());
  int64_t ellipses = std::ranges::count_if(subscripts, is<OtherAxes>);
  require(ellipses <= 1, "there can be only one ellipsis");
  if (ellipses == 0) subscripts.emplace_back(OtherAxes());
  Selector selector(x);
  // The tensors' axes stay in their place if they and the numbers are all neighbours.
  int runs = 0;
  int place = 0;
  bool was_pointwise = false;
  for (const Subscript& subscript : subscripts) {
    bool is_pointwise = is<Tensor>(subscript) || is<sym::Expr>(subscript);
    if (is_pointwise && !was_pointwise) place = ++runs == 1 ? selector.rank() : 0;
    was_pointwise = is_pointwise;
    std::visit(Cases{[&](OtherAxes) { selector.keep(x.rank() - taken); },
                     [&](const auto& it) { selector.add(it); }},
               subscript);
  }
  return selector.finish(place);
}

Tensor read_selected(Tensor x, const Selection& selection) {
  bool is_view = std::ranges::none_of(selection.positions, &Tensor::operator bool);
  return is_view ? prim::view(x, selection.shape, selection.index)
                 : prim::gather(x, all_positions(x.graph(), selection));
}

Tensor update_selected(Tensor x, const Selection& selection, Tensor values, Combine combine) {
  while (values.rank() > std::ssize(selection.shape)) values = squeeze(values, {0});
  values = broadcast_to(values, selection.shape);
  if (x.rank() > 0) return scatter_at(x, all_positions(x.graph(), selection), values, combine);
  Tensor first = from_size(x.graph(), 0);
  return reshape(scatter_at(reshape(x, {1}), {first}, values, combine), {});
}

}  // namespace braze::ops
