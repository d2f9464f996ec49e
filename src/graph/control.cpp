// The primitives that bind symbols, check sizes, or leave the graph for a region or the host.
#include "base/error.h"
#include "base/ranges.h"
#include "graph/fold.h"
#include "graph/primitives.h"
#include "graph/scope.h"

namespace braze::prim {
namespace {

using Relation = SizeCheck::Relation;

/// The symbol of `range` that takes the value of `x`. Asking again gives the same one.
sym::Expr symbol_for(Tensor x, sym::Interval range) {
  Graph& graph = x.graph();
  for (NodeId id = x.id() + 1; id < graph.size(); ++id) {
    const Node& node = graph[id];
    if (node.op == Op::Bind && node.inputs[0] == x.id() && node.binds[0].range() == range) {
      return node.binds[0];
    }
  }
  sym::Expr symbol = graph.new_symbol(range);
  if (symbol.atom()) make(graph, {.op = Op::Bind, .inputs = {x.id()}, .binds = {symbol}});
  return symbol;
}

void check_range(Graph& graph, const sym::Expr& value, sym::Interval range) {
  std::string message = "the value {} is out of range [{}, {}]";
  sym::Exprs values{value, range.lo, range.hi};
  check(graph, {range.lo, Relation::LessEqual, value, message, values});
  check(graph, {value, Relation::LessEqual, range.hi, message, values});
}

Dim new_size(Graph& graph, Node& node) { return node.binds.emplace_back(graph.new_symbol()); }

}  // namespace

Tensors results_of(Graph& graph, Node node) {
  Tensor source = make(graph, std::move(node));
  return braze::map(interval(0, static_cast<int>(source->results.size())), [&](int i) {
    return make(
        graph,
        {.op = Op::Result, .type = source->results[i], .inputs = {source.id()}, .number = i});
  });
}

sym::Expr bind(Tensor x, sym::Interval range) {
  std::optional<sym::Exprs> known = known_elements(x);
  // The checks read a symbol without bounds, since one with `range` would prove them by itself.
  sym::Expr value = known ? known->at(0) : symbol_for(x, {});
  check_range(x.graph(), value, range);
  return known ? value : symbol_for(x, range);
}

void check(Graph& graph, SizeCheck condition) {
  if (is_proven(condition)) return;
  const auto& [left, relation, right, message, values, is_guess] = condition;
  if (proves_lt(right, left) || (relation == Relation::Equal && proves_lt(left, right))) {
    std::string text = condition.explain(braze::map(values, sym::to_string));
    if (is_guess) throw WrongGuess(text);
    throw Error(text);
  }
  make(graph, {.op = Op::Check, .check = std::move(condition)});
}

Tensors call(std::string name, const Tensors& inputs, std::vector<Type> results, sym::Exprs binds) {
  return results_of(inputs.at(0).graph(), {.op = Op::Call,
                                           .inputs = ids_of(inputs),
                                           .name = std::move(name),
                                           .results = std::move(results),
                                           .binds = std::move(binds)});
}

Tensors if_else(Tensor condition, const Tensors& arguments,
                std::shared_ptr<const Graph> then_branch,
                std::shared_ptr<const Graph> else_branch) {
  Graph& graph = condition.graph();
  if (auto taken = uniform_value(condition)) {
    return inline_region(graph, taken->bits ? *then_branch : *else_branch, arguments);
  }
  Node node{.op = Op::If,
            .inputs = ids_of(join(Tensors{condition}, arguments)),
            .regions = {then_branch, else_branch},
            .results = output_types(*then_branch)};
  std::vector<Type> others = output_types(*else_branch);
  require(node.results.size() == others.size(), "one branch gives {} results, and the other {}",
          node.results.size(), others.size());
  sym::Exprs local = bound_symbols(*then_branch);
  // Sizes that are equal within each branch stay equal.
  std::vector<std::pair<Dim, Dim>> disputed;
  for (size_t i = 0; i < others.size(); ++i) {
    Type& type = node.results[i];
    require(type.dtype == others[i].dtype && type.shape.size() == others[i].shape.size(),
            "result {} is {} in one branch, but {} in the other", i, type, others[i]);
    for (size_t axis = 0; axis < type.shape.size(); ++axis) {
      Dim& size = type.shape[axis];
      if (size == others[i].shape[axis] && !depends_on_any(size, local)) continue;
      int which = position_in(disputed, {size, others[i].shape[axis]});
      size = which < std::ssize(node.binds) ? node.binds[which] : new_size(graph, node);
    }
  }
  return results_of(graph, std::move(node));
}

Tensors while_loop(Tensor condition, const Tensors& carried, const Tensors& captured,
                   std::shared_ptr<const Graph> body) {
  Graph& graph = condition.graph();
  Node node{.op = Op::While,
            .inputs = ids_of(join(Tensors{condition}, carried, captured)),
            .number = static_cast<int>(carried.size()),
            .regions = {body}};
  sym::Exprs local = bound_symbols(*body);
  sym::Exprs changing;
  for (int i = 0; i < node.number; ++i) {
    for (Dim& size : node.results.emplace_back((*body)[body->inputs().at(i)].type).shape) {
      if (!depends_on_any(size, local)) continue;
      int which = position_in(changing, size);
      size = which < std::ssize(node.binds) ? node.binds[which] : new_size(graph, node);
    }
  }
  std::vector<Type> collected = part(output_types(*body), 1 + node.number);
  Dim trips = collected.empty() ? 0 : new_size(graph, node);
  for (Type& type : collected) {
    for (Dim& size : type.shape) {
      if (depends_on_any(size, local)) size = new_size(graph, node);
    }
    node.results.push_back({type.dtype, join(Shape{trips}, type.shape)});
  }
  return results_of(graph, std::move(node));
}

}  // namespace braze::prim
