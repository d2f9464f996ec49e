#include "passes/precompute.h"

#include "base/mapped_file.h"
#include "base/memory.h"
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

/// Copies in slices, so that a mapped file and its copy are never resident together.
Array move_out(const Array& from, const Allocator& allocate) {
  constexpr int64_t kSlice = 8 << 20;
  if (from.dtype() == DType::String) return from.clone();
  Array to = allocate(from.dtype(), from.shape());
  for (int64_t done = 0; done < from.byte_size(); done += kSlice) {
    auto slice = from.bytes().subspan(done, std::min(kSlice, from.byte_size() - done));
    std::ranges::copy(slice, to.data() + done);
    release_pages(from.owner(), slice);
  }
  return to;
}

/// The large constants that are only looked up in, each moved to a file of its own. A run touches
/// little of an embedding table, so most of it need never be in memory.
std::unordered_map<NodeId, Array> move_tables_out(const Graph& graph,
                                                  const std::vector<NodeId>& constants) {
  constexpr int64_t kSmallestTable = 32 << 20;
  std::vector<bool> is_streamed(graph.size());
  std::vector<bool> live = live_nodes(graph);
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (!live[id]) continue;
    for (NodeId input : part(graph[id].inputs, graph[id].op == Op::Gather ? 1 : 0))
      is_streamed[input] = true;
  }
  std::unordered_map<NodeId, Array> tables;
  for (NodeId id : constants) {
    const Array& data = graph[id].data;
    if (is_streamed[id] || data.byte_size() < kSmallestTable || !is_mapped_file(data.owner()))
      continue;
    std::optional<MappedFile> file = map_copy(data.bytes());
    release_pages(data.owner(), data.bytes());
    if (file) tables[id] = Array(data.dtype(), data.shape(), file->bytes.data(), file->owner);
  }
  return tables;
}

}  // namespace

std::unique_ptr<Graph> precompute(const Graph& source, const GraphRunner& run) {
  std::vector<NodeId> wanted = read_at_run_time(source);
  std::unordered_map<NodeId, Array> values = move_tables_out(source, wanted);
  std::erase_if(wanted, [&](NodeId id) { return values.contains(id); });
  int64_t bytes = 0;
  for (NodeId id : wanted) bytes += round_up(size_of(source[id].type), kCacheLine);
  std::shared_ptr<std::byte> pages = allocate_pages(bytes);
  std::byte* next = pages.get();
  Allocator allocate = [&](DType dtype, Extents shape) {
    Array array(dtype, std::move(shape), next, pages);
    next += round_up(array.byte_size(), kCacheLine);
    return array;
  };

  std::vector<NodeId> computed;
  for (NodeId id : wanted) {
    if (source[id].op == Op::Constant) {
      values[id] = move_out(source[id].data, allocate);
    } else {
      computed.push_back(id);
    }
  }
  if (!computed.empty()) {
    std::vector<Array> results = run(*extract(source, computed), allocate);
    for (size_t i = 0; i < computed.size(); ++i) values[computed[i]] = results[i];
  }

  // A constant that is now dead loses its data, or an equal one that lives would share it.
  return rewrite(source, [&](Graph& graph, Node node, NodeId old) {
    if (values.contains(old)) return prim::constant(graph, values[old]);
    if (node.op == Op::Constant) node.data = {};
    return graph.add(std::move(node));
  });
}

}  // namespace braze
