// A gradient is kept in the dtype that its tensor is computed in, so that of a half is f32.
#include "nd/gradient.h"

#include <map>
#include <numbers>

#include "base/error.h"
#include "base/ranges.h"
#include "graph/scope.h"
#include "nd/adjoint.h"
#include "ops/indexing.h"
#include "ops/ops.h"

namespace braze::nd {
namespace {

using namespace ops;  // NOLINT(google-build-using-namespace): for its operators.
using enum ScalarOp;

Tensor zeros_like(Tensor x) { return zeros(x.graph(), widen(x).type()); }

/// An infinite slope adds nothing where the gradient is 0, as on the unused side of a `where`.
Tensor chain(Tensor g, Tensor slope) {
  Tensor term = g * slope;
  return where(is_nan(term) & equal(g, 0), 0, term);
}

/// The gradient of operand `i` of `y = op(x...)`, where that of `y` is `g`. Null is 0.
Tensor through_map(ScalarOp op, int i, const Tensors& x, Tensor y, Tensor g) {
  switch (op) {
    case Neg: return -g;
    case Abs: return where(x[0] > 0, g, where(x[0] < 0, -g, 0));
    case Sqrt: return chain(g, 0.5 / y);
    case Exp: return chain(g, y);
    case Expm1: return chain(g, exp(x[0]));
    case Log: return chain(g, 1 / x[0]);
    case Log1p: return chain(g, 1 / (1 + x[0]));
    case Tanh: return g * (1 - y) * (1 + y);
    case Erf: return g * (2 * std::numbers::inv_sqrtpi) * exp(-square(x[0]));
    case Sin: return g * cos(x[0]);
    case Cos: return -g * sin(x[0]);
    case Atan: return chain(g, 1 / (1 + square(x[0])));
    case Add: return g;
    case Sub: return i == 0 ? g : -g;
    case Mul: return g * x[1 - i];
    case Div: return chain(i == 0 ? g : chain(g, -y), 1 / x[1]);
    case Rem: return i == 0 ? g : g * round((y - x[0]) / x[1]);
    case Pow:
      return chain(g, i == 0 ? where(equal(x[1], 0), 0, x[1] * pow(x[0], x[1] - 1))
                             : where(equal(x[0], 0), 0, y * log(x[0])));
    case Min:
    case Max: return where(equal(x[0], x[1]), 0.5 * g, where(equal(x[i], y), g, 0));
    case Select: return i == 1 ? where(x[0], g, 0) : where(x[0], 0, g);
    case Fma: return i == 2 ? g : g * x[1 - i];
    case Cast: return cast(g, widen(x[0]).dtype());
    default: return {};
  }
}

Tensor through_reduce(const Node& node, Tensor x, Tensor y, Tensor g) {
  Axes folded = axes_from(x, y.rank());
  auto spread = [&](Tensor t) { return prim::view(t, x.shape(), axes_of(y.shape())); };
  if (node.scalar == Add) return spread(g);
  if (node.scalar != Mul) {
    Tensor hits = cast(equal(x, spread(y)), g.dtype());
    return hits * spread(g / sum(hits, folded));
  }
  Tensor row = merge_axes(x, y.rank(), x.rank());
  Tensor others = accumulate(Mul, row, -1, {true, false}) * accumulate(Mul, row, -1, {true, true});
  return spread(g) * prim::reshape(others, x.shape());
}

Tensor through_scan(const Node& node, Tensor x, Tensor y, Tensor g) {
  int axis = node.number;
  auto from_here_on = [&](Tensor t) { return accumulate(Add, t, axis, {.reverse = true}); };
  if (node.scalar == Add) return from_here_on(g);
  if (node.scalar != Mul) {
    Tensor sources =
        accumulate(Max, where(equal(x, y), positions(x.graph(), x.shape(), axis), 0), axis);
    return scatter_elements(zeros_like(x), sources, g, axis, Combine::Add);
  }
  // The first zero cannot be divided out of the products, and what follows it has no effect.
  Tensor is_zero = equal(x, 0);
  Tensor is_first = is_zero & ~accumulate(Or, is_zero, axis, {.exclusive = true});
  Tensor without = accumulate(Mul, where(is_first, 1, x), axis);
  return where(is_first, from_here_on(g * without), from_here_on(g * y) / where(is_zero, 1, x));
}

Tensor through_scatter(const Node& node, int i, const Tensors& x, Tensor g) {
  Tensors at = part(x, 2);
  if (node.scalar == Add) return i == 0 ? g : prim::gather(g, at);
  require(!node.scalar, "a scatter with {} has no gradient", node.scalar.value_or(Add));
  if (i == 0) return prim::scatter(g, zeros_like(x[1]), at, {});
  const Shape& shape = x[1].shape();
  Tensor turns = prim::iota(g.graph(), shape, flatten(axes_of(shape), shape));
  Tensor last = prim::scatter(zeros(g.graph(), {DType::I64, g.shape()}), turns, at, {});
  return where(equal(prim::gather(last, at), turns), prim::gather(g, at), 0);
}

class Pullback {
 public:
  Pullback(Graph& graph, const Graph& region, const Tensors& arguments,
           const std::vector<int>& wanted)
      : graph_(graph),
        region_(region),
        values_(inline_nodes(graph, region, arguments)),
        gradients_(region.size()),
        is_active_(region.size()) {
    for (NodeId id = 0; id < region.size(); ++id) {
      const Node& node = region[id];
      bool follows =
          std::ranges::any_of(node.inputs, [&](NodeId input) { return is_active_[input]; });
      is_active_[id] = node.op == Op::Input
                           ? contains(wanted, node.number)
                           : follows && (is_run_by_host(node.op) || is_float(node.type.dtype));
    }
  }

