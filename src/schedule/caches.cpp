#include "schedule/caches.h"

#include "base/ranges.h"
#include "passes/rewrite.h"

namespace braze::schedule {

std::unique_ptr<Graph> append_to_caches(const Graph& source) {
  std::vector<bool> live = live_nodes(source);
  std::vector<int> readers(source.size());
  std::vector<bool> is_multiplied(source.size());
  for (NodeId id = source.size() - 1; id >= 0; --id) {
    const Node& node = source[id];
    bool passes_on = is_multiplied[id] && (node.op == Op::View || node.op == Op::Map);
    for (NodeId input : live[id] ? node.inputs : std::vector<NodeId>()) {
      ++readers[input];
      if (node.op == Op::Contract || passes_on) is_multiplied[input] = true;
    }
  }
  return rewrite(source, [&](Graph& graph, const Node& node, NodeId old) {
    if (node.op != Op::Assemble || node.inputs.size() != 2 || !is_multiplied[old]) return Tensor();
    NodeId first = source[old].inputs[0];
    const Shape& kept = source[first].type.shape;
    // Such a view is a corner of its input, and most often all of it under other names for its
    // sizes.
    bool is_corner = source[first].op == Op::View && source[first].index == axes_of(kept);
    NodeId past = is_corner ? source[first].inputs[0] : first;
    auto is_private = [&](NodeId id) { return readers[id] == 1 && !contains(source.outputs, id); };
    if (source[past].op != Op::Input || !is_private(first) || !is_private(past) ||
        !is_float(node.type.dtype) || !contains(source.outputs, old)) {
      return Tensor();
    }
    auto rank = static_cast<int>(node.type.shape.size());
    for (int axis = 1; axis + 1 < rank; ++axis) {
      Index corners(node.index.size());
      corners[rank + axis] = kept[axis];
      if (node.index == corners && !corners[rank + axis].is_constant())
        return graph.add(
            {.op = Op::Append, .type = node.type, .inputs = node.inputs, .number = axis});
    }
    return Tensor();
  });
}

}  // namespace braze::schedule
