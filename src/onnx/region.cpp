#include "onnx/region.h"

namespace braze::onnx {

Tensor Region::capture(Tensor x) {
  if (x->inputs.empty() && x->op != Op::Input) return graph.add(x.node());
  if (x->op == Op::View) return prim::view(capture(x.input(0)), x.shape(), x->index);
  int position = position_in(arguments, x);
  if (position == std::ssize(graph.inputs())) graph.add_input(x.type());
  return {&graph, graph.inputs()[position]};
}

Traced Region::capture(Traced value) {
  for (Tensor& x : value.parts) x = capture(x);
  return value;
}

Traceds Region::capture(const Traceds& values) {
  return map(values, [&](const Traced& value) { return capture(value); });
}

Tensor Region::carry(Type type, sym::Exprs binds) {
  arguments.emplace_back();
  return graph.add_input(std::move(type), std::move(binds));
}

}  // namespace braze::onnx
