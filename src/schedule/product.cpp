#include "schedule/product.h"

#include <cmath>
#include <utility>

#include "base/ranges.h"
#include "graph/primitives.h"
#include "schedule/loops.h"
#include "schedule/views.h"
#include "schedule/weights.h"

namespace braze::schedule {
namespace {

/// Each row of a tile may need a general register for its pointer.
constexpr int kMostRows = 8;
constexpr int kMostVectors = 5;
constexpr int kFewTiles = 3;

/// Cycles for one step of the sum, with two multiply-adds and two loads a cycle.
double step_cycles(int rows, int vectors) {
  constexpr double kLatency = 4;
  constexpr double kCostOfElement = 0.05;
  constexpr double kCostOfVector = 0.2;  // It comes from L2.
  return std::max({kLatency, rows * vectors / 2.0, (rows + vectors) / 2.0}) +
         kCostOfElement * rows + kCostOfVector * vectors;
}

Tile choose_tile(const Dim& rows, const Dim& columns, const Node& contraction, DType left,
                 const Target& target) {
  int64_t m = std::max<int64_t>(estimate(rows), 1);
  int64_t n = estimate(columns);
  int lanes = target.lanes(contraction.type.dtype);
  Tile best{};
  double least = INFINITY;
  for (int vectors = 1; vectors <= kMostVectors; ++vectors) {
    // The other registers hold the right operand's vectors and one of the left's elements.
    // A pair needs two of each, and room for its two sums. So do words of several codes.
    int bits = left == DType::F32 ? 0 : contraction.code_bits;  // Whole tiles get them decoded.
    bool is_double = contraction.is_paired || bits % 8 != 0;
    int operands = is_double ? 2 * (vectors + 1) + 2 : vectors + 1;
    if (bits == 8 && !target.has_byte_dots) ++operands;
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

/// Whether `b` is a cache that runs along the sum in whole vectors. It grows too little between
/// runs to be packed on each.
bool can_turn(Tensor b, int column_axis, const Target& target) {
  return base_of(b)->op == Op::Append && column_axis + 2 == b.rank() && b.dim(-1).is_constant() &&
         b.dim(-1) % target.lanes(b.dtype() == DType::F64 ? DType::F64 : DType::F32) == 0 &&
         slope(offset_in_base(b), axes_of(b.shape()).back()) == 1;
}

/// `b` read from a copy with the axes (groups..., panel, sum..., lane). Spare lanes repeat the
/// last.
Tensor pack(Tensor b, int column_axis, int width) {
  auto own = [&](int begin, int end) {
    return filter(interval(begin, end), [&](int axis) { return varies_along(b, axis); });
  };
  Axes groups = own(0, column_axis);
  Axes summed = own(column_axis + 1, b.rank());
  const Dim& columns = b.shape()[column_axis];
  Shape shape = join(pick(b.shape(), groups), Shape{ceil_div(columns, width)},
                     pick(b.shape(), summed), Shape{width});
  Index at = axes_of(shape);
  at[groups.size()] = min(at[groups.size()] * width + at.back(), columns - 1);
  at.pop_back();
  Tensor packed =
      prim::copy(prim::view(keep_axes(b, join(groups, Axes{column_axis}, summed)), shape, at));
  at = axes_of(b.shape());
  return prim::view(packed, b.shape(),
                    join(pick(at, groups), Index{at[column_axis] / width}, pick(at, summed),
                         Index{at[column_axis] % width}));
}

/// Makes a product of one contraction. Its inputs are left and right operands in turn.
class ProductMaker {
 public:
  ProductMaker(Graph& graph, Node node, ConstantTensors& constants, const Target& target)
      : graph_(graph),
        node_(std::move(node)),
        constants_(constants),
        target_(target),
        inputs_(map(node_.inputs, [&](NodeId id) { return Tensor(&graph, id); })),
        shape_(node_.type.shape),
        rank_(static_cast<int>(shape_.size())) {
    if (is_weight(a()) && !is_weight(b()) && column_axis_of(b(), a(), rank_, target))
      std::swap(inputs_[0], inputs_[1]);
  }

  Tensor make() {
    Axes own = axes_where(false, true);
    if (is_weight(b()) && own.size() > 1) return with_merged_columns(by_length(own, shape_));
    for (int axis : axes_where(true, true)) {
      Loops loops = refine({axes_of(shape_)[axis]}, {offset_in_base(b())});
      if (loops.extents.size() == 2 && slope(loops.offsets[0], loops.variables[1]) == 0)
        return with_shared_groups(axis, loops.extents);
    }
    std::optional<int> column = column_axis_of(a(), b(), rank_, target_);
    return column ? with_columns(*column) : Tensor();
  }

 private:
  Tensor a() const { return inputs_[0]; }
  Tensor b() const { return inputs_[1]; }
  bool is_weight(Tensor x) const { return constants_.contains(base_of(x)); }

  Axes axes_where(bool a_varies, bool b_varies) const {
    return filter(interval(0, rank_), [&](int axis) {
      return varies_along(a(), axis) == a_varies && varies_along(b(), axis) == b_varies;
    });
  }

  /// The product with the axes `order`, reshaped to `shape`, as a view with the contraction's own.
  Tensor remade(const Axes& order, const Shape& shape) {
    node_.type.shape = shape;
    node_.inputs = map(inputs_, [&](Tensor x) {
      return prim::reshape(keep_axes(x, join(order, interval(rank_, x.rank()))),
                           join(shape, part(x.shape(), rank_)))
          .id();
    });
    ProductMaker maker(graph_, node_, constants_, target_);
    maker.keeps_row_order_ = keeps_row_order_;
    Tensor made = maker.make();
    return made ? restore_axes(prim::reshape(made, pick(shape_, order)), order, shape_) : made;
  }

  /// All the weights' `own` axes become the columns.
  Tensor with_merged_columns(const Axes& own) {
    Axes others = without(interval(0, rank_), own);
    return remade(join(others, own), join(pick(shape_, others), Shape{product(pick(shape_, own))}));
  }

  /// Neighbours along `axis` that share their right operand, as heads share keys, become rows.
  Tensor with_shared_groups(int axis, const Shape& split) {
    keeps_row_order_ = true;  // So that the two axes merge again.
    return remade(interval(0, rank_), join(part(shape_, 0, axis), split, part(shape_, axis + 1)));
  }

  Tensor with_columns(int column) {
    Axes groups = filter(interval(0, rank_),
                         [&](int axis) { return axis != column && varies_along(b(), axis); });
    Axes rows = axes_where(true, false);
    Axes kept = join(groups, keeps_row_order_ ? rows : in_memory_order(a(), rows), Axes{column});
    Axes order = join(kept, in_memory_order(a(), interval(rank_, a().rank())));
    int column_axis = static_cast<int>(kept.size()) - 1;
    Dim height = product(pick(shape_, rows));
    Tile tile = choose_tile(height, shape_[column], node_, a().dtype(), target_);
    int width = tile.columns();
    for (Tensor& x : inputs_) x = keep_axes(x, order);
    for (size_t i = 1; i < inputs_.size(); i += 2) {
      Tensor& x = inputs_[i];
      if (!varies_along(x, column_axis)) continue;
      Tensor narrow = in_halves(x);
      bool is_cache = base_of(narrow)->op == Op::Append;
      if (is_cache || (is_weight(x) && !is_weight(a()))) x = narrow;
      bool lies_well = lies_in_panels(x, column_axis, width) || can_turn(x, column_axis, target_);
      if (is_cache && lies_well) continue;
      // Packing costs a pass over the operand on each run, which a few tiles of rows cannot earn
      // back.
      bool has_few_rows = proves_le(height, (lies_well ? kFewTiles : 1) * tile.rows);
      if (is_weight(x) || is_cache || node_.code_bits != 0 || !has_few_rows) {
        x = pack(x, column_axis, width);
      } else if (!lies_well) {
        return {};
      }
    }
    node_.type.shape = pick(shape_, kept);
    node_.inputs = ids_of(inputs_);
    return restore_axes(prim::make(graph_, node_), kept, shape_);
  }

  Graph& graph_;
  Node node_;
  ConstantTensors& constants_;
  const Target& target_;
  Tensors inputs_;
  Shape shape_;
  int rank_;
  bool keeps_row_order_ = false;
};

}  // namespace

std::optional<int> column_axis_of(Tensor a, Tensor b, int rank, const Target& target) {
  std::optional<int> best;
  int64_t longest = std::max(target.lanes(is_half(b.dtype()) ? DType::F32 : b.dtype()) / 4, 2);
  for (int axis = 0; axis < rank; ++axis) {
    if (varies_along(a, axis) || !varies_along(b, axis)) continue;
    if (int64_t length = estimate(b.shape()[axis]); length >= longest) {
      std::tie(best, longest) = std::pair(axis, length);
    }
  }
  return best;
}

Shape Product::group_shape() const { return part(contraction.shape(), 0, group_axes); }
Shape Product::row_shape() const {
  return part(contraction.shape(), group_axes, contraction.rank() - 1);
}
Dim Product::depth() const {
  return product(part(contraction.input(0).shape(), contraction.rank()));
}
Dim Product::right_bytes() const {
  return depth() * columns() * size_of(contraction.input(1).dtype());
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
  result.tile = choose_tile(result.rows(), result.columns(), x.node(), x.input(0).dtype(), target);
  result.turns_panels = !lies_in_panels(x.input(1), column_axis, result.tile.columns());
  if (result.turns_panels && !can_turn(x.input(1), column_axis, target)) return {};
  return result;
}

Tensor make_product(Graph& graph, Node node, ConstantTensors& constants, const Target& target) {
  return ProductMaker(graph, std::move(node), constants, target).make();
}

}  // namespace braze::schedule
