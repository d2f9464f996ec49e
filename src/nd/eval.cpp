// Lazy arrays are computed as one graph, whose inputs are the arrays that have elements already.
#include "nd/eval.h"

#include <list>

#include "graph/evaluate.h"
#include "nd/runner.h"
#include "nd/tape.h"
#include "passes/rewrite.h"

namespace braze::nd {
namespace {

/// Whether the evaluator would be done well before the compiler.
bool is_slight(const Graph& graph) {
  constexpr int64_t kElementsForNode = 512;
  int64_t elements = 0;
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Node& node = graph[id];
    if (node.op == Op::While) return false;
    if (node.op != Op::Input) elements += estimate(product(node.type.shape));
    if (node.op == Op::Reduce) elements += estimate(product(graph[node.inputs[0]].type.shape));
    if (node.op == Op::If && !(is_slight(*node.regions[0]) && is_slight(*node.regions[1])))
      return false;
    if (elements > kElementsForNode * (graph.size() + 16)) return false;
  }
  return true;
}

bool are_equal(const Graph& a, const Graph& b) {
  if (a.size() != b.size() || a.outputs != b.outputs) return false;
  return std::ranges::all_of(interval(0, a.size()), [&](NodeId id) {
    if (a[id].regions.empty()) return a[id] == b[id];
    Node like = a[id];
    like.regions = b[id].regions;
    return like == b[id] && std::ranges::equal(a[id].regions, like.regions,
                                               [](auto& x, auto& y) { return are_equal(*x, *y); });
  });
}

/// The runner of an equal graph, if that is among the most recently used.
std::shared_ptr<Runner> runner_for(std::unique_ptr<Graph> graph) {
  constexpr size_t kMostRunners = 64;
  constexpr size_t kRunnersWithMemory = 8;
  static auto& recent = *new std::list<std::shared_ptr<Runner>>;
  std::scoped_lock lock(step_mutex());
  auto found =
      std::ranges::find_if(recent, [&](auto& known) { return are_equal(known->graph(), *graph); });
  if (found != recent.end()) {
    recent.splice(recent.begin(), recent, found);
  } else {
    recent.push_front(std::make_shared<Runner>(std::move(graph)));
    if (recent.size() > kMostRunners) recent.pop_back();
  }
  if (recent.size() > kRunnersWithMemory) (*std::next(recent.begin(), kRunnersWithMemory))->trim();
  return recent.front();
}

/// Computes `arrays`, which may gain others, or lose those that are not worth storing.
std::vector<Array> compute(NdArrays& arrays, bool keeps_held, void (*poll)() = nullptr) {
  require(!innermost_trace(arrays),
          "a traced array has no elements: use where, cond or while_loop to decide on it");
  size_t wanted = arrays.size();
  auto [tape, leaves] = record_pending(arrays, keeps_held);
  std::vector<Array> inputs = map(leaves, &NdArray::data);
  auto graph = std::make_unique<Graph>();
  graph->may_guess = false;
  Tensors results = tape->replay(*graph, map(inputs, [&](const Array& x) {
    return graph->add_input({x.dtype(), to_shape(x.shape())});
  }));
  std::vector<int> stored = filter(interval(0, static_cast<int>(results.size())), [&](size_t i) {
    Tensor x = results[i];
    return i < wanted || x->op != Op::View || proves_le(x.size(), x.input(0).size());
  });
  arrays = pick(arrays, stored);
  graph->outputs = ids_of(pick(results, stored));
  graph = rewrite(*graph, [](Graph&, const Node&, NodeId) { return Tensor(); });
  return is_slight(*graph) ? evaluate(*graph, inputs, threads())
                           : runner_for(std::move(graph))->run(inputs, {.poll = poll});
}

bool is_pending(const NdArray& x) { return !x.state()->is_computed; }

}  // namespace

std::vector<Array> values_of(NdArrays arrays) {
  NdArrays pending = filter(arrays, is_pending);
  std::vector<Array> computed = pending.empty() ? std::vector<Array>() : compute(pending, false);
  size_t next = 0;
  return map(arrays, [&](const NdArray& x) {
    return next < pending.size() && x.state() == pending[next].state() ? computed[next++]
                                                                       : x.data();
  });
}

// What a program still holds is stored too. Otherwise a loop would start from the top on each trip.
void eval(const NdArrays& arrays, void (*poll)()) {
  if (std::ranges::none_of(arrays, is_pending)) return;
  NdArrays pending = filter(arrays, is_pending);
  std::vector<Array> values = compute(pending, true, poll);
  std::vector<std::shared_ptr<Step>> done;  // They die after the lock is released.
  std::scoped_lock lock(step_mutex());
  for (size_t i = 0; i < pending.size(); ++i) {
    NdArray::State& state = *pending[i].state();
    if (state.is_computed) continue;
    done.push_back(std::move(state.step));
    state.data = std::move(values[i]);
    state.is_computed = true;
  }
}

}  // namespace braze::nd
