#pragma once

#include "schedule/emitter.h"

namespace braze::schedule {

/// Some rows by one panel of columns, in one group of a product.
struct Panel {
  const Product& product;
  sym::Expr group;
  loop::Span rows;  ///< The first is a multiple of the tile's height.
  Dim most_rows;
  sym::Expr number;
  loop::Nest::Visit before_tile;
};

/// Computes and stores that part of a stage that has a product.
void emit_panel(Emitter& emitter, const Stage& stage, const Panel& panel);

}  // namespace braze::schedule
