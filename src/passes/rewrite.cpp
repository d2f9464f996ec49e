#include "passes/rewrite.h"

#include "base/ranges.h"
#include "graph/primitives.h"

namespace braze {

std::unique_ptr<Graph> rewrite(const Graph& source, const Rewriter& rewriter) {
  std::unique_ptr<Graph> graph = source.sibling();
  std::vector<bool> live = live_nodes(source);
  std::vector<NodeId> moved(source.size());
  auto move = [&](const std::vector<NodeId>& ids) { return pick(moved, ids); };
  for (NodeId id = 0; id < source.size(); ++id) {
    if (!live[id]) continue;
    Node node = source[id];
    node.inputs = move(node.inputs);
    graph->origin = node.origin;
    Tensor result =
        node.op == Op::Input ? graph->add_input(node.type, node.binds) : rewriter(*graph, node, id);
    moved[id] = (result ? result : prim::make(*graph, std::move(node))).id();
  }
  graph->outputs = move(source.outputs);
  return graph;
}

std::unique_ptr<Graph> rewrite_regions(const Graph& source, const GraphPass& pass) {
  auto has_regions = [&](NodeId id) { return !source[id].regions.empty(); };
  if (std::ranges::none_of(interval(0, source.size()), has_regions)) return pass(source);
  return pass(*rewrite(source, [&](Graph& graph, Node node, NodeId) {
    for (auto& region : node.regions) region = rewrite_regions(*region, pass);
    return prim::make(graph, std::move(node));
  }));
}

}  // namespace braze
