#include "schedule/arrange.h"

#include <unordered_set>

#include "base/ranges.h"
#include "graph/primitives.h"
#include "passes/rewrite.h"
#include "schedule/loops.h"
#include "schedule/positions.h"
#include "schedule/product.h"
#include "schedule/views.h"

namespace braze::schedule {
namespace {

Tensors tensors(Graph& graph, const std::vector<NodeId>& ids) {
  return map(ids, [&](NodeId id) { return Tensor(&graph, id); });
}

class Arranger {
 public:
  explicit Arranger(const Target* target) : target_(target) {}

  Tensor operator()(Graph& graph, const Node& node, NodeId /*old*/) {
    Tensors inputs = tensors(graph, node.inputs);
    switch (node.op) {
      case Op::Map: return arrange_map(node, inputs);
      case Op::Assemble: return arrange_assemble(graph, node);
      case Op::Contract:
        if (Tensor product = target_ ? make_product(graph, node, constants_, *target_) : Tensor()) {
          return product;
        }
        [[fallthrough]];
      case Op::Reduce: return arrange_fold(node, inputs);
      case Op::Scan: return arrange_scan(node, inputs[0]);
      case Op::Gather: return arrange_gather(node, inputs);
      case Op::Scatter: return guard_positions(graph, node);
      default: return {};
    }
  }

 private:
  /// Whether `x` is a contraction, or elementwise on one and so a candidate for its epilogue.
  bool follows_product(Tensor x) const {
    return x->op == Op::Contract || x->op == Op::Transform || epilogues_.contains(x.id());
  }

  /// The operand whose layout matters most: the one with most to read, and then the freshest.
  Tensor main_of(const Tensors& operands) {
    return std::ranges::max(operands, {}, [&](Tensor x) {
      Tensor base = base_of(x);
      int64_t size = x->op == Op::Iota ? 0 : std::min(estimate(x.size()), estimate(base.size()));
      return std::tuple(size, follows_product(base), !constants_.contains(base), base.id());
    });
  }

  static Axes varying_axes(const Tensors& operands, int rank) {
    return filter(interval(0, rank), [&](int axis) {
      return std::ranges::any_of(operands, [&](Tensor x) { return varies_along(x, axis); });
    });
  }

  static Tensor rebuild(Node node, const Tensors& inputs, Shape shape) {
    node.inputs = ids_of(inputs);
    node.type.shape = std::move(shape);
    return prim::make(inputs[0].graph(), std::move(node));
  }

  /// Weights are laid out to be read in step with the main operand.
  static Tensor stored_like(Tensor weights, Tensor main) {
    Axes own = in_memory_order(main, varying_axes({weights}, weights.rank()));
    return restore_axes(prim::copy(keep_axes(weights, own)), own, weights.shape());
  }

  /// A last axis as short as a point's coordinates would leave most lanes empty. It changes places
  /// with the one before it, if the operands are all broadcast, and so cheap to copy.
  static void spare_the_lanes(Axes& axes, Tensors& operands, Tensor main) {
    constexpr int64_t kShort = 4;
    constexpr int64_t kLong = 16;
    if (axes.size() < 3 || !proves_le(main.dim(axes.back()), kShort)) return;
    Dim size = product(pick(main.shape(), axes));
    if (estimate(main.dim(axes.end()[-2])) < kLong ||
        kLong * estimate(base_of(main).size()) > estimate(size))
      return;
    std::swap(axes.back(), axes.end()[-2]);
    for (Tensor& x : operands) {
      Axes own = filter(axes, [&](int axis) { return varies_along(x, axis); });
      if (own.size() > 1 && own.back() == axes.back())
        x = restore_axes(prim::copy(keep_axes(x, own)), own, x.shape());
    }
  }

  Tensor arrange_map(const Node& node, Tensors operands) {
    Tensor main = main_of(operands);
    if (Tensor split = arrange_interleaved(node, operands, main)) return split;
    Axes axes = in_memory_order(main, varying_axes(operands, main.rank()));
    spare_the_lanes(axes, operands, main);
    Shape shape = pick(main.shape(), axes);
    // An epilogue takes its product's very shape, so that no view stands between them.
    bool is_epilogue = follows_product(base_of(main)) && is_reshape(keep_axes(main, axes));
    Shape stored = is_epilogue ? base_of(main).shape() : shape;
    for (Tensor& x : operands) {
      x = prim::reshape(keep_axes(x, axes), stored);
      bool is_scattered = x.rank() > 0 && !slope(offset_in_base(x), axes_of(stored).back());
      if (is_epilogue && is_scattered && constants_.contains(base_of(x)))
        x = stored_like(x, base_of(main));
    }
    Tensor result = rebuild(node, operands, stored);
    auto is_reduced = [](Tensor x) { return base_of(x)->op == Op::Reduce; };
    if (is_epilogue && std::ranges::none_of(operands, is_reduced)) epilogues_.insert(result.id());
    return restore_axes(prim::reshape(result, shape), axes, node.type.shape);
  }

