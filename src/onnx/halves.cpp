#include "onnx/halves.h"

#include "base/ranges.h"
#include "ops/ops.h"

namespace braze::onnx {
namespace {

/// The `number` of a cast that no node asked for.
constexpr int kImplied = 1;

Tensor under_view(Tensor x) { return x->op == Op::View ? x.input(0) : x; }

bool is_narrowed(Tensor x) {
  return under_view(x)->op == Op::Map && under_view(x)->number == kImplied;
}

}  // namespace

Tensor narrowed(Tensor x, DType half) {
  return prim::make(x.graph(), {.op = Op::Map,
                                .type = {half, x.shape()},
                                .inputs = {x.id()},
                                .scalar = ScalarOp::Cast,
                                .number = kImplied});
}

Tensor widened(Tensor x) {
  // A cache that extends an input stays in halves.
  bool joins_results =
      under_view(x)->op == Op::Assemble && std::ranges::all_of(under_view(x).inputs(), is_narrowed);
  if (!is_narrowed(x) && !joins_results) return ops::widen(x);
  if (x->op == Op::Map) return x.input(0);
  braze::Node wide = x.node();
  wide.type.dtype = DType::F32;
  wide.inputs = ids_of(map(x.inputs(), widened));
  return prim::make(x.graph(), std::move(wide));
}

}  // namespace braze::onnx
