#include "onnx/operators/activation_by_name.h"

#include <strings.h>

#include <cmath>

namespace braze::onnx {
namespace {

struct Named {
  const char* name;
  std::optional<float> alpha;
  std::optional<float> beta;
  Tensor (*formula)(Tensor x, double alpha, double beta);
};

constexpr Named kActivations[] = {
    {"Relu", {}, {}, [](Tensor x, double, double) { return relu(x); }},
    {"Tanh", {}, {}, [](Tensor x, double, double) { return tanh(x); }},
    {"Sigmoid", {}, {}, [](Tensor x, double, double) { return sigmoid(x); }},
    {"Softsign", {}, {}, [](Tensor x, double, double) { return softsign(x); }},
    {"Softplus", {}, {}, [](Tensor x, double, double) { return softplus(x); }},
    {"LeakyRelu", 0.01F, {}, [](Tensor x, double a, double) { return leaky_relu(x, a); }},
    {"ThresholdedRelu", 1, {}, [](Tensor x, double a, double) { return where(x < a, 0, x); }},
    {"Elu", 1, {}, [](Tensor x, double a, double) { return elu(x, a); }},
    {"Affine", 1, 0, [](Tensor x, double a, double b) { return a * x + b; }},
    {"ScaledTanh", 1, 1, [](Tensor x, double a, double b) { return a * tanh(b * x); }},
    {"HardSigmoid", 0.2F, 0.5F, hard_sigmoid},
    {"Clip", -INFINITY, INFINITY, [](Tensor x, double a, double b) { return clip(x, a, b); }},
};

float next(std::optional<float> fallback, std::deque<float>& given) {
  if (!fallback || given.empty()) return fallback.value_or(0);
  float value = given.front();
  given.pop_front();
  return value;
}

}  // namespace

Activation activation_by_name(std::string_view name, std::deque<float>& alphas,
                              std::deque<float>& betas) {
  for (const Named& row : kActivations) {
    if (strcasecmp(row.name, std::string(name).c_str()) != 0) continue;
    float alpha = next(row.alpha, alphas);
    float beta = next(row.beta, betas);
    return [&row, alpha, beta](Tensor x) { return row.formula(x, alpha, beta); };
  }
  fail("the activation \"{}\" is not one of {}", name, map(kActivations, &Named::name));
}

}  // namespace braze::onnx
