#include "braze/nd/creation.h"

#include "nd/step.h"
#include "ops/convert.h"
#include "ops/expect.h"

namespace braze::nd {

using namespace ops;  // NOLINT(google-build-using-namespace): for its operators.

NdArray zeros(const Sizes& shape, DType dtype) {
  return apply({}, shape, [=](const Operands& in) {
    return ops::zeros(in.graph, {dtype, checked_shape(in.graph, in.sizes)});
  });
}

NdArray ones(const Sizes& shape, DType dtype) {
  return apply({}, shape, [=](const Operands& in) {
    return prim::fill(convert(from_size(in.graph, 1), dtype), checked_shape(in.graph, in.sizes));
  });
}

NdArray full(const Sizes& shape, const NdArray& fill_value, std::optional<DType> dtype) {
  NdArray value = converted(fill_value, dtype.value_or(result_type({fill_value})));
  return apply({value}, shape, [](const Operands& in) {
    return broadcast_to(in[0], checked_shape(in.graph, in.sizes));
  });
}

NdArray arange(const Size& start, const Size& stop, int64_t step, DType dtype) {
  require(step != 0, "arange cannot have a step of 0");
  return apply({}, {start, stop}, [=](const Operands& in) {
    Dim distance = (in.sizes[1] - in.sizes[0]) * (step < 0 ? -1 : 1);
    Dim count = sym::max(ceil_div(distance, std::abs(step)), 0);
    return convert(prim::iota(in.graph, {count}, in.sizes[0] + sym::index(0, count) * step), dtype);
  });
}

NdArray linspace(double start, double stop, const Size& num, DType dtype, bool endpoint) {
  return apply({}, {num}, [=](const Operands& in) {
    Dim count = checked_shape(in.graph, in.sizes)[0];
    Dim steps = sym::max(endpoint ? count - 1 : count, 1);
    Tensor i = cast(ops::arange(in.graph, count), DType::F64);
    return convert(where(equal(i, steps), stop, start + i * (stop - start) / steps), dtype);
  });
}

NdArray eye(const Size& rows, const Size& columns, const Size& k, DType dtype) {
  return apply({}, {rows, columns, k}, [=](const Operands& in) {
    Shape shape = checked_shape(in.graph, part(in.sizes, 0, 2));
    return convert(equal(diagonals(in.graph, shape), in.sizes[2]), dtype);
  });
}

NdArray tril(const NdArray& x, const Size& k) {
  return apply({x}, {k}, [](const Operands& in) { return ops::tril(in[0], in.sizes[0]); });
}

NdArray triu(const NdArray& x, const Size& k) {
  return apply({x}, {k}, [](const Operands& in) { return ops::triu(in[0], in.sizes[0]); });
}

}  // namespace braze::nd