  std::pair<Tensors, Tensors> run(const std::vector<int>& wanted, const Tensors& seeds) {
    for (size_t i = 0; i < seeds.size(); ++i) {
      if (seeds[i]) add(region_.outputs[i], widen(seeds[i]));
    }
    for (NodeId id = region_.size() - 1; id >= 0; --id) {
      if (results_.contains(id)) pass_through_host(id);
      if (gradients_[id]) pass_through(id);
    }
    auto gradient = [&](NodeId id) {
      return cast(gradients_[id] ? gradients_[id] : zeros_like(values_[id]),
                  region_[id].type.dtype);
    };
    return {pick(values_, region_.outputs), map(pick(region_.inputs(), wanted), gradient)};
  }

 private:
  /// That of a view goes straight on to its base, where it is no larger than that.
  void add(NodeId id, Tensor g) {
    const Node& node = region_[id];
    if (!g || !is_active_[id]) return;
    if (node.op == Op::View)
      return add(node.inputs[0],
                 adjoint_of_view(node.index, region_[node.inputs[0]].type.shape, g));
    gradients_[id] = gradients_[id] ? gradients_[id] + g : g;
  }

  void pass_through(NodeId id) {
    const Node& node = region_[id];
    if (node.op == Op::Result) {
      results_[node.inputs[0]].resize(region_[node.inputs[0]].results.size());
      results_[node.inputs[0]][node.number] = gradients_[id];
      return;
    }
    Tensors x = pick(values_, node.inputs);
    for (int i = 0; i < std::ssize(x); ++i) {
      if (is_active_[node.inputs[i]])
        add(node.inputs[i], through(node, i, x, values_[id], gradients_[id]));
    }
  }

  static Tensor through(const Node& node, int i, const Tensors& x, Tensor y, Tensor g) {
    switch (node.op) {
      case Op::Map: return through_map(*node.scalar, i, x, y, g);
      case Op::Copy: return g;
      case Op::Assemble: {
        Index at = axes_of(x[i].shape());
        for (int axis = 0; axis < y.rank(); ++axis) at[axis] += node.index[i * y.rank() + axis];
        return prim::view(g, x[i].shape(), at);
      }
      case Op::Reduce: return through_reduce(node, x[0], y, g);
      case Op::Contract: return prim::view(g, x[0].shape(), axes_of(y.shape())) * x[1 - i];
      case Op::Scan: return through_scan(node, x[0], y, g);
      case Op::Gather: return prim::scatter(zeros_like(x[0]), g, part(x, 1), Add);
      case Op::Scatter: return through_scatter(node, i, x, g);
      default: bug("{} has no gradient rule", node.op);
    }
  }

  /// The branch that ran is run again, and then backward.
  void pass_through_host(NodeId id) {
    const Node& node = region_[id];
    require(node.op != Op::While,
            "a while loop has no gradient, nor has a vmap that runs slice by slice");
    require(node.op == Op::If, "the operator {} has no gradient", node.name);
    std::vector<NodeId> inputs = part(node.inputs, 1);
    int count = static_cast<int>(inputs.size());
    std::vector<int> wanted =
        filter(interval(0, count), [&](int i) { return is_active_[inputs[i]]; });
    auto is_there = [](Tensor x) { return static_cast<bool>(x); };
    auto backward = [&](const Graph& branch) {
      std::shared_ptr<Graph> inner = graph_.sibling();
      auto declare = [&](Tensor x) { return x ? inner->add_input(x.type()) : x; };
      Tensors arguments = map(pick(values_, inputs), declare);
      inner->outputs =
          ids_of(pull_back(*inner, branch, arguments, wanted, map(results_[id], declare)).second);
      return inner;
    };
    Tensors gradients = prim::if_else(values_[node.inputs[0]],
                                      join(pick(values_, inputs), filter(results_[id], is_there)),
                                      backward(*node.regions[0]), backward(*node.regions[1]));
    for (size_t i = 0; i < wanted.size(); ++i) add(inputs[wanted[i]], widen(gradients[i]));
  }

  Graph& graph_;
  const Graph& region_;
  Tensors values_, gradients_;
  std::vector<bool> is_active_;        ///< Whether each node moves with a wanted input.
  std::map<NodeId, Tensors> results_;  ///< The gradients of each host node's results.
};

}  // namespace

std::pair<Tensors, Tensors> pull_back(Graph& graph, const Graph& region, const Tensors& arguments,
                                      const std::vector<int>& wanted, const Tensors& seeds) {
  return Pullback(graph, region, arguments, wanted).run(wanted, seeds);
}

}  // namespace braze::nd
