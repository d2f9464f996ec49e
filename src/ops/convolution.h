// Convolutions of [batch, channels, ...].
#pragma once

#include "ops/window.h"

namespace braze::ops {

/// `weights` is [filters, channels / groups, kernel...].
Tensor conv(Tensor x, Tensor weights, const Window& window, int64_t groups = 1);

/// The adjoint of `conv`. `weights` is [channels, filters / groups, kernel...], and the padding is
/// cut from the result, or added to it where negative.
Tensor conv_transpose(Tensor x, Tensor weights, const Window& window, int64_t groups = 1);

}  // namespace braze::ops