  /// Where `main` interleaves the axes of a product, as a transposed convolution does, the map is
  /// done before that, so that it can be an epilogue.
  Tensor arrange_interleaved(Node node, Tensors operands, Tensor main) {
    Tensor base = base_of(main);
    if (!follows_product(base) || main.size() != base.size() || is_reshape(main)) return {};
    Loops loops = refine(axes_of(main.shape()), map(operands, offset_in_base));
    auto split = [&](Tensor x) { return prim::view(x, loops.extents, loops.index); };
    auto reorders_base = [](Tensor x) {
      return is_reshape(keep_axes(x, in_memory_order(x, interval(0, x.rank()))));
    };
    if (reorders_base(main) || !reorders_base(split(main))) return {};
    node.type.shape = loops.extents;
    return prim::reshape(arrange_map(node, map(operands, split)), main.shape());
  }

  Tensor arrange_fold(const Node& node, Tensors operands) {
    Tensor main = main_of(operands);
    int rank = main.rank() - node.number;
    Axes kept = in_memory_order(main, varying_axes(operands, rank));
    Axes order = join(kept, in_memory_order(main, interval(rank, main.rank())));
    for (Tensor& x : operands) {
      if (x != main && base_of(x).size() != 1 && constants_.contains(base_of(x))) {
        x = stored_like(x, main);
      }
      x = keep_axes(x, order);
    }
    Tensor result = node.op == Op::Reduce ? reduce_by_lines(node, operands[0]) : Tensor();
    if (!result) result = rebuild(node, operands, pick(main.shape(), kept));
    return restore_axes(result, kept, node.type.shape);
  }

  /// A fold down the columns of a large image takes each line first, which threads can share out.
  static Tensor reduce_by_lines(const Node& node, Tensor x) {
    constexpr int64_t kFewestTerms = 128;
    int rank = x.rank() - node.number;
    Axes all = interval(0, x.rank());
    if (node.number < 2 || rank == 0 || estimate(product(part(x.shape(), rank))) < kFewestTerms ||
        in_memory_order(x, all).back() != rank - 1) {
      return {};
    }
    Axes order = all;
    std::swap(order[rank - 1], order[rank]);
    Tensor lines = prim::copy(prim::reduce(*node.scalar, keep_axes(x, order), node.number - 1));
    return prim::reduce(*node.scalar, keep_axes(lines, part(order, 0, rank + 1)), 1);
  }

  /// An axis that is only passed through goes last if it is last in the source, or should be, so
  /// that whole vectors are read.
  static Tensor arrange_gather(Node node, Tensors inputs) {
    constexpr int64_t kFewestChannels = 16;
    Tensor& x = inputs[0];
    Tensors positions = part(inputs, 1);
    Shape shape = node.type.shape;
    auto passed_from = [&](int source) {
      Axes along = varying_axes({positions[source]}, positions[0].rank());
      auto varies = [&](Tensor position) { return varies_along(position, along[0]); };
      bool is_passed = positions[source]->op == Op::Iota && along.size() == 1 &&
                       std::ranges::count_if(positions, varies) == 1;
      return is_passed ? along[0] : -1;
    };
    Axes order = in_memory_order(x, varying_axes({x}, x.rank()));
    // Sampling an image reads around each point, which makes a copy worth its while.
    if (int n = static_cast<int>(order.size());
        n > 2 && passed_from(order[n - 1]) < 0 && passed_from(order[n - 2]) < 0) {
      auto channels = std::find_if(order.rbegin(), order.rend(),
                                   [&](int axis) { return passed_from(axis) >= 0; });
      if (channels != order.rend() && proves_le(kFewestChannels, x.dim(*channels)) &&
          2 * estimate(product(shape)) >= estimate(x.size())) {
        std::rotate(channels.base() - 1, channels.base(), order.end());
        x = restore_axes(prim::copy(keep_axes(x, order)), order, x.shape());
      }
    }
    if (order.empty() || passed_from(order.back()) < 0) return guard_positions(x.graph(), node);
    int last = passed_from(order.back());
    Axes axes =
        join(filter(interval(0, positions[0].rank()), [&](int axis) { return axis != last; }),
             Axes{last});
    for (Tensor& position : std::span(inputs).subspan(1)) position = keep_axes(position, axes);
    node.inputs = ids_of(inputs);
    node.type.shape = pick(shape, axes);
    return restore_axes(guard_positions(x.graph(), node), axes, shape);
  }

