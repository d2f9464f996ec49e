#include "schedule/lookups.h"

#include <cmath>

#include "base/ranges.h"
#include "graph/fold.h"
#include "graph/primitives.h"
#include "ops/ops.h"
#include "passes/rewrite.h"
#include "schedule/views.h"

namespace braze::schedule {
namespace {

/// The predicate that `x` is 1 for, and otherwise 0.
Tensor indicated(Tensor x) {
  auto is = [&](int input, double value) {
    return uniform_value(x.input(input)) == Scalar::real(x.dtype(), value);
  };
  if (x->op != Op::Map || x.input(0).dtype() != DType::Bool) return {};
  bool indicates =
      x->scalar == ScalarOp::Cast || (x->scalar == ScalarOp::Select && is(1, 1) && is(2, 0));
  return indicates ? x.input(0) : Tensor();
}

/// Whether `x` is its position on the last axis.
bool counts_along_last(Tensor x) {
  int last = x.rank() - 1;
  if (!is_integer(x.dtype()) ||
      std::ranges::any_of(interval(0, last), [&](int axis) { return varies_along(x, axis); }))
    return false;
  if (x->op == Op::Iota) return x->index[0] == axes_of(x.shape()).back();
  std::optional<Array> values = known_value(keep_axes(x, {last}));
  return values && std::ranges::all_of(interval(0, static_cast<int>(values->size())), [&](int i) {
           return Scalar::at(*values, i).to_integer() == i;
         });
}

bool is_finite_constant(Tensor x) {
  if (x->op != Op::Constant) return false;
  for (int64_t i = 0; i < x->data.size(); ++i) {
    if (!std::isfinite(Scalar::at(x->data, i).to_real())) return false;
  }
  return true;
}

Tensor as_lookup(Tensor hot, Tensor weights) {
  using namespace ops;
  int last = hot.rank() - 1;
  Tensor test = hot->op == Op::View ? indicated(hot.input(0)) : Tensor();
  if (!test || test->op != Op::Map || test->scalar != ScalarOp::Equal ||
      !proves_le(1, hot.dim(last)))
    return {};
  Tensors sides =
      map(test.inputs(), [&](Tensor x) { return prim::view(x, hot.shape(), hot->index); });
  if (varies_along(sides[0], last)) std::swap(sides[0], sides[1]);
  if (varies_along(sides[0], last) || !counts_along_last(sides[1]) ||
      !is_finite_constant(base_of(weights)))
    return {};

  Tensor row = cast(keep_axes(sides[0], interval(0, last)), DType::I64);
  Tensor inside = clip(row, 0, hot.dim(last) - 1);
  Tensors at = map(axes_of(row.shape()),
                   [&](const sym::Expr& i) { return prim::iota(row.graph(), row.shape(), i); });
  // The sum would have turned -0 into 0.
  return where(equal(row, inside), prim::gather(weights, join(at, Tensors{inside})) + 0.0, 0);
}

}  // namespace

std::unique_ptr<Graph> use_lookups(const Graph& source) {
  return rewrite(source, [](Graph& graph, const Node& node, NodeId) {
    if (node.op != Op::Contract || node.number != 1 || !is_float(node.type.dtype)) return Tensor();
    Tensor a(&graph, node.inputs[0]);
    Tensor b(&graph, node.inputs[1]);
    return base_of(a)->op == Op::Constant ? as_lookup(b, a) : as_lookup(a, b);
  });
}

}  // namespace braze::schedule
