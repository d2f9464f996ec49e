#pragma once

#include <deque>
#include <functional>

#include "onnx/node.h"

namespace braze::onnx {

using Activation = std::function<Tensor(Tensor)>;

/// An activation that an attribute names. If it has parameters, it takes the first from the front
/// of `alphas` and the second from that of `betas`, or its own default where they are empty.
Activation activation_by_name(std::string_view name, std::deque<float>& alphas,
                              std::deque<float>& betas);

}  // namespace braze::onnx
