// Losses, and the steps of optimisers.
#include "onnx/node.h"
#include "ops/expect.h"
#include "ops/indexing.h"

namespace braze::onnx {
namespace {

Tensor likelihood_loss(const Node& n, Tensor log_probabilities) {
  Shape shape = log_probabilities.shape();
  shape.erase(shape.begin() + normalize_axis(1, log_probabilities.rank()));
  Tensor labels = cast(with_shape(n[1], shape, "the labels and the samples"), DType::I64);
  Tensor is_ignored = n.has("ignore_index") ? equal(labels, n.int_attr("ignore_index"))
                                            : full(n.graph(), {DType::Bool, shape}, 0);
  labels = where(is_ignored, 0, labels);
  require_all(labels >= 0, "a label is negative, and is not ignore_index");
  Tensor chosen = squeeze(gather_elements(log_probabilities, unsqueeze(labels, {1}), 1), {1});
  Tensor weights = n.has_input(2) ? take(with_rank(n[2], 1, "the weights"), labels, 0)
                                  : scalar(n.graph(), chosen.dtype(), 1);
  Tensor losses = where(is_ignored, 0, -chosen * weights);
  int reduction = n.choice("reduction", {"mean", "sum", "none"});
  if (reduction == 2) return losses;
  Axes all = axes_from(losses);
  return reduction == 1 ? sum(losses, all)
                        : sum(losses, all) / sum(where(is_ignored, 0, weights), all);
}

Tensors softmax_cross_entropy_loss(const Node& n) {
  Tensor log_probabilities = log_softmax(n[0], 1);
  return {likelihood_loss(n, log_probabilities), log_probabilities};
}

/// One tensor under optimisation.
struct Variable {
  Tensor rate;
  Tensor count;  ///< Of the steps so far.
  Tensor value;
  Tensor gradient;  ///< With that of the penalty on the norm.
  Tensors history;
};

/// The inputs after the first two, and the outputs, list one role for all variables, then the next.
/// `update` gives the new value, and then the new history.
template <int kHistories, Tensors (*kUpdate)(const Node&, const Variable&)>
Tensors optimize(const Node& n) {
  int count = (n.input_count() - 2) / (2 + kHistories);
  require(count > 0 && n.input_count() == 2 + count * (2 + kHistories),
          "{} inputs are not a rate, a count and {} for each variable", n.input_count(),
          2 + kHistories);
  Tensors results(static_cast<size_t>(count) * (1 + kHistories));
  for (int i = 0; i < count; ++i) {
    Tensors own =
        map(interval(0, 2 + kHistories), [&](int role) { return n[2 + role * count + i]; });
    Tensors updated =
        kUpdate(n, {cast(n[0], own[0].dtype()), cast(n[1], own[0].dtype()), own[0],
                    n.float_attr("norm_coefficient", 0) * own[0] + own[1], part(own, 2)});
    for (int role = 0; role <= kHistories; ++role) results[role * count + i] = updated[role];
  }
  return results;
}

Tensors adagrad(const Node& n, const Variable& v) {
  Tensor rate = v.rate / (1 + v.count * n.float_attr("decay_factor", 0));
  Tensor squares = v.history[0] + square(v.gradient);
  return {v.value - rate * v.gradient / (sqrt(squares) + n.float_attr("epsilon", 1e-6F)), squares};
}

Tensors momentum(const Node& n, const Variable& v) {
  float alpha = n.attr<float>("alpha");
  Tensor velocity =
      alpha * v.history[0] + where(v.count > 0, n.attr<float>("beta") * v.gradient, v.gradient);
  bool looks_ahead = n.choice("mode", {"standard", "nesterov"}) == 1;
  return {v.value - v.rate * (looks_ahead ? v.gradient + alpha * velocity : velocity), velocity};
}

Tensors adam(const Node& n, const Variable& v) {
  double alpha = n.float_attr("alpha", 0.9F);
  double beta = n.float_attr("beta", 0.999F);
  Tensor first = alpha * v.history[0] + (1 - alpha) * v.gradient;
  Tensor second = beta * v.history[1] + (1 - beta) * square(v.gradient);
  auto warmth = [&](double decay) { return 1 - apply(ScalarOp::Pow, decay, v.count); };
  Tensor rate = where(v.count > 0, v.rate * sqrt(warmth(beta)) / warmth(alpha), v.rate);
  Tensor moved = v.value - rate * first / (sqrt(second) + n.float_attr("epsilon", 1e-6F));
  return {(1 - n.float_attr("norm_coefficient_post", 0)) * moved, first, second};
}

constexpr Operator kTraining[] = {
    {"NegativeLogLikelihoodLoss", 12, [](const Node& n) { return likelihood_loss(n, n[0]); }},
    {"SoftmaxCrossEntropyLoss", 12, softmax_cross_entropy_loss},
    {"ai.onnx.preview.training.Adagrad", 1, optimize<1, adagrad>},
    {"ai.onnx.preview.training.Momentum", 1, optimize<1, momentum>},
    {"ai.onnx.preview.training.Adam", 1, optimize<2, adam>},
};

}  // namespace

Operators training_operators() { return kTraining; }

}  // namespace braze::onnx
