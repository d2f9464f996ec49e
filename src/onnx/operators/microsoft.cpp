// The fused operators of the domain com.microsoft, taken apart again.
#include <cmath>

#include "onnx/operators/activation_by_name.h"
#include "onnx/operators/window.h"
#include "ops/attention.h"
#include "ops/expect.h"

namespace braze::onnx {
namespace {

Tensor biased(const Node& n, Tensor x, int bias) { return affine(x, {}, n.optional_input(bias)); }

/// Whether each key may be seen, from a mask of 0 and 1 or from the ends of the keys that may.
Tensor read_key_mask(const Node& n, Tensor mask, Tensor scores) {
  if (mask.rank() == 2) return unsqueeze(mask > 0, {1, 2});
  if (mask.rank() == 3) return unsqueeze(mask > 0, {1});
  const Dim& batch = scores.dim(0);
  const Dim& count = with_rank(mask, 1, "a mask that has neither 2 nor 3 axes").dim(0);
  require_equal(n.graph(), (count - batch) * (count - 2 * batch), 0,
                "a mask of {} must hold the ends, or the ends and the starts, for a batch of {}",
                {count, batch});
  Tensors bounds = split(pad(cast(mask, DType::I64), {0}, {2 * batch - count}), 0, {batch, batch});
  Tensor key = arange(n.graph(), scores.dim(3));
  return (along(bounds[1], 0, 4) <= key) & (key < along(bounds[0], 0, 4));
}

Tensor masked_attention(const Node& n, Tensor queries, Tensor keys, Tensor values, Tensor mask,
                        Tensor bias) {
  double scale = n.float_attr("scale", 0);
  Tensor scores = attention_scores(queries, keys, scale != 0 ? std::optional(scale) : std::nullopt);
  scores = affine(scores, {}, bias);
  if (mask) {
    Tensor penalty = scalar(n.graph(), scores.dtype(), n.float_attr("mask_filter_value", -10000));
    scores = affine(scores, {}, where(read_key_mask(n, mask, scores), 0, penalty));
  }
  if (n.flag("unidirectional")) {
    scores = where(key_offsets(scores) <= scores.dim(3) - scores.dim(2), scores, -INFINITY);
  }
  return merge_heads(attend(softmax(scores, -1), values));
}

Tensors attention(const Node& n) {
  for (std::string_view option : {"do_rotary", "past_present_share_buffer"}) {
    require(!n.flag(option), "{} is not supported", option);
  }
  Tensor all = biased(n, matmul(n[0], n[1]), 2);
  Extents sizes = n.ints_attr("qkv_hidden_sizes");
  require(sizes.empty() || sizes.size() == 3, "qkv_hidden_sizes must be 3 sizes, not {}", sizes);
  Tensors qkv = map(sizes.empty() ? split_evenly(all, -1, 3) : split(all, -1, to_shape(sizes)),
                    [&](Tensor x) { return split_heads(x, n.int_attr("num_heads")); });
  if (n.has_input(4)) {
    Tensors past = split(n[4], 0, {1, 1});
    for (int i : {0, 1}) qkv[1 + i] = concat({at(past[i], 0, 0), qkv[1 + i]}, 2);
  }
  return {masked_attention(n, qkv[0], qkv[1], qkv[2], n.optional_input(3), n.optional_input(5)),
          n.wants_output(1) ? stack(part(qkv, 1), 0) : Tensor()};
}

/// The queries, keys and values in heads, from whichever packing the inputs have.
Tensors read_heads(const Node& n) {
  Tensors qkv;
  for (int i = 0; i < 3 && n.has_input(i); ++i) {
    if (n[i].rank() != 5) {
      qkv.push_back(n[i].rank() == 4 ? n[i] : split_heads(n[i], n.int_attr("num_heads")));
      continue;
    }
    for (Tensor x : split(n[i], 3, Shape(3 - i, 1))) qkv.push_back(swap_axes(at(x, 3, 0), 1, 2));
  }
  require(qkv.size() == 3, "the inputs do not make one query, one key and one value");
  if (!n.has_input(3)) return qkv;
  Tensors biases = split(n[3], 0, map(qkv, [](Tensor x) { return x.dim(1) * x.dim(3); }));
  // Keys and values that come in heads are a cache, which has its bias already.
  int projected = n.has_input(1) && n[1].rank() == 4 ? 1 : 3;
  for (int i = 0; i < projected; ++i) qkv[i] = qkv[i] + reshape(biases[i], {qkv[i].dim(1), 1, -1});
  return qkv;
}

Tensors multi_head_attention(const Node& n) {
  require(!n.has_input(8) && !n.has_input(9), "a shared cache buffer is not supported");
  require(!n.wants_output(3), "the output qk is not supported");
  Tensors qkv = read_heads(n);
  for (int i : {0, 1}) qkv[1 + i] = n.has_input(6) ? concat({n[6 + i], qkv[1 + i]}, 2) : qkv[1 + i];
  return {masked_attention(n, qkv[0], qkv[1], qkv[2], n.optional_input(4), n.optional_input(5)),
          qkv[1], qkv[2]};
}

double epsilon(const Node& n) { return n.float_attr("epsilon", 1e-12F); }

Tensors skip_layer_normalization(const Node& n) {
  Tensor x = biased(n, affine(n[0], {}, n[1]), 4);
  Moments stats = moments(x, {-1});
  return {affine(standardize(x, {-1}, epsilon(n)), n[2], n.optional_input(3)), stats.mean,
          inverse_deviation(stats.variance, epsilon(n)), x};
}

Tensors embed_layer_normalization(const Node& n) {
  Tensor words = with_rank(n[0], 2, "input_ids");
  require_at_most(n.graph(), n.has_input(8) ? 0 : words.dim(1), n[3].dim(0),
                  "there are {} tokens, but only {} position embeddings",
                  {words.dim(1), n[3].dim(0)});
  Tensor x = take(n[2], words, 0) +
             (n.has_input(8) ? take(n[3], n[8], 0) : narrow(n[3], 0, 0, words.dim(1)));
  if (n.has_input(1)) x = x + take(n[4], n[1], 0);
  Tensor lengths = n.has_input(7) ? sum(cast(equal(n[7], 1), DType::I32), {1})
                                  : zeros(n.graph(), {DType::I32, {words.dim(0)}});
  return {affine(standardize(x, {-1}, epsilon(n)), n[5], n[6]), lengths, x};
}

Tensor fused_matmul(const Node& n) {
  auto operand = [&](int i, std::string_view moves_batch, std::string_view transposes) {
    Tensor x = n.flag(moves_batch) ? move_axis(n[i], 0, -2) : n[i];
    return n.flag(transposes) && x.rank() > 1 ? swap_axes(x, -2, -1) : x;
  };
  return matmul(operand(0, "transBatchA", "transA"), operand(1, "transBatchB", "transB")) *
         n.float_attr("alpha", 1);
}

Tensor fused_conv(const Node& n) {
  Tensor y = convolve(n, n[0], n[1]);
  if (n.has_input(2)) y = affine(y, {}, along(n[2], 1, y.rank()));
  y = biased(n, y, 3);
  if (!n.has("activation")) return y;
  std::vector<float> listed = n.floats_attr("activation_params");
  std::deque<float> parameters(listed.begin(), listed.end());
  return activation_by_name(n.attr<std::string>("activation"), parameters, parameters)(y);
}

constexpr Operator kMicrosoft[] = {
    {"com.microsoft.Attention", 1, attention},
    {"com.microsoft.MultiHeadAttention", 1, multi_head_attention},
    {"com.microsoft.SkipLayerNormalization", 1, skip_layer_normalization},
    {"com.microsoft.EmbedLayerNormalization", 1, embed_layer_normalization},
    {"com.microsoft.Gelu", 1, [](const Node& n) { return gelu(n[0]); }},
    {"com.microsoft.BiasGelu", 1, [](const Node& n) { return gelu(biased(n, n[0], 1)); }},
    {"com.microsoft.FastGelu", 1, [](const Node& n) { return gelu_tanh(biased(n, n[0], 1)); }},
    {"com.microsoft.QuickGelu", 1,
     [](const Node& n) { return swish(n[0], n.float_attr("alpha", 1.702F)); }},
    {"com.microsoft.FusedMatMul", 1, fused_matmul},
    {"com.microsoft.FusedConv", 1, fused_conv},
};

}  // namespace

Operators microsoft_operators() { return kMicrosoft; }

}  // namespace braze::onnx
