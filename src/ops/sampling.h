// Reading an image [batch, channels, ...] at points that tensors give.
#pragma once

#include "ops/filter.h"
#include "ops/window.h"

namespace braze::ops {

/// What lies past the edge of an image.
enum class Beyond : uint8_t { Zeros, Edge, MirrorAtEdge, MirrorAtCenter };

/// `x` at the integers `leading` on its first axes, and between pixels at `coordinates` on the
/// rest. All of them broadcast together to the result's shape.
Tensor sample(Tensor x, const Tensors& leading, const Tensors& coordinates, Filter filter,
              Beyond beyond);

/// `grid` is [batch, ..., axes], with the last axis's coordinate first. -1 and 1 are the outer
/// edges of the image, or with `align_corners` the centres of its outer pixels.
Tensor grid_sample(Tensor x, Tensor grid, Filter filter, Beyond beyond, bool align_corners);

/// The grid of `sizes` whose points the matrices [batch, axes, axes + 1] have moved.
Tensor affine_grid(Tensor matrices, const Shape& sizes, bool align_corners);

/// A convolution whose taps are moved by `offsets`, [batch, offset groups * taps * axes, ...], and
/// scaled by `mask`, [batch, offset groups * taps, ...], unless that is null.
Tensor deformable_conv(Tensor x, Tensor weights, Tensor offsets, Tensor mask, const Window& window,
                       int64_t groups, int64_t offset_groups);

}  // namespace braze::ops
