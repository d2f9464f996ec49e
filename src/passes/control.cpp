#include "passes/control.h"

#include "base/ranges.h"
#include "graph/fold.h"
#include "graph/primitives.h"
#include "graph/scope.h"
#include "passes/rewrite.h"

namespace braze {
namespace {

/// Adds `node`, whose regions give only the results `kept`, and puts those in their old places.
void add_results(Graph& graph, Node node, const std::vector<int>& kept, Tensors& results) {
  node.results = pick(node.results, kept);
  node.binds = filter(node.binds, [&](const sym::Expr& symbol) {
    return std::ranges::any_of(node.results,
                               [&](const Type& t) { return contains(t.shape, symbol); });
  });
  Tensors added = prim::results_of(graph, std::move(node));
  for (size_t i = 0; i < kept.size(); ++i) results[kept[i]] = added[i];
}

bool repeats_elements(Tensor x) {
  return x->op == Op::Iota || (x->op == Op::View && !proves_le(x.size(), x.input(0).size()));
}

bool is_constant(Tensor x) { return (x->op == Op::View ? x.input(0) : x)->op == Op::Constant; }

/// Whether a node of a loop's body had better be computed once from `inputs`, outside the loop.
bool is_worth_hoisting(const Node& node, const Tensors& inputs) {
  if (node.op <= Op::Sizes || node.op == Op::View) return true;
  if (node.op >= Op::Gather || std::ranges::all_of(inputs, is_constant)) return false;
  return node.op != Op::Map || !std::ranges::all_of(inputs, repeats_elements);
}

/// Splits the body of a loop into the part that stays and the part that moves out.
class Hoister {
 public:
  Hoister(Graph& graph, const Node& loop)
      : graph_(graph),
        loop_(loop),
        old_(*loop.regions[0]),
        local_(bound_symbols(old_)),
        body_(old_.sibling()),
        outside_(old_.size()),
        inside_(old_.size()) {}

  Tensors run(const std::vector<bool>& needed) {
    Tensors results(loop_.results.size());
    std::vector<int> kept;
    for (NodeId id : old_.inputs()) {
      const Node& input = old_[id];
      int i = input.number;
      Tensor argument(&graph_, loop_.inputs[1 + i]);
      bool is_carried = i < loop_.number;
      if (input.type == argument.type() && (!is_carried || old_.outputs[1 + i] == id)) {
        outside_[id] = argument;
        if (is_carried) results[i] = argument;
        continue;
      }
      inside_[id] = body_->add_input(input.type, input.binds);
      arguments_.push_back(argument);
      if (is_carried) kept.push_back(i);
    }
    Node node = loop_;
    node.number = static_cast<int>(kept.size());
    for (int i = loop_.number; i < std::ssize(needed); ++i) {
      if (needed[i]) kept.push_back(i);
    }
    move_nodes();
    body_->outputs.push_back(inside(old_.outputs[0]).id());
    for (int i : kept) body_->outputs.push_back(inside(old_.outputs[1 + i]).id());
    node.inputs = join(std::vector{loop_.inputs[0]}, ids_of(arguments_));
    node.regions = {body_};
    graph_.origin = loop_.origin;
    add_results(graph_, std::move(node), kept, results);
    return results;
  }

 private:
  void move_nodes() {
    std::vector<bool> live = live_nodes(old_);
    // A view may rely on a check before it to stay inside its input.
    bool is_guarded = false;
    for (NodeId id = 0; id < old_.size(); ++id) {
      Node node = old_[id];
      if (!live[id] || node.op == Op::Input) continue;
      graph_.origin = body_->origin = node.origin;
      bool varies = false;
      for_each_expr(node,
                    [&](const sym::Expr& x) { varies = varies || depends_on_any(x, local_); });
      is_guarded = is_guarded || (node.op == Op::Check && !varies);
      Tensors inputs = pick(outside_, node.inputs);
      if (!varies && !is_guarded && !contains(inputs, Tensor()) &&
          is_worth_hoisting(node, inputs)) {
        node.inputs = ids_of(inputs);
        outside_[id] = prim::make(graph_, std::move(node));
      } else {
        for (NodeId& input : node.inputs) input = inside(input).id();
        inside_[id] = prim::make(*body_, std::move(node));
      }
    }
  }

  Tensor inside(NodeId id) {
    if (!inside_[id]) inside_[id] = bring_in(outside_[id]);
    return inside_[id];
  }

  Tensor bring_in(Tensor x) {
    if (x->op == Op::View) return prim::view(bring_in(x.input(0)), x.shape(), x->index);
    if (x->op != Op::Input && x->inputs.empty()) return prim::make(*body_, x.node());
    auto [entry, is_new] = captured_.try_emplace(x.id());
    if (is_new) {
      entry->second = body_->add_input(x.type());
      arguments_.push_back(x);
    }
    return entry->second;
  }

  Graph& graph_;
  const Node& loop_;
  const Graph& old_;
  sym::Exprs local_;
  std::shared_ptr<Graph> body_;
  Tensors outside_, inside_;  ///< Where each node of the old body is now.
  Tensors arguments_;
  std::unordered_map<NodeId, Tensor> captured_;
};

}  // namespace

Tensors simplify_branches(Graph& graph, const Node& node, const std::vector<bool>& needed) {
  Tensors inputs = map(node.inputs, [&](NodeId id) { return Tensor(&graph, id); });
  if (auto taken = uniform_value(inputs[0])) {
    Tensors results = inline_region(graph, *node.regions[taken->bits ? 0 : 1], part(inputs, 1));
    for (size_t i = 0; i < results.size(); ++i) {
      results[i] = adopt_shape(results[i], node.results[i].shape, node.binds);
    }
    return results;
  }
  std::vector<int> kept =
      filter(interval(0, static_cast<int>(needed.size())), [&](int i) { return needed[i]; });
  Node pruned = node;
  for (auto& region : pruned.regions) {
    std::unique_ptr<Graph> branch = rewrite(*region, [](auto&&...) { return Tensor(); });
    branch->outputs = pick(branch->outputs, kept);
    region = std::move(branch);
  }
  Tensors results(needed.size());
  add_results(graph, std::move(pruned), kept, results);
  return results;
}

Tensors simplify_loop(Graph& graph, const Node& node, const std::vector<bool>& needed) {
  return Hoister(graph, node).run(needed);
}

}  // namespace braze
