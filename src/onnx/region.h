#pragma once

#include "onnx/node.h"

namespace braze::onnx {

/// A graph under construction: the model's, or a branch or loop body inside another.
struct Region {
  Graph& graph;
  const Region* outer = nullptr;

  /// For each input of an inner graph, the outer tensor that it is, or none if a loop changes it.
  Tensors arguments{};

  /// `x` of the outer graph, inside this one. What is known before the run stays known.
  Tensor capture(Tensor x);
  Traced capture(Traced value);
  Traceds capture(const Traceds& values);

  /// An input that a loop changes. Those of its sizes that are `binds` change too.
  Tensor carry(Type type, sym::Exprs binds = {});
};

}  // namespace braze::onnx
