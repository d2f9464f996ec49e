#include "ops/matmul.h"

#include "base/error.h"
#include "base/ranges.h"
#include "ops/ops.h"

namespace braze::ops {

Tensor matmul(Tensor a, Tensor b) {
  require(a.dtype() == b.dtype() && a.rank() > 0 && b.rank() > 0, "cannot multiply {} by {}",
          a.type(), b.type());
  if (a.rank() == 1) return squeeze(matmul(unsqueeze(a, {0}), b), {b.rank() == 1 ? -1 : -2});
  if (b.rank() == 1) return squeeze(matmul(a, unsqueeze(b, {1})), {-1});

  Graph& graph = a.graph();
  Dim depth = same_size(graph, a.dim(-1), b.dim(-2), "the left's columns and the right's rows");
  Shape batch =
      broadcast_shapes(graph, part(a.shape(), 0, a.rank() - 2), part(b.shape(), 0, b.rank() - 2));
  Shape space = join(batch, Shape{a.dim(-2), b.dim(-1), depth});
  auto operand = [&](Tensor x, const std::vector<int>& matrix_axes) {
    Index axes = axes_of(space);
    auto leading = std::ssize(batch);
    return prim::view(broadcast_to(x, join(batch, part(x.shape(), x.rank() - 2))), space,
                      join(part(axes, 0, leading), pick(part(axes, leading), matrix_axes)));
  };
  return prim::contract(operand(a, {0, 2}), operand(b, {2, 1}), 1);
}

}  // namespace braze::ops
