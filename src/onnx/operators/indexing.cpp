// Gathers, scatters, running folds, selection by order, and Einsum.
#include "ops/indexing.h"

#include "onnx/node.h"
#include "ops/einsum.h"
#include "ops/expect.h"
#include "ops/ordering.h"
#include "ops/recurrence.h"

namespace braze::onnx {
namespace {

Combine reduction(const Node& n) {
  return static_cast<Combine>(n.choice("reduction", {"none", "add", "mul", "max", "min", "mean"}));
}

/// The input along its attribute "axis", or flat if there is none.
std::pair<Tensor, int> along_axis_or_flat(const Node& n) {
  return n.has("axis") ? std::pair(n[0], n.axis(n[0], 0)) : std::pair(reshape(n[0], {-1}), 0);
}

Tensor import_scatter_elements(const Node& n) {
  return scatter_elements(n[0], n[1], n[2], n.axis(n[0], 0), reduction(n));
}

/// The indices of GatherND or ScatterND. The length of their rows decides a rank.
Tensor index_rows(const Node& n) {
  Dim depth = n.fixed(n[1].dim(-1));
  return narrow(n[1], -1, 0, depth);
}

Tensor import_gather_nd(const Node& n) {
  int64_t batch_axes = n.int_attr("batch_dims", 0);
  require(0 <= batch_axes && batch_axes < n[1].rank(), "batch_dims is {}, but the indices are {}",
          batch_axes, n[1].type());
  return gather_nd(n[0], index_rows(n), static_cast<int>(batch_axes));
}

Tensor tensor_scatter(const Node& n) {
  Tensor cache = n[0];
  int axis = n.axis(cache, -2);
  require(axis > 0, "the axis cannot be that of the batch");
  Shape shape = cache.shape();
  shape[axis] = n[1].dim(axis);
  Tensor update = with_shape(n[1], shape, "the sizes of the update and the cache");
  Tensors where =
      map(interval(0, cache.rank()), [&](int a) { return positions(n.graph(), shape, a); });
  require_at_most(n.graph(), shape[axis], cache.dim(axis), "{} steps do not fit in a cache of {}",
                  {shape[axis], cache.dim(axis)});
  if (n.has_input(2)) {
    Tensor starts = with_shape(n[2], {shape[0]}, "the write indices and the batch");
    where[axis] = where[axis] + along(starts, 0, cache.rank());
  }
  if (n.choice("mode", {"linear", "circular"}) == 1)
    where[axis] = mod(where[axis], cache.dim(axis));
  return scatter_at(cache, where, update, Combine::Replace);
}

Tensor import_one_hot(const Node& n) {
  Dim depth = prim::bind(cast(only_element(n[1], "the depth"), DType::I64), sym::kSizes);
  Tensor values = with_shape(n[2], {2}, "the values and an off value with an on value");
  int axis = normalize_axis(n.int_attr("axis", -1), n[0].rank() + 1);
  return where(one_hot(cast(n[0], DType::I64), depth, axis), at(values, 0, 1), at(values, 0, 0));
}

Tensor import_compress(const Node& n) {
  auto [x, axis] = along_axis_or_flat(n);
  return compress(x, n[1], axis);
}

template <ScalarOp kCombiner>
Tensor cumulative(const Node& n) {
  return accumulate(kCombiner, n[0], normalize_axis(n.constant_integer(1), n[0].rank()),
                    {n.flag("exclusive"), n.flag("reverse")});
}

Tensor reverse_sequence(const Node& n) {
  int64_t time = n.int_attr("time_axis", 0);
  require((time == 0 || time == 1) && n.int_attr("batch_axis", 1) == 1 - time,
          "time_axis and batch_axis must be 0 and 1, in either order");
  int axis = static_cast<int>(time);
  return swap_axes(reverse_sequences(swap_axes(n[0], 0, axis), n[1]), 0, axis);
}

Tensors import_top_k(const Node& n) {
  Dim k = n.opset() < 10 ? n.int_attr("k") : n.integer(1, sym::kSizes);
  require_at_most(n.graph(), 0, k, "k cannot be {}", {k});
  int axis = n.axis(n[0], -1);
  Tensor found = top_k(n[0], k, axis, n.flag("largest", true));
  return {gather_elements(n[0], found, axis), found};
}

Tensors import_unique(const Node& n) {
  auto [x, axis] = along_axis_or_flat(n);
  Distinct found = unique(x, axis, n.flag("sorted", true));
  return {take(x, found.firsts, axis), found.firsts, found.kinds, found.counts};
}

constexpr Operator kIndexing[] = {
    {"GatherElements", 11,
     [](const Node& n) { return gather_elements(n[0], n[1], n.axis(n[0], 0)); }, kKeepsHalves},
    {"GatherND", 11, import_gather_nd, kKeepsHalves},
    {"Scatter", 9, import_scatter_elements, kKeepsHalves},
    {"ScatterElements", 11, import_scatter_elements, kKeepsHalves},
    {"ScatterND", 11,
     [](const Node& n) { return scatter_nd(n[0], index_rows(n), n[2], reduction(n)); },
     kKeepsHalves},
    {"TensorScatter", 24, tensor_scatter, kKeepsHalves},
    {"OneHot", 9, import_one_hot, kKeepsHalves},
    {"NonZero", 9, [](const Node& n) { return non_zero(n[0]); }},
    {"Compress", 9, import_compress, kKeepsHalves},
    {"CumSum", 11, cumulative<ScalarOp::Add>},
    {"CumProd", 26, cumulative<ScalarOp::Mul>},
    {"LogCumSumExp", 29, [](const Node& n) { return running_log_sum_exp(n[0], n.axis(n[0], 0)); }},
    {"ReverseSequence", 10, reverse_sequence, kKeepsHalves},
    {"TopK", 1, import_top_k, kKeepsHalves},
    {"Unique", 11, import_unique, kKeepsHalves},
    {"Einsum", 12,
     [](const Node& n) { return einsum(n.attr<std::string>("equation"), n.inputs()); }},
};

}  // namespace

Operators indexing_operators() { return kIndexing; }

}  // namespace braze::onnx
