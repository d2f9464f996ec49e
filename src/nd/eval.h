#pragma once

#include "nd/step.h"

namespace braze::nd {

/// The elements of `arrays`. Those that were pending stay so.
std::vector<Array> values_of(NdArrays arrays);

}  // namespace braze::nd
