#pragma once

#include "onnx/node.h"

namespace braze::onnx {

/// The sizes of `x` after its batch and its channels.
Shape image_of(Tensor x);

/// The window that strides, dilations, pads, auto_pad and ceil_mode describe, for a kernel that
/// slides over axes of `sizes`.
Window read_window(const Node& n, const Shape& sizes, const Shape& kernel);

/// The same for a transposed convolution, which also has output_padding and output_shape.
Window read_transposed_window(const Node& n, const Shape& sizes, const Shape& kernel);

/// The convolution that a Conv node's attributes describe, without its bias.
Tensor convolve(const Node& n, Tensor x, Tensor weights);

}  // namespace braze::onnx
