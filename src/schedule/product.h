// Contractions that run as outer products on a tile of registers.
//
// Such a product has the axes (groups..., rows..., columns) and then those of its sum. Its left
// operand does not vary by column and is read one element at a time, through any view. Its right
// operand does not vary by row and is read in vectors, from panels as wide as the tile.
#pragma once

#include "graph/graph.h"
#include "loop/target.h"
#include "passes/constants.h"

namespace braze::schedule {

struct Tile {
  int rows;
  int vectors;
  int lanes;

  int columns() const { return vectors * lanes; }
};

struct Product {
  Tensor contraction;
  int group_axes;
  Tile tile;

  /// Whether the right operand lies along the sum instead, and each panel is transposed for use.
  bool turns_panels = false;

  Shape group_shape() const;
  Shape row_shape() const;
  Dim groups() const { return product(group_shape()); }
  Dim rows() const { return product(row_shape()); }
  Dim columns() const { return contraction.dim(-1); }
  Dim depth() const;
  Dim right_bytes() const;  ///< Of one group.
  bool has_weights() const;
  Dim panels() const { return ceil_div(columns(), tile.columns()); }
};

/// The longest of the first `rank` axes that `b` alone varies along, if it can fill some lanes.
std::optional<int> column_axis_of(Tensor a, Tensor b, int rank, const Target& target);

/// `x` as a product, if it has that form.
std::optional<Product> as_product(Tensor x, const Target& target);

/// The contraction `node` as a view of a product, or none if tiles would not pay.
Tensor make_product(Graph& graph, Node node, ConstantTensors& constants, const Target& target);

}  // namespace braze::schedule
