#include "ops/expect.h"

#include "base/error.h"
#include "base/ranges.h"
#include "ops/ops.h"

namespace braze::ops {

Tensor with_rank(Tensor x, int rank, std::string_view what) {
  require(x.rank() == rank, "{} must have {} axes, but is {}", what, rank, x.type());
  return x;
}

Tensor only_element(Tensor x, std::string_view what) {
  require_equal(x.graph(), x.size(), 1, fmt::format("{} must have 1 element, not {{}}", what),
                {x.size()});
  return prim::view(x, {}, Index(x.rank()));
}

Tensor as_positions(Tensor indices) {
  require(is_integer(indices.dtype()), "indices must be integers, not {}", indices.dtype());
  return cast(indices.dtype() == DType::U64 ? minimum(indices, INT64_MAX) : indices, DType::I64);
}

Shape checked_shape(Graph& graph, const Shape& sizes) {
  return map(sizes, [&](const Dim& size) {
    require_at_most(graph, 0, size, "a size cannot be {}", {size});
    return sym::max(size, 0);
  });
}

void require_all(Tensor condition, std::string message) {
  Tensor holds = reduce(ScalarOp::And, condition, axes_from(condition));
  require_equal(holds.graph(), prim::bind(cast(holds, DType::I64), {0, 1}), 1, std::move(message));
}

}  // namespace braze::ops
