#include "schedule/product.h"

#include <cmath>
#include <utility>

#include "base/ranges.h"
#include "graph/primitives.h"
#include "schedule/views.h"

namespace braze::schedule {
namespace {

/// Each row of a tile may need a general register for its pointer.
constexpr int kMostRows = 8;
constexpr int kMostVectors = 5;

/// Cycles for one step of the sum, with two multiply-adds and two loads a cycle.
double step_cycles(int rows, int vectors) {
  constexpr double kLatency = 4;
  constexpr double kCostOfElement = 0.05;
  constexpr double kCostOfVector = 0.2;  // It comes from L2.
  return std::max({kLatency, rows * vectors / 2.0, (rows + vectors) / 2.0}) +
         kCostOfElement * rows + kCostOfVector * vectors;
}

Tile choose_tile(const Dim& rows, const Dim& columns, const Node& contraction,
                 const Target& target) {
  int64_t m = std::max<int64_t>(estimate(rows), 1);
  int64_t n = estimate(columns);
  int lanes = target.lanes(contraction.type.dtype);
  Tile best{};
  double least = INFINITY;
  for (int vectors = 1; vectors <= kMostVectors; ++vectors) {
    // The other registers hold the right operand's vectors and one of the left's elements.
    // A pair needs two of each, and room for its two sums.
    int operands = contraction.is_paired ? 2 * (vectors + 1) + 2 : vectors + 1;
    int most = std::min(kMostRows, (target.vector_registers - operands) / vectors);
    double panels = static_cast<double>(n) / (vectors * lanes);
    panels = columns.is_constant() ? std::ceil(panels) : panels + 1;
    for (int height = 1; height <= std::min<int64_t>(most, m); ++height) {
      double tiles = static_cast<double>(m) / height;
      double cycles = tiles * step_cycles(height, vectors);
      if (rows.is_constant() && m % height != 0) {
        cycles = std::floor(tiles) * step_cycles(height, vectors) +
                 step_cycles(static_cast<int>(m % height), vectors);
      }
      if (panels * cycles < least)
        std::tie(best, least) = std::pair(Tile{height, vectors, lanes}, panels * cycles);
    }
  }
  return best;
}

/// Whether each panel of `b` can be read in whole vectors, to the end of the last.
bool lies_in_panels(Tensor b, int column_axis, int width) {
  const Dim& columns = b.shape()[column_axis];
  sym::Expr panel = sym::index(b.rank(), ceil_div(columns, width));
  sym::Expr lane = sym::index(b.rank() + 1, width);
  sym::Expr offset =
      replace(offset_in_base(b), sym::index(column_axis, columns), panel * width + lane);
  bool is_padded = base_of(b)->op == Op::Copy || base_of(b)->op == Op::Constant;
  is_padded = is_padded && base_of(b).dim(-1) == width && b->op == Op::View &&
              b->index.back() == sym::index(column_axis, columns) % width;
  return slope(offset, lane) == 1 && (columns % width == 0 || is_padded);
}

/// `b` read from a copy with the axes (groups..., panel, sum..., lane). Spare lanes repeat the
/// last.
Tensor pack(Tensor b, int group_axes, int column_axis, int width) {
  const Dim& columns = b.shape()[column_axis];
  Shape shape = join(part(b.shape(), 0, group_axes), Shape{ceil_div(columns, width)},
                     part(b.shape(), column_axis + 1), Shape{width});
  Index at = axes_of(shape);
  sym::Expr column = min(at[group_axes] * width + at.back(), columns - 1);
  Tensor packed =
      prim::copy(prim::view(b, shape,
                            join(part(at, 0, group_axes), Index(column_axis - group_axes),
                                 Index{column}, part(at, group_axes + 1, std::ssize(at) - 1))));
  at = axes_of(b.shape());
  return prim::view(packed, b.shape(),
                    join(part(at, 0, group_axes), Index{at[column_axis] / width},
                         part(at, column_axis + 1), Index{at[column_axis] % width}));
}

/// The longest of the first `rank` axes that `b` alone varies along, if it can fill some lanes.
std::optional<int> column_axis_of(Tensor a, Tensor b, int rank, const Target& target) {
  std::optional<int> best;
  int64_t longest = std::max(target.lanes(b.dtype()) / 4, 2);
  for (int axis = 0; axis < rank; ++axis) {
    if (varies_along(a, axis) || !varies_along(b, axis)) continue;
    if (int64_t length = estimate(b.shape()[axis]); length >= longest) {
      std::tie(best, longest) = std::pair(axis, length);
    }
  }
  return best;
}

}  // namespace

Shape Product::group_shape() const { return part(contraction.shape(), 0, group_axes); }
Shape Product::row_shape() const {
  return part(contraction.shape(), group_axes, contraction.rank() - 1);
}
Dim Product::depth() const {
  return product(part(contraction.input(0).shape(), contraction.rank()));
}
bool Product::has_weights() const { return base_of(contraction.input(1))->op == Op::Constant; }

std::optional<Product> as_product(Tensor x, const Target& target) {
  if (x->op != Op::Contract || x.rank() == 0) return {};
  int column_axis = x.rank() - 1;
  if (column_axis_of(x.input(0), x.input(1), x.rank(), target) != column_axis) return {};
  Product result{x, column_axis, {}};
  while (result.group_axes > 0 && !varies_along(x.input(1), result.group_axes - 1)) {
    --result.group_axes;
  }
  result.tile = choose_tile(result.rows(), result.columns(), x.node(), target);
  if (!lies_in_panels(x.input(1), column_axis, result.tile.columns())) return {};
  return result;
}

Tensor make_product(Graph& graph, Node node, ConstantTensors& constants, const Target& target) {
  Tensor a(&graph, node.inputs[0]);
  Tensor b(&graph, node.inputs[1]);
  int rank = a.rank() - node.number;
  auto is_weight = [&](Tensor x) { return constants.contains(base_of(x)); };
  if (is_weight(a) && !is_weight(b) && column_axis_of(b, a, rank, target)) std::swap(a, b);
  Axes own = filter(interval(0, rank),
                    [&](int axis) { return varies_along(b, axis) && !varies_along(a, axis); });
  if (is_weight(b) && own.size() > 1) {
    // All the weights' own axes become the columns, with the longest innermost.
    std::ranges::stable_sort(own, {}, [&](int axis) { return estimate(b.shape()[axis]); });
    Axes others = filter(interval(0, rank), [&](int axis) { return !contains(own, axis); });
    Axes order = join(others, own);
    Shape shape = std::exchange(
        node.type.shape, join(pick(a.shape(), others), Shape{product(pick(a.shape(), own))}));
    node.inputs = map(Tensors{a, b}, [&](Tensor x) {
      return prim::reshape(keep_axes(x, join(order, interval(rank, x.rank()))),
                           join(node.type.shape, part(x.shape(), rank)))
          .id();
    });
    Tensor merged = make_product(graph, std::move(node), constants, target);
    return merged ? restore_axes(prim::reshape(merged, pick(shape, order)), order, shape) : merged;
  }
  std::optional<int> column = column_axis_of(a, b, rank, target);
  if (!column) return {};

  Axes others = filter(interval(0, rank), [&](int axis) { return axis != *column; });
  Axes groups = filter(others, [&](int axis) { return varies_along(b, axis); });
  Axes rows =
      filter(others, [&](int axis) { return varies_along(a, axis) && !varies_along(b, axis); });
  Axes kept = join(groups, in_memory_order(a, rows), Axes{*column});
  Axes order = join(kept, in_memory_order(a, interval(rank, a.rank())));
  Tensor left = keep_axes(a, order);
  Tensor right = keep_axes(b, order);

  int column_axis = static_cast<int>(kept.size()) - 1;
  Dim height = product(pick(a.shape(), rows));
  Tile tile = choose_tile(height, b.shape()[*column], node, target);
  // Packing costs a pass over the operand on each run, which one tile of rows cannot earn back.
  if (is_weight(b) || !proves_le(height, tile.rows)) {
    right = pack(right, static_cast<int>(groups.size()), column_axis, tile.columns());
  } else if (!lies_in_panels(right, column_axis, tile.columns())) {
    return {};
  }
  Shape shape = std::exchange(node.type.shape, pick(a.shape(), kept));
  node.inputs = {left.id(), right.id()};
  return restore_axes(prim::make(graph, std::move(node)), kept, shape);
}

}  // namespace braze::schedule