  static Tensor arrange_scan(const Node& node, Tensor x) {
    Axes axes = in_memory_order(x, interval(0, x.rank()));
    Tensor result = prim::scan(*node.scalar, keep_axes(x, axes), inverse(axes)[node.number]);
    return restore_axes(result, axes, x.shape());
  }

  /// A concatenation that extends an earlier one takes that as one piece, so no piece is copied.
  Tensor arrange_assemble(Graph& graph, const Node& node) {
    Node shorter = node;
    auto rank = std::ssize(node.type.shape);
    auto is_prefix = [&](const auto& earlier) {
      auto count = std::ssize(earlier.first.inputs);
      return count < std::ssize(node.inputs) &&
             earlier.first.inputs == part(node.inputs, 0, count) &&
             earlier.first.index == part(node.index, 0, count * rank);
    };
    auto& same_start = assembled_[node.inputs[0]];
    if (auto found = std::find_if(same_start.rbegin(), same_start.rend(), is_prefix);
        found != same_start.rend()) {
      auto count = std::ssize(found->first.inputs);
      shorter.inputs = join(std::vector{found->second.id()}, part(node.inputs, count));
      shorter.index = join(Index(rank), part(node.index, count * rank));
    }
    Tensor result = arrange_pieces(shorter, tensors(graph, shorter.inputs));
    if (result) same_start.emplace_back(node, result);
    return result;
  }

  Tensor arrange_pieces(const Node& node, const Tensors& pieces) {
    const Shape& shape = node.type.shape;
    int rank = static_cast<int>(shape.size());
    Axes axes = in_memory_order(
        main_of(pieces), filter(interval(0, rank), [&](int axis) { return shape[axis] != 1; }));
    // A piece can be empty along an axis of size 1, and then that axis must stay.
    auto fills = [&](Tensor piece) { return piece.size() == product(pick(piece.shape(), axes)); };
    if (!std::ranges::all_of(pieces, fills)) return {};
    auto corners = map(interval(0, static_cast<int>(pieces.size())), [&](int64_t i) {
      return pick(part(node.index, i * rank, (i + 1) * rank), axes);
    });
    Tensors arranged = map(pieces, [&](Tensor piece) { return keep_axes(piece, axes); });
    return restore_axes(prim::assemble(pick(shape, axes), arranged, corners), axes, shape);
  }

  const Target* target_;
  ConstantTensors constants_;
  std::unordered_set<NodeId> epilogues_;
  std::unordered_map<NodeId, std::vector<std::pair<Node, Tensor>>> assembled_;  ///< By first piece.
};

Tensor stored_whole(Tensor x, bool may_share) {
  Tensor base = is_reshape(x) ? base_of(x) : x;
  bool is_whole = base->op == Op::Input || base->op == Op::Constant || base->op == Op::Result;
  if (base->op == Op::Copy || (is_whole && may_share)) return x;
  return prim::reshape(prim::copy(base), x.shape());
}

}  // namespace

std::unique_ptr<Graph> arrange(const Graph& source, const Target* target) {
  return rewrite(source, Arranger(target));
}

std::unique_ptr<Graph> store_for_host(const Graph& source) {
  std::unique_ptr<Graph> result = rewrite(source, [](Graph& graph, Node node, NodeId) {
    // Folding a view of packed weights would unpack them.
    if (node.op == Op::View) return graph.add(std::move(node));
    if (!is_run_by_host(node.op)) return Tensor();
    for (NodeId& input : node.inputs) input = stored_whole({&graph, input}, true).id();
    return graph.add(std::move(node));
  });
  for (NodeId& output : result->outputs) {
    Tensor x(result.get(), output);
    result->origin = x->origin;
    if (x->op != Op::Append) output = stored_whole(x, base_of(x)->op == Op::Result).id();
  }
  return result;
}

}  // namespace braze::schedule
