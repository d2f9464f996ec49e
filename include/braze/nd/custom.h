#pragma once

#include "braze/custom_op.h"
#include "braze/nd/array.h"

#pragma GCC visibility push(default)
namespace braze::nd {

/// The results of the operator that was registered under `name`.
NdArrays custom(const std::string& name, const NdArrays& inputs);

}  // namespace braze::nd
#pragma GCC visibility pop
