#pragma once

#include "schedule/emitter.h"

namespace braze::schedule {

/// Computes `rows` of one panel of columns, in one group of a stage that has a product. The first
/// of the rows is a multiple of the tile's.
void emit_panel(Emitter& emitter, const Stage& stage, const sym::Expr& group,
                const loop::Span& rows, const sym::Expr& panel);

}  // namespace braze::schedule
