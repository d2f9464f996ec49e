#include "graph/graph.h"

#include "base/error.h"
#include "base/hash.h"
#include "base/ranges.h"

namespace braze {
namespace {

constexpr int64_t kMostBytesCompared = 1024;

uint64_t hash(const Node& node) {
  uint64_t seed = mix(0, node.op, node.type.dtype, node.number, node.scalar.value_or(ScalarOp{}));
  for (NodeId input : node.inputs) seed = mix(seed, input);
  for (const auto* exprs : {&node.type.shape, &node.index, &node.binds}) {
    for (const sym::Expr& x : *exprs) seed = mix(seed, x.hash());
  }
  if (node.check) seed = mix(seed, node.check->left.hash(), node.check->right.hash());
  if (node.data.byte_size() > kMostBytesCompared) {
    return mix(seed, reinterpret_cast<uintptr_t>(node.data.data()));
  }
  for (std::byte byte : node.data.bytes()) seed = mix(seed, byte);
  return seed;
}

}  // namespace

bool ConstantData::operator==(const ConstantData& other) const {
  if (byte_size() != other.byte_size()) return false;
  return data() == other.data() ||
         (byte_size() <= kMostBytesCompared && std::ranges::equal(bytes(), other.bytes()));
}

const Dim& Tensor::dim(int axis) const { return shape()[normalize_axis(axis, rank())]; }

Tensors Tensor::inputs() const {
  return map(node().inputs, [&](NodeId id) { return Tensor(graph_, id); });
}

std::unique_ptr<Graph> Graph::sibling() const {
  auto graph = std::make_unique<Graph>();
  graph->symbol_count_ = symbol_count_;
  graph->origin = origin;
  graph->may_guess = may_guess;
  return graph;
}

Tensor Graph::add(Node node) {
  uint64_t key = hash(node);
  for (auto [same, end] = by_hash_.equal_range(key); same != end; ++same) {
    if (nodes_[same->second] == node) return {this, same->second};
  }
  node.origin = origin;
  by_hash_.emplace(key, size());
  nodes_.push_back(std::move(node));
  return {this, size() - 1};
}

Tensor Graph::add_input(Type type, sym::Exprs binds) {
  int number = static_cast<int>(inputs_.size());
  Tensor input =
      add({.op = Op::Input, .type = std::move(type), .number = number, .binds = std::move(binds)});
  inputs_.push_back(input.id());
  return input;
}

sym::Expr Graph::new_symbol(sym::Interval range) { return sym::symbol((*symbol_count_)++, range); }

std::vector<NodeId> ids_of(const Tensors& tensors) { return map(tensors, &Tensor::id); }

int normalize_axis(int64_t axis, int rank) {
  require(-rank <= axis && axis < rank, "axis {} is out of range for {} axes", axis, rank);
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

void for_each_expr(const Node& node, const std::function<void(const sym::Expr&)>& visit) {
  std::ranges::for_each(node.type.shape, visit);
  std::ranges::for_each(node.index, visit);
  for (const Type& result : node.results) std::ranges::for_each(result.shape, visit);
  if (node.check) {
    std::ranges::for_each(join(sym::Exprs{node.check->left, node.check->right}, node.check->values),
                          visit);
  }
  for (const auto& region : node.regions) {
    for (NodeId id = 0; id < region->size(); ++id) for_each_expr((*region)[id], visit);
  }
}

void for_each_symbol(const Node& node, const std::function<void(int)>& visit) {
  for_each_expr(node, [&](const sym::Expr& x) {
    for_each_atom(x, [&](const sym::AtomPtr& atom) {
      if (atom->kind == sym::Atom::Kind::Symbol) visit(atom->id);
    });
  });
}

std::vector<bool> live_nodes(const Graph& graph) {
  std::vector<bool> live(graph.size());
  std::vector<bool> needed(graph.symbol_count());
  for (NodeId id : join(graph.outputs, graph.inputs())) live[id] = true;
  for (NodeId id = graph.size() - 1; id >= 0; --id) {
    const Node& node = graph[id];
    auto is_needed = [&](const sym::Expr& symbol) { return needed[symbol.atom()->id]; };
    if (node.op == Op::Check || std::ranges::any_of(node.binds, is_needed)) live[id] = true;
    if (!live[id]) continue;
    for (NodeId input : node.inputs) live[input] = true;
    for_each_symbol(node, [&](int symbol) { needed[symbol] = true; });
  }
  return live;
}

}  // namespace braze
