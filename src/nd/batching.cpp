#include "nd/batching.h"

#include <map>

#include "base/ranges.h"
#include "graph/scope.h"
#include "ops/ops.h"
#include "ops/recurrence.h"
#include "passes/rewrite.h"

namespace braze::nd {
namespace {

/// Whether `node` does to a batch along a new first axis what it does to each slice.
bool has_rule(const Node& node) { return !is_run_by_host(node.op) || node.name == "smallest"; }

class Batcher {
 public:
  Batcher(Graph& graph, Dim size) : graph_(graph), size_(std::move(size)) {}

  /// `x` once for each slice, unless it is a batch already.
  Tensor batch_of(Tensor x, bool is_batch) const {
    if (is_batch) return x;
    Shape shape = with_batch(x.shape());
    return prim::view(x, shape, part(axes_of(shape), 1));
  }

  /// `node` of `inputs`, of which some are batches.
  Tensor make(Node node, Tensors inputs, const std::vector<bool>& are_batches) const {
    bool is_shared_table = node.op == Op::Gather && !are_batches[0];
    size_t count = node.op == Op::Call || node.op == Op::Result ? 1 : inputs.size();
    for (size_t i = is_shared_table ? 1 : 0; i < count; ++i)
      inputs[i] = batch_of(inputs[i], are_batches[i]);
    if (node.op != Op::Call) node.type.shape = with_batch(node.type.shape);
    for (Type& result : node.results) result.shape = with_batch(result.shape);
    Index axes = axes_of(node.type.shape);
    if (node.op == Op::View)
      node.index = join(Index{axes[0]}, substitute(node.index, part(axes, 1)));
    if (node.op == Op::Scan) ++node.number;
    if (node.op == Op::Assemble) {
      for (size_t i = 0; i < inputs.size(); ++i)
        node.index.insert(node.index.begin() + static_cast<int64_t>(i * axes.size()), 0);
    }
    if (node.op == Op::Scatter || (node.op == Op::Gather && !is_shared_table)) {
      inputs.insert(inputs.begin() + (node.op == Op::Gather ? 1 : 2),
                    ops::positions(graph_, inputs.back().shape(), 0));
    }
    node.inputs = ids_of(inputs);
    return prim::make(graph_, std::move(node));
  }

 private:
  Shape with_batch(const Shape& shape) const { return join(Shape{size_}, shape); }

  Graph& graph_;
  Dim size_;
};

/// Whether running `branch` when it is not chosen can do no harm.
bool cannot_fail(const std::shared_ptr<const Graph>& branch) {
  return std::ranges::all_of(interval(0, branch->size()),
                             [&](NodeId id) { return (*branch)[id].op < Op::Gather; });
}

/// `region`, in which an If of such branches runs them both and selects.
std::unique_ptr<Graph> with_selects(const Graph& region) {
  std::map<NodeId, Tensors> results;
  return rewrite(region, [&](Graph& graph, const Node& node, NodeId old) -> Tensor {
    if (node.op == Op::Result && results.contains(region[old].inputs[0]))
      return results[region[old].inputs[0]][node.number];
    if (node.op != Op::If || !node.binds.empty() || !std::ranges::all_of(node.regions, cannot_fail))
      return {};
    Tensors inputs = map(node.inputs, [&](NodeId id) { return Tensor(&graph, id); });
    Tensors chosen = inline_region(graph, *node.regions[0], part(inputs, 1));
    Tensors others = inline_region(graph, *node.regions[1], part(inputs, 1));
    for (size_t i = 0; i < chosen.size(); ++i)
      results[old].push_back(ops::where(inputs[0], chosen[i], others[i]));
    return inputs[0];  // Any tensor will do, since only its results are read.
  });
}

Tensors slice_by_slice(const Graph& region, const Tensors& mapped, const Tensors& fixed) {
  return ops::recur({}, mapped, fixed, [&](const ops::Moment& now) {
    return inline_region(now.slices[0].graph(), region, join(now.slices, now.fixed));
  });
}

}  // namespace

Tensors map_region(const Graph& source, const Tensors& mapped, const Tensors& fixed) {
  std::unique_ptr<Graph> selecting = rewrite_regions(source, with_selects);
  const Graph& region = *selecting;
  std::vector<bool> live = live_nodes(region);
  std::vector<NodeId> nodes =
      filter(interval(0, region.size()), [&](NodeId id) { return live[id]; });
  std::vector<bool> is_batch(region.size());
  auto batches_among = [&](const std::vector<NodeId>& ids) {
    return map(ids, [&](NodeId id) -> bool { return is_batch[id]; });
  };
  for (NodeId id : nodes) {
    const Node& node = region[id];
    is_batch[id] = node.op == Op::Input ? node.number < std::ssize(mapped)
                                        : contains(batches_among(node.inputs), true);
    if (is_batch[id] && !has_rule(node)) return slice_by_slice(region, mapped, fixed);
  }

  Graph& graph = mapped[0].graph();
  Batcher batcher(graph, mapped[0].dim(0));
  Tensors arguments = join(mapped, fixed);
  Tensors values(region.size());
  for (NodeId id : nodes) {
    Node node = region[id];
    Tensors inputs = pick(values, node.inputs);
    if (node.op == Op::Input) {
      values[id] = arguments[node.number];
    } else if (is_batch[id]) {
      values[id] = batcher.make(node, inputs, batches_among(node.inputs));
    } else {
      node.inputs = ids_of(inputs);
      values[id] = prim::make(graph, std::move(node));
    }
  }
  return map(region.outputs, [&](NodeId id) { return batcher.batch_of(values[id], is_batch[id]); });
}

}  // namespace braze::nd
