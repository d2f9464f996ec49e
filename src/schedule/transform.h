#pragma once

#include "schedule/emitter.h"

namespace braze::schedule {

/// Computes one block of a stage whose anchor is a Transform, in registers, and stores its
/// epilogue. `block` is a position on the axes after the terms.
void emit_block(Emitter& emitter, const Stage& stage, const Index& block);

}  // namespace braze::schedule
