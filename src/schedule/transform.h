#pragma once

#include "schedule/emitter.h"

namespace braze::schedule {

/// The loops of a stage whose anchor is a Transform: (batch..., blocks..., channels).
Shape block_loops(Tensor transform);

/// Computes one block in registers, and stores its epilogue. `block` is a position in those loops.
void emit_block(Emitter& emitter, const Stage& stage, const Index& block);

}  // namespace braze::schedule
