#include "passes/simplify.h"

#include <map>

#include "base/ranges.h"
#include "graph/primitives.h"
#include "passes/algebra.h"
#include "passes/control.h"
#include "passes/rewrite.h"

namespace braze {
namespace {

using enum ScalarOp;
constexpr ScalarOp kApproximations[] = {Exp, Expm1, Tanh, Erf, Atan};
constexpr ScalarOp kContinuous[] = {Neg, Abs, Add, Sub, Mul, Fma, Min, Max, Select};

/// Whether the last bits of each node can show in an output, or decide something.
std::vector<bool> shows_rounding(const Graph& graph, const std::vector<bool>& live) {
  std::vector<bool> shows(graph.size());
  for (NodeId id : graph.outputs) shows[id] = true;
  for (NodeId id = graph.size() - 1; id >= 0; --id) {
    const Node& node = graph[id];
    if (!live[id] || contains(kApproximations, node.scalar)) continue;
    bool is_continuous = node.scalar ? contains(kContinuous, node.scalar) : node.op < Op::Bind;
    if (is_continuous && !shows[id]) continue;
    for (NodeId input : node.inputs) shows[input] = true;
  }
  return shows;
}

Tensor simplify_map(Tensor x, bool may_round) {
  if (x->op != Op::Map) return x;
  Tensor simpler = merge_casts(x);
  if (!simpler) simpler = apply_first(exact_rules(), x);
  if (!simpler && may_round) simpler = apply_first(rounding_rules(), x);
  return simpler ? simpler : x;
}

/// For each live If and While, which of its results are read, or bind a symbol that is.
std::map<NodeId, std::vector<bool>> needed_results(const Graph& graph,
                                                   const std::vector<bool>& live) {
  std::map<NodeId, std::vector<bool>> needed;
  std::vector<bool> used(graph.symbol_count());
  auto has_regions = [&](NodeId id) { return live[id] && !graph[id].regions.empty(); };
  for (NodeId id : filter(interval(0, graph.size()), has_regions)) {
    needed[id].resize(graph[id].results.size());
  }
  for (NodeId id = graph.size() - 1; id >= 0 && !needed.empty(); --id) {
    const Node& node = graph[id];
    if (!live[id]) continue;
    if (node.op == Op::Result && has_regions(node.inputs[0]))
      needed[node.inputs[0]][node.number] = true;
    for (size_t i = 0; has_regions(id) && i < node.results.size(); ++i) {
      for (const Dim& size : node.results[i].shape) {
        if (contains(node.binds, size) && used[size.atom()->id]) needed[id][i] = true;
      }
    }
    for_each_symbol(node, [&](int symbol) { used[symbol] = true; });
  }
  return needed;
}

std::unique_ptr<Graph> simplify_region(const Graph& source) {
  std::vector<bool> live = live_nodes(source);
  std::vector<bool> shows = shows_rounding(source, live);
  std::map<NodeId, std::vector<bool>> needed = needed_results(source, live);
  std::map<NodeId, Tensors> results;
  return rewrite(source, [&](Graph& graph, const Node& node, NodeId old) -> Tensor {
    if (node.op == Op::Map) return simplify_map(prim::make(graph, node), !shows[old]);
    if (node.op == Op::Result && results.contains(source[old].inputs[0])) {
      return results[source[old].inputs[0]][node.number];
    }
    if (node.regions.empty()) return {};
    results[old] =
        (node.op == Op::If ? simplify_branches : simplify_loop)(graph, node, needed[old]);
    return {&graph, node.inputs[0]};  // Any tensor will do, since only its results are read.
  });
}

}  // namespace

std::unique_ptr<Graph> simplify(const Graph& graph) {
  return rewrite_regions(graph, simplify_region);
}

}  // namespace braze
