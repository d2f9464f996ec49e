#include "passes/precompute.h"

#include "base/mapped_file.h"
#include "base/ranges.h"
#include "graph/primitives.h"
#include "passes/constants.h"
#include "passes/rewrite.h"

namespace braze {
namespace {

bool is_formula(Op op) { return op == Op::View || op == Op::Iota || op == Op::Sizes; }

int64_t size_of(const Type& type) { return product(type.shape).offset() * size_of(type.dtype); }

/// The constant nodes, less those that would be far larger than what they are made from.
std::vector<bool> worth_storing(const Graph& graph) {
  constexpr int64_t kSmallBytes = 1 << 20;
  constexpr int64_t kMostGrowth = 16;
  ConstantTensors constants;
  std::vector<bool> result(graph.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Node& node = graph[id];
    if (!constants.contains(graph, id)) continue;
    if (!std::ranges::all_of(node.inputs, [&](NodeId input) { return result[input]; })) continue;
    int64_t made_from = 0;
    for (NodeId input : node.inputs) {
      const Node& base = graph[input].op == Op::View ? graph[graph[input].inputs[0]] : graph[input];
      if (base.op != Op::Iota) made_from += size_of(base.type);
    }
    result[id] = node.op == Op::Constant || is_formula(node.op) ||
                 size_of(node.type) <= kSmallBytes + kMostGrowth * made_from;
  }
  return result;
}

/// The stored constants that a run reads.
std::vector<NodeId> read_at_run_time(const Graph& graph) {
  std::vector<bool> is_constant = worth_storing(graph);
  std::vector<bool> live = live_nodes(graph);
  std::vector<bool> is_read(graph.size());
  for (NodeId output : graph.outputs) is_read[output] = true;
  for (NodeId id = graph.size() - 1; id >= 0; --id) {
    bool runs = is_constant[id] ? is_read[id] && is_formula(graph[id].op) : live[id];
    if (!runs) continue;
    for (NodeId input : graph[id].inputs) is_read[input] = true;
  }
  return filter(interval(0, graph.size()), [&](NodeId id) {
    return is_read[id] && is_constant[id] && !is_formula(graph[id].op);
  });
}

/// The part of `source` that computes the constant nodes `wanted`.
std::unique_ptr<Graph> extract(const Graph& source, const std::vector<NodeId>& wanted) {
  ConstantTensors constants;
  std::unique_ptr<Graph> graph = source.sibling();
  std::vector<NodeId> moved(source.size());
  for (NodeId id = 0; id < source.size(); ++id) {
    if (!constants.contains(source, id)) continue;
    Node node = source[id];
    node.inputs = pick(moved, node.inputs);
    moved[id] = graph->add(std::move(node)).id();
  }
  graph->outputs = pick(moved, wanted);
  return graph;
}

/// Whether anything reads each node other than by looking up in it.
std::vector<bool> is_streamed(const Graph& graph) {
  std::vector<bool> result(graph.size());
  std::vector<bool> live = live_nodes(graph);
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (!live[id]) continue;
    for (NodeId input : part(graph[id].inputs, graph[id].op == Op::Gather ? 1 : 0))
      result[input] = true;
  }
  return result;
}

}  // namespace

std::unique_ptr<Graph> precompute(const Graph& source, const Preparer& prepare) {
  constexpr int64_t kSmallestTable = 32 << 20;
  std::vector<bool> streamed = is_streamed(source);
  std::vector<NodeId> tables;
  std::vector<NodeId> copies;
  std::vector<NodeId> computed;
  for (NodeId id : read_at_run_time(source)) {
    const Array& data = source[id].data;
    bool is_table =
        !streamed[id] && data.byte_size() >= kSmallestTable && is_mapped_file(data.owner());
    (source[id].op != Op::Constant ? computed : is_table ? tables : copies).push_back(id);
  }
  auto data_of = [&](NodeId id) -> Array { return source[id].data; };
  std::vector<Array> results =
      prepare(map(tables, data_of), map(copies, data_of), *extract(source, computed));
  std::unordered_map<NodeId, Array> values;
  for (NodeId id : join(tables, copies, computed)) values.emplace(id, results[values.size()]);

  // A constant that is now dead loses its data, or an equal one that lives would share it.
  return rewrite(source, [&](Graph& graph, Node node, NodeId old) {
    if (values.contains(old)) return prim::constant(graph, values[old]);
    if (node.op == Op::Constant) node.data = {};
    return graph.add(std::move(node));
  });
}

}  // namespace braze
