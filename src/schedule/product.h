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

  Shape group_shape() const;
  Shape row_shape() const;
  Dim groups() const { return product(group_shape()); }
  Dim rows() const { return product(row_shape()); }
  Dim columns() const { return contraction.dim(-1); }
  Dim depth() const;
  bool has_weights() const;
  Dim panels() const { return ceil_div(columns(), tile.columns()); }
};

/// `x` as a product, if it has that form.
std::optional<Product> as_product(Tensor x, const Target& target);

/// The contraction `node` as a view of a product, or none if tiles would not pay.
Tensor make_product(Graph& graph, Node node, ConstantTensors& constants, const Target& target);

}  // namespace braze::schedule
