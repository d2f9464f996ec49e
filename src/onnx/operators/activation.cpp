// Activations, and the softmax family.
#include "onnx/node.h"

namespace braze::onnx {
namespace {

Tensor gelu_of(const Node& n) {
  return n.choice("approximate", {"none", "tanh"}) == 0 ? gelu(n[0]) : gelu_tanh(n[0]);
}

Tensor swish_of(const Node& n) { return swish(n[0], n.float_attr("alpha", 1)); }

template <Tensor (*gate)(const Node&)>
Tensor gated(const Node& n) {
  return gate(n) * with_shape(n[1], n[0].shape(), "the shapes of the gate and the value");
}

Tensor selu(const Node& n) {
  return n.float_attr("gamma", 1.05070102F) * elu(n[0], n.float_attr("alpha", 1.67326319F));
}

Tensor celu(const Node& n) {
  float alpha = n.float_attr("alpha", 1);
  return where(n[0] < 0, alpha * expm1(n[0] / alpha), n[0]);
}

Tensor shrink(const Node& n) {
  Tensor x = is_float(n[0].dtype()) ? n[0] : cast(n[0], DType::F64);
  float bias = n.float_attr("bias", 0);
  float lambda = n.float_attr("lambd", 0.5);
  return cast(where(x < -lambda, x + bias, where(x > lambda, x - bias, 0)), n[0].dtype());
}

Tensor hardmax(Tensor x, int axis) {
  Tensor best = argmax(x, axis, kKeepDims);
  return cast(equal(positions(x.graph(), x.shape(), axis), best), x.dtype());
}

template <Tensor (*f)(Tensor, int)>
Tensor over_axis(const Node& n) {
  return f(n[0], n.axis(n[0], -1));
}

template <Tensor (*f)(Tensor, int)>
Tensor over_trailing_axes(const Node& n) {
  Tensor x = n[0];
  return reshape(f(merge_axes(x, n.axis(x, 1), x.rank()), -1), x.shape());
}

constexpr Operator kActivations[] = {
    {"Relu", 6, [](const Node& n) { return relu(n[0]); }},
    {"LeakyRelu", 6, [](const Node& n) { return leaky_relu(n[0], n.float_attr("alpha", 0.01F)); }},
    {"PRelu", 7, [](const Node& n) { return leaky_relu(n[0], broadcast_to(n[1], n[0].shape())); }},
    {"ThresholdedRelu", 10,
     [](const Node& n) { return where(n[0] > n.float_attr("alpha", 1), n[0], 0); }},
    {"Elu", 6, [](const Node& n) { return elu(n[0], n.float_attr("alpha", 1)); }},
    {"Selu", 6, selu},
    {"Celu", 12, celu},
    {"Gelu", 20, gelu_of},
    {"GeGLU", 29, gated<gelu_of>},
    {"Sigmoid", 6, [](const Node& n) { return sigmoid(n[0]); }},
    {"Swish", 24, swish_of},
    {"SwiGLU", 28, gated<swish_of>},
    {"HardSigmoid", 6,
     [](const Node& n) {
       return hard_sigmoid(n[0], n.float_attr("alpha", 0.2F), n.float_attr("beta", 0.5));
     }},
    {"HardSwish", 14, [](const Node& n) { return n[0] * hard_sigmoid(n[0], 1.0 / 6, 0.5); }},
    {"Softplus", 1, [](const Node& n) { return softplus(n[0]); }},
    {"Softsign", 1, [](const Node& n) { return softsign(n[0]); }},
    {"Mish", 18, [](const Node& n) { return n[0] * tanh(softplus(n[0])); }},
    {"Shrink", 9, shrink},

    {"Softmax", 1, over_trailing_axes<softmax>},
    {"Softmax", 13, over_axis<softmax>},
    {"LogSoftmax", 1, over_trailing_axes<log_softmax>},
    {"LogSoftmax", 13, over_axis<log_softmax>},
    {"Hardmax", 1, over_trailing_axes<hardmax>},
    {"Hardmax", 13, over_axis<hardmax>},
};

}  // namespace

Operators activation_operators() { return kActivations; }

}  // namespace braze::onnx
