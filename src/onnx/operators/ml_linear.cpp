// The linear models and support vector machines of ai.onnx.ml.
#include "onnx/operators/ml_scores.h"

namespace braze::onnx {
namespace {

Tensor features(const Node& n) {
  return cast(feature_rows(n), n[0].dtype() == DType::F64 ? DType::F64 : DType::F32);
}

/// The attribute `name` as a matrix with rows as long as those of `x`.
Tensor rows_like(const Node& n, std::string_view name, Tensor x, const Dim& count) {
  Tensor rows = reshape(cast(list_tensor(n, {name}), x.dtype()), {count, -1});
  return with_shape(rows, {count, x.dim(1)}, fmt::format("the rows of {} and of the input", name));
}

Tensor dot_rows(Tensor x, Tensor rows) { return matmul(x, swap_axes(rows, 0, 1)); }

Tensor with_offsets(const Node& n, Tensor scores, std::string_view name) {
  if (n.floats_attr(name).empty()) return scores;
  return affine(scores, {}, cast(list_tensor(n, {name}), scores.dtype()));
}

Tensor linear_scores(const Node& n, const Dim& count) {
  Tensor x = features(n);
  return with_offsets(n, dot_rows(x, rows_like(n, "coefficients", x, count)), "intercepts");
}

Tensor regressed(const Node& n, Tensor scores) {
  return transformed(cast(scores, DType::F32), read_transform(n));
}

Tensors linear_classifier(const Node& n) {
  size_t intercepts = n.floats_attr("intercepts").size();
  return classified(n, linear_scores(n, intercepts > 0 ? intercepts : class_labels(n).dim(0)));
}

/// [rows, `count`]: the kernel of each row with each support vector.
Tensor kernel_values(const Node& n, int64_t count) {
  std::vector<float> parameters = n.floats_attr("kernel_params");
  parameters.resize(3);
  Tensor x = features(n);
  Tensor vectors = rows_like(n, "support_vectors", x, count);
  Tensor shifted = parameters[0] * dot_rows(x, vectors) + parameters[1];
  switch (n.choice("kernel_type", {"LINEAR", "POLY", "SIGMOID", "RBF"})) {
    case 0: return dot_rows(x, vectors);
    case 1: return pow(shifted, parameters[2]);
    case 2: return tanh(shifted);
    default: return exp(-parameters[0] * sum(square(unsqueeze(x, {1}) - vectors), {2}));
  }
}

Tensor svm_regressor(const Node& n) {
  int64_t count = n.int_attr("n_supports", 0);
  Tensor x = count > 0 ? kernel_values(n, count) : features(n);
  Tensor scores = with_offsets(n, dot_rows(x, rows_like(n, "coefficients", x, 1)), "rho");
  if (n.flag("one_class")) scores = where(scores > 0, scalar(n.graph(), scores.dtype(), 1), -1);
  return regressed(n, scores);
}

/// Each pair of classes has a decision, and the class that wins the most of them is the label.
Tensors svm_classifier(const Node& n) {
  require(n.floats_attr("prob_a").empty(),
          "probabilities from prob_a and prob_b are not supported");
  Extents sizes = n.ints_attr("vectors_per_class");
  Tensor labels = class_labels(n);
  int classes = static_cast<int>(n.fixed(labels.dim(0)));
  int64_t count = std::accumulate(sizes.begin(), sizes.end(), int64_t{0});
  if (count == 0) {
    Tensor x = features(n);
    return classified(
        n, with_offsets(n, dot_rows(x, rows_like(n, "coefficients", x, classes)), "rho"));
  }
  require(classes > 1 && std::ssize(sizes) == classes,
          "vectors_per_class does not fit the {} labels", classes);
  Tensor values = kernel_values(n, count);
  Tensors blocks = split(values, 1, to_shape(sizes));
  Tensors weights = split(rows_like(n, "coefficients", values, classes - 1), 1, to_shape(sizes));
  // [rows, class, the other classes in order]: what a class's vectors add to each of its decisions.
  Tensor shares =
      stack(map(interval(0, classes), [&](int c) { return dot_rows(blocks[c], weights[c]); }), 1);
  Extents firsts;
  Extents seconds;
  for (int first = 0; first < classes; ++first) {
    for (int second = first + 1; second < classes; ++second)
      firsts.push_back(first), seconds.push_back(second);
  }
  Tensor first = constant_vector(n, firsts);
  Tensor second = constant_vector(n, seconds);
  auto share = [&](Tensor own, Tensor other) {
    return take(merge_axes(shares, 1, 3), own * (classes - 1) + other, 1);
  };
  Tensor decisions = with_offsets(n, share(first, second - 1) + share(second, first), "rho");
  Tensor winners = unsqueeze(where(decisions > 0, first, second), {2});
  Tensor wins = sum(cast(equal(winners, arange(n.graph(), classes)), DType::I64), {1});
  return {take(labels, argmax(wins, 1), 0),
          regressed(n, classes == 2 ? concat({-decisions, decisions}, 1) : decisions)};
}

constexpr Operator kLinear[] = {
    {"ai.onnx.ml.LinearClassifier", 1, linear_classifier},
    {"ai.onnx.ml.LinearRegressor", 1,
     [](const Node& n) { return regressed(n, linear_scores(n, n.int_attr("targets", 1))); }},
    {"ai.onnx.ml.SVMClassifier", 1, svm_classifier},
    {"ai.onnx.ml.SVMRegressor", 1, svm_regressor},
};

}  // namespace

Operators ml_linear_operators() { return kLinear; }

}  // namespace braze::onnx
