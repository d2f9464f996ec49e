#pragma once

#include "loop/builder.h"

namespace braze::loop {

/// `op` of `operands`, spelled out in simple instructions where CPUs have none for it. What has no
/// formula here is left for the code generator to take from the C library, lane by lane.
Value compute(ScalarOp op, const Values& operands, DType result);

}  // namespace braze::loop
