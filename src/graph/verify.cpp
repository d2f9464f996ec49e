#include "graph/verify.h"

#include "base/error.h"

namespace braze {

void verify(const Graph& graph, const Node& node) {
  if (node.op != Op::Map) return;
  for (NodeId input : node.inputs) {
    invariant(graph[input].type.shape == node.type.shape, "map of unequal shapes");
  }
}

}  // namespace braze
