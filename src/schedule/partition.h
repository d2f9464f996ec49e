// Decides which tensors are stored, and where. Every other one is computed where it is read.
#pragma once

#include <algorithm>
#include <unordered_set>

#include "runtime/program.h"
#include "schedule/product.h"

namespace braze::schedule {

/// Where a tensor's elements lie.
struct Place {
  BufferId buffer;
  sym::Expr offset;  ///< In elements, over `axes_of` the tensor's shape.
};

/// A stored tensor, an iota or a list of sizes, as a stage reads it.
struct Read {
  Tensor tensor;
  Index index;  ///< Over the axes of the stage and its folds. What depends on data is left at 0.
};

/// One nest of loops, which fills a place. Its axes are those of `value`, or of a scatter's
/// updates.
struct Stage {
  Tensor owner;  ///< The tensor that the place is, or is a piece of.
  Tensor value;
  Place place;
  Tensor anchor{};  ///< If set, `value` is the epilogue of this product or transform.
  std::optional<Product> product{};

  /// Each fold depends on at least this many leading axes, so tasks may divide only those.
  int row_axes;

  /// Whether each element is a fold that wants the lanes for itself, such as the sum of a row.
  bool is_statistic = false;

  Tensors members{};  ///< All that it computes.
  std::vector<Read> reads{};
  std::vector<Read> outer_folds{};                ///< Those that run anew for each position.
  std::unordered_map<NodeId, Index> fold_axes{};  ///< The variables that each fold runs over.

  bool is_transform() const { return anchor && !product; }
  bool gathers() const {
    return std::ranges::any_of(members, [](Tensor x) { return x->op == Op::Gather; });
  }
  bool is_scan() const { return owner == value && value->op == Op::Scan; }
  bool is_scatter() const { return owner == value && value->op == Op::Scatter; }
  const Shape& shape() const { return is_scatter() ? value.input(1).shape() : value.shape(); }

  /// The position in `value`, over the axes of the loops.
  Index position() const { return is_transform() ? anchor->index : axes_of(shape()); }

  /// The axes that tell its rows apart. A statistic has a row for each element, and a transform
  /// has those of its input.
  Shape row_shape() const {
    const Shape& all = is_transform() ? anchor.input(0).shape() : shape();
    return {all.begin(), all.end() - (is_statistic || all.empty() ? 0 : 1)};
  }
};

struct Buffer {
  Tensor tensor;
  Type type;  ///< The tensor's, unless its rows are padded.
};

struct Partition {
  std::vector<Stage> stages;                 ///< In an order in which they can run.
  std::unordered_map<NodeId, Place> places;  ///< Of each stored tensor.
  std::vector<Buffer> buffers;
  std::unordered_set<BufferId> read_by_host;
  std::unordered_set<BufferId> overwritten;  ///< Those that a scatter updates in place.

  std::optional<BufferId> buffer_of(const Read& read) const;
  sym::Expr offset(const Read& read) const;

  /// The offsets of all that `stage` reads and writes.
  sym::Exprs offsets(const Stage& stage) const;
};

/// `graph` must have been through `store_for_host`. With no `target`, there are no products.
Partition partition(Graph& graph, const Target* target);

}  // namespace braze::schedule
