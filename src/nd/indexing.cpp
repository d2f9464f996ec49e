#include "braze/nd/indexing.h"

#include "braze/nd/shape.h"
#include "nd/step.h"
#include "ops/expect.h"
#include "ops/indexing.h"
#include "ops/subscripts.h"

namespace braze::nd {
namespace {

using ops::operator+, ops::operator<, ops::operator>=;  // NOLINT(misc-unused-using-decls)

/// Subscripts, taken apart into what a step takes and what its formula may hold.
class Selector {
 public:
  explicit Selector(const Subscripts& subscripts) {
    for (const Subscript& subscript : subscripts)
      std::visit([&](const auto& it) { add(it); }, subscript);
  }

  /// `f` of the `inputs`' tensors, and of what the subscripts select from the first.
  NdArray apply(const NdArrays& inputs,
                std::function<Tensor(const Operands&, const ops::Selection&)> f) const {
    return nd::apply(join(inputs, arrays_), sizes_,
                     [=, kinds = kinds_, first = inputs.size()](const Operands& in) {
                       auto tensor = in.tensors.begin() + static_cast<int64_t>(first);
                       auto size = in.sizes.begin();
                       auto subscript = [&](Kind kind) -> ops::Subscript {
                         switch (kind) {
                           case Kind::kArray: return *tensor++;
                           case Kind::kNumber: return *size++;
                           case Kind::kRange:
                             return ops::Range{*size++, *size++, (size++)->offset()};
                           case Kind::kNew: return ops::NewAxis();
                           case Kind::kRest: break;
                         }
                         return ops::OtherAxes();
                       };
                       return f(in, ops::select(in[0], map(kinds, subscript)));
                     });
  }

 private:
  enum class Kind : uint8_t { kArray, kNumber, kRange, kNew, kRest };

  void add(NewAxis) { kinds_.push_back(Kind::kNew); }
  void add(Ellipsis) { kinds_.push_back(Kind::kRest); }

  void add(const Slice& slice) {
    auto [front, back] =
        slice.step < 0 ? std::pair(INT64_MAX, INT64_MIN) : std::pair(int64_t{0}, INT64_MAX);
    kinds_.push_back(Kind::kRange);
    sizes_ =
        join(sizes_, Sizes{slice.start.value_or(front), slice.stop.value_or(back), slice.step});
  }

  void add(const NdArray& x) {
    bool is_number = x.state()->is_weak && is_integer(x.dtype());
    kinds_.push_back(is_number ? Kind::kNumber : Kind::kArray);
    is_number ? sizes_.push_back(Size(x)) : arrays_.push_back(x);
  }

