#include "ops/custom.h"

#include "base/error.h"
#include "base/ranges.h"
#include "ops/ops.h"
#include "runtime/host_call.h"

namespace braze::ops {

Tensors call_custom(Graph& graph, const std::string& name, const Tensors& inputs) {
  const CustomOp* op = find_custom_op(name);
  require(op != nullptr, "no operator is registered as \"{}\"", name);
  bool is_fixed =
      std::ranges::all_of(inputs, [](Tensor x) { return to_extents(x.shape()).has_value(); });
  // Where sizes are open, the rule is asked about typical ones, and the call binds the real ones.
  auto typical = [](Tensor x) { return ArrayType{x.dtype(), map(x.shape(), sym::estimate)}; };
  sym::Exprs binds;
  std::vector<Type> results = map(op->infer(map(inputs, typical)), [&](const ArrayType& type) {
    count_elements(type.shape);
    return Type{type.dtype, map(type.shape, [&](int64_t size) {
                  return is_fixed ? Dim(size) : binds.emplace_back(graph.new_symbol());
                })};
  });
  return prim::call(name, join(inputs, Tensors{serial_number(graph)}), results, binds);
}

}  // namespace braze::ops
