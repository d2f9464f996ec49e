#include "ops/attention.h"

#include "base/error.h"
#include "base/ranges.h"
#include "ops/expect.h"
#include "ops/ops.h"

namespace braze::ops {

Tensor split_heads(Tensor x, const Dim& heads) {
  require_at_most(x.graph(), 1, heads, "there cannot be {} heads", {heads});
  return swap_axes(split_axis(with_rank(x, 3, "a tensor of packed heads"), 2, {heads, -1}), 1, 2);
}

Tensor merge_heads(Tensor x) { return merge_axes(swap_axes(x, 1, 2), 2, 4); }

Tensor repeat_heads(Tensor x, const Dim& heads) {
  if (x.dim(1) == heads) return x;
  Dim group = heads / sym::max(x.dim(1), 1);
  require_equal(x.graph(), group * x.dim(1), heads, "{} heads cannot share {} heads evenly",
                {heads, x.dim(1)});
  Shape shape = x.shape();
  shape[1] = heads;
  Index index = axes_of(shape);
  index[1] = index[1] / group;
  return prim::view(x, shape, index);
}

Tensor attention_scores(Tensor queries, Tensor keys, std::optional<double> scale) {
  with_rank(queries, 4, "the queries");
  keys = repeat_heads(with_rank(keys, 4, "the keys"), queries.dim(1));
  Tensor products = matmul(queries, swap_axes(keys, 2, 3));
  if (scale) return products * *scale;
  return products * (1 / sqrt(from_size(keys.graph(), queries.dim(3), products.dtype())));
}

Tensor attend(Tensor weights, Tensor values) {
  return matmul(weights, repeat_heads(with_rank(values, 4, "the values"), weights.dim(1)));
}

Tensor key_offsets(Tensor scores) { return diagonals(scores.graph(), part(scores.shape(), 2)); }

Tensor rotate_pairs(Tensor x, Tensor cosines, Tensor sines, bool interleaved) {
  Dim pairs = cosines.dim(-1);
  Tensors parts = split(x, -1, {2 * pairs, x.dim(-1) - 2 * pairs});
  int step = interleaved ? 2 : 1;
  Tensor a = narrow(parts[0], -1, 0, pairs, step);
  Tensor b = narrow(parts[0], -1, interleaved ? 1 : pairs, pairs, step);
  Tensors turned{a * cosines - b * sines, a * sines + b * cosines};
  if (interleaved) turned = {merge_axes(stack(turned, -1), x.rank() - 1, x.rank() + 1)};
  return concat(join(turned, Tensors{parts[1]}), -1);
}

}  // namespace braze::ops
