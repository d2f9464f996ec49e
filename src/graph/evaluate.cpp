#include "graph/evaluate.h"

#include "base/error.h"
#include "base/ranges.h"
#include "graph/compute.h"
#include "runtime/host_call.h"

namespace braze {
namespace {

using Arrays = std::vector<Array>;

/// The nodes whose values `node` is computed from. A Contract reads through views.
std::vector<NodeId> sources(const Graph& graph, const Node& node) {
  return map(node.inputs, [&](NodeId id) {
    return node.op == Op::Contract && graph[id].op == Op::View ? graph[id].inputs[0] : id;
  });
}

/// How often the value of each node is read.
std::vector<int> count_reads(const Graph& graph, const std::vector<bool>& live) {
  std::vector<int> reads(graph.size());
  for (NodeId id : graph.outputs) ++reads[id];
  for (NodeId id = graph.size() - 1; id >= 0; --id) {
    if (!live[id] || (graph[id].op == Op::View && reads[id] == 0)) continue;
    for (NodeId source : sources(graph, graph[id])) ++reads[source];
  }
  return reads;
}

bool is_true(const Array& condition) { return Scalar::at(condition, 0).bits != 0; }

class Evaluator {
 public:
  Evaluator(int symbols, ThreadPool& threads, const Observer& observe)
      : symbols_(symbols), threads_(threads), observe_(observe) {}

  Arrays run(const Graph& graph, std::span<const Array> inputs) {
    invariant(inputs.size() == graph.inputs().size(), "{} inputs for a graph that takes {}",
              inputs.size(), graph.inputs().size());
    for (NodeId id : graph.inputs()) bind(graph[id], graph[id].type, inputs[graph[id].number]);
    std::vector<bool> live = live_nodes(graph);
    std::vector<int> reads = count_reads(graph, live);
    std::vector<Arrays> values(graph.size());
    for (NodeId id = 0; id < graph.size(); ++id) {
      const Node& node = graph[id];
      if (!live[id] || (node.op == Op::View && reads[id] == 0)) continue;
      Arrays operands;
      for (NodeId source : sources(graph, node)) {
        operands.push_back(values[source][node.op == Op::Result ? node.number : 0]);
        if (--reads[source] == 0) values[source].clear();
      }
      values[id] = node.op == Op::Input ? Arrays{inputs[node.number]} : step(graph, node, operands);
      if (values[id].empty() || !node.results.empty()) continue;
      expect(node, node.type, values[id][0]);
      if (observe_) observe_(graph, id, values[id][0]);
    }
    return map(graph.outputs, [&](NodeId id) { return values[id][0]; });
  }

 private:
  Arrays step(const Graph& graph, const Node& node, const Arrays& operands) {
    switch (node.op) {
      case Op::Contract: return {contract(graph, node, operands)};
      case Op::Bind:
        symbols_[node.binds[0].atom()->id] = Scalar::at(operands[0], 0).to_integer();
        return {};
      case Op::Check: node.check->enforce(symbols_, node.origin.text()); return {};
      case Op::Call: return bound(node, call(node, operands));
      case Op::If:
        return bound(node, run(*node.regions[is_true(operands[0]) ? 0 : 1], part(operands, 1)));
      case Op::While: return bound(node, loop(node, operands));
      case Op::Result: return operands;
      default: return {compute(node, operands, symbols_)};
    }
  }

  Array contract(const Graph& graph, const Node& node, const Arrays& operands) {
    const Shape& shape = graph[node.inputs[0]].type.shape;
    auto factor = [&](int i) {
      const Node& input = graph[node.inputs[i]];
      return Factor{operands[i], input.op == Op::View ? input.index : axes_of(shape)};
    };
    return compute_contraction(node, evaluate(shape, symbols_), factor(0), factor(1), symbols_);
  }

  Arrays call(const Node& node, const Arrays& operands) {
    try {
      return find_host_function(node.name)(map(operands, &Array::clone), threads_);
    } catch (const Error& error) {
      if (!node.origin.name) throw;
      fail("{}: {}", node.origin.text(), error.what());
    }
  }

  Arrays loop(const Node& node, const Arrays& operands) {
    Arrays arguments = part(operands, 1);
    std::vector<Arrays> collected(node.results.size());
    for (bool again = is_true(operands[0]); again;) {
      Arrays outputs = run(*node.regions[0], arguments);
      again = is_true(outputs[0]);
      std::copy_n(outputs.begin() + 1, node.number, arguments.begin());
      for (size_t i = node.number; i < collected.size(); ++i)
        collected[i].push_back(outputs[i + 1]);
    }
    arguments.resize(node.number);
    for (size_t i = node.number; i < collected.size(); ++i) {
      arguments.push_back(stack(node, node.results[i], collected[i]));
    }
    return arguments;
  }

  Array stack(const Node& node, const Type& type, const Arrays& trips) {
    auto size_without_trips = [&](const Dim& size) {
      return contains(node.binds, size) ? 0 : evaluate(size, symbols_);
    };
    if (trips.empty()) return {type.dtype, map(type.shape, size_without_trips)};
    Array result(type.dtype, join(Extents{std::ssize(trips)}, trips[0].shape()));
    std::byte* next = result.data();
    for (const Array& trip : trips) {
      require(trip.shape() == trips[0].shape(),
              "{}: a collected value has the shape {} in one trip, but {} in another",
              node.origin.text(), trips[0].shape(), trip.shape());
      next = std::ranges::copy(trip.bytes(), next).out;
    }
    return type.dtype == DType::String ? result.clone() : result;
  }

  /// Gives the symbols that `node` binds in `type` their values in `value`.
  void bind(const Node& node, const Type& type, const Array& value) {
    for (size_t axis = 0; axis < std::min(type.shape.size(), value.shape().size()); ++axis) {
      const Dim& size = type.shape[axis];
      if (contains(node.binds, size)) symbols_[size.atom()->id] = value.shape()[axis];
    }
  }

  Arrays bound(const Node& node, Arrays results) {
    invariant(results.size() == node.results.size(), "{} {} gave {} results, not {}", node.op,
              node.name, results.size(), node.results.size());
    for (size_t i = 0; i < results.size(); ++i) bind(node, node.results[i], results[i]);
    return results;
  }

  void expect(const Node& node, const Type& type, const Array& value) const {
    invariant(value.dtype() == type.dtype && value.shape() == evaluate(type.shape, symbols_),
              "the {} from \"{}\" is {}{}, not {}", node.op, node.origin.text(), value.dtype(),
              value.shape(), type);
  }

  std::vector<int64_t> symbols_;
  ThreadPool& threads_;
  const Observer& observe_;
};

}  // namespace

Arrays evaluate(const Graph& graph, std::span<const Array> inputs, ThreadPool& threads,
                const Observer& observe) {
  return map(Evaluator(graph.symbol_count(), threads, observe).run(graph, inputs), &Array::clone);
}

}  // namespace braze