  std::vector<Kind> kinds_;
  NdArrays arrays_;
  Sizes sizes_;
};

/// The mask that is all of `subscripts`, or null.
const NdArray* only_mask(const Subscripts& subscripts) {
  const auto* mask = subscripts.size() == 1 ? std::get_if<NdArray>(subscripts.data()) : nullptr;
  return mask && mask->dtype() == DType::Bool ? mask : nullptr;
}

NdArray update(const NdArray& x, const Subscripts& subscripts, const NdArray& values,
               ops::Combine combine) {
  return Selector(subscripts)
      .apply({x, converted(values, x.dtype())}, [=](const Operands& in, const ops::Selection& at) {
        return ops::update_selected(in[0], at, in[1], combine);
      });
}

/// The positions along each axis of `x` that `indices` and `x` broadcast to, with those along
/// `axis`.
Tensors positions_along(Tensor x, Tensor indices, int axis) {
  axis = normalize_axis(axis, x.rank());
  ops::with_rank(indices, x.rank(), "the indices");
  return ops::broadcast(map(interval(0, x.rank()), [&](int i) {
    return i == axis ? indices : ops::along(ops::arange(x.graph(), x.dim(i)), i, x.rank());
  }));
}

/// The positions of a block of `shape` in `x`, which starts at `starts` along `axes`.
Tensors block_at(Tensor x, const Shape& shape, Tensor starts, const std::vector<int>& axes) {
  require(is_integer(starts.dtype()), "the starts are {}, not integers", starts.dtype());
  starts = ops::cast(ops::with_shape(starts, {axes.size()}, "the starts and the axes"), DType::I64);
  return map(interval(0, x.rank()), [&](int axis) {
    Tensor own = ops::positions(x.graph(), shape, axis);
    auto listed = std::ranges::find(axes, axis);
    if (listed == axes.end()) {
      ops::require_at_most(x.graph(), shape[axis], x.dim(axis),
                           "a block of {} does not fit an axis of {}", {shape[axis], x.dim(axis)});
      return own;
    }
    // A start that is still negative must not wrap around a second time.
    Tensor start = ops::at(starts, 0, listed - axes.begin());
    Tensor counted = ops::where(start < 0, start + x.dim(axis), start);
    return own + ops::where(counted >= 0, counted, start);
  });
}

}  // namespace

NdArray index(const NdArray& x, const Subscripts& subscripts) {
  if (const NdArray* mask = only_mask(subscripts); mask && mask->rank() == 0)
    return index(expand_dims(x), {flatten(*mask)});
  return Selector(subscripts).apply({x}, [](const Operands& in, const ops::Selection& at) {
    return ops::read_selected(in[0], at);
  });
}

NdArray assign(const NdArray& x, const Subscripts& subscripts, const NdArray& values) {
  const NdArray* mask = only_mask(subscripts);
  if (mask && mask->rank() == 0 && x.rank() > 0)
    return squeeze(assign(expand_dims(x), {flatten(*mask)}, values), 0);
  if (!mask || mask->rank() != x.rank() || values.rank() > 0)
    return update(x, subscripts, values, ops::Combine::Replace);
  return apply({*mask, converted(values, x.dtype()), x}, {}, [](const Operands& in) {
    return ops::where(ops::with_shape(in[0], in[2].shape(), "the mask and the array"), in[1],
                      in[2]);
  });
}

NdArray scatter_add(const NdArray& x, const Subscripts& subscripts, const NdArray& values) {
  return update(x, subscripts, values, ops::Combine::Add);
}

NdArray take(const NdArray& x, const NdArray& indices, std::optional<int> axis) {
  return apply({axis ? x : flatten(x), indices}, {},
               [=](const Operands& in) { return ops::take(in[0], in[1], axis.value_or(0)); });
}

NdArray take_along_axis(const NdArray& x, const NdArray& indices, int axis) {
  return apply({x, indices}, {}, [=](const Operands& in) {
    return ops::gather_at(in[0], positions_along(in[0], in[1], axis));
  });
}

NdArray put_along_axis(const NdArray& x, const NdArray& indices, const NdArray& values, int axis) {
  return apply({x, indices, converted(values, x.dtype())}, {}, [=](const Operands& in) {
    Tensors at = positions_along(in[0], in[1], axis);
    return ops::scatter_at(in[0], at, ops::broadcast_to(in[2], at[0].shape()),
                           ops::Combine::Replace);
  });
}

NdArray slice(const NdArray& x, const NdArray& starts, const Axes& axes, const Sizes& shape) {
  std::vector<int> along = ops::normalize_axes(axes_or_all(axes, x), x.rank());
  require(x.rank() > 0 && std::ssize(shape) == x.rank(), "{} sizes do not fit {} axes",
          shape.size(), x.rank());
  return apply({x, starts}, shape, [=](const Operands& in) {
    return ops::gather_at(in[0],
                          block_at(in[0], ops::checked_shape(in.graph, in.sizes), in[1], along));
  });
}

NdArray slice_update(const NdArray& x, const NdArray& update, const NdArray& starts,
                     const Axes& axes) {
  std::vector<int> along = ops::normalize_axes(axes_or_all(axes, x), x.rank());
  require(x.rank() > 0 && update.rank() == x.rank(), "an update of {} axes does not fit {}",
          update.rank(), x.rank());
  return apply({x, converted(update, x.dtype()), starts}, {}, [=](const Operands& in) {
    return ops::scatter_at(in[0], block_at(in[0], in[1].shape(), in[2], along), in[1],
                           ops::Combine::Replace);
  });
}

NdArrays nonzero(const NdArray& x) {
  require(x.rank() > 0, "a scalar has no positions");
  return apply_all({x}, {}, [](const Operands& in) { return ops::non_zero_by_axis(in[0]); });
}

}  // namespace braze::nd
