#include "ops/strings.h"

#include "base/error.h"
#include "base/ranges.h"
#include "ops/ops.h"

namespace braze::ops {
namespace {

Tensor strings(Tensor x) {
  require(x.dtype() == DType::String, "expected strings, but got {}", x.type());
  return x;
}

Tensor call_on_each(std::string name, const Tensors& inputs, DType result) {
  return prim::call(std::move(name), inputs, {{result, strings(inputs[0]).shape()}})[0];
}

Tensor change_case(Tensor x, bool upper) {
  return call_on_each("change_case", {x, scalar(x.graph(), DType::Bool, upper)}, DType::String);
}

}  // namespace

Tensor string_scalar(Graph& graph, std::string text) {
  return prim::constant(graph, Array::of_strings({std::move(text)}, {}));
}

Tensor equal_strings(Tensor a, Tensor b) {
  return call_on_each("equal_strings", broadcast({a, strings(b)}), DType::Bool);
}

Tensor join_strings(Tensor a, Tensor b) {
  return call_on_each("join_strings", broadcast({a, strings(b)}), DType::String);
}

Tensors split_strings(Tensor x, std::string delimiter, int64_t most_splits) {
  Graph& graph = x.graph();
  sym::Expr width = graph.new_symbol();
  return prim::call(
      "split_strings",
      {strings(x), string_scalar(graph, std::move(delimiter)), from_size(graph, most_splits)},
      {{DType::String, join(x.shape(), Shape{width})}, {DType::I64, x.shape()}}, {width});
}

Tensor to_lower(Tensor x) { return change_case(x, false); }
Tensor to_upper(Tensor x) { return change_case(x, true); }

Tensor matches(Tensor x, std::string pattern) {
  return call_on_each("match_pattern", {x, string_scalar(x.graph(), std::move(pattern))},
                      DType::Bool);
}

}  // namespace braze::ops
