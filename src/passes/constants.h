#pragma once

#include "graph/graph.h"

namespace braze {

/// Tells which tensors of a graph, which may still be growing, are the same on every run.
class ConstantTensors {
 public:
  bool contains(const Graph& graph, NodeId id);
  bool contains(Tensor x) { return contains(x.graph(), x.id()); }

 private:
  std::vector<bool> known_;
};

}  // namespace braze
