// Attention in its several forms, and the other operators of transformer blocks.
#include "ops/attention.h"

#include <cmath>

#include "onnx/scope.h"
#include "ops/einsum.h"
#include "ops/expect.h"
#include "ops/recurrence.h"

namespace braze::onnx {
namespace {

std::optional<double> read_scale(const Node& n) {
  return n.has("scale") ? std::optional(n.float_attr("scale", 1)) : std::nullopt;
}

/// What attn_mask adds to `scores`.
Tensor mask_bias(const Node& n, Tensor scores) {
  Tensor nothing = scalar(n.graph(), scores.dtype(), 0);
  if (!n.has_input(3)) return nothing;
  Tensor bias =
      n[3].dtype() == DType::Bool ? where(n[3], nothing, -INFINITY) : cast(n[3], scores.dtype());
  if (n.opset() < 24 || bias.rank() == 0 || bias.dim(-1) == 1) return bias;
  require_at_most(n.graph(), bias.dim(-1), scores.dim(3),
                  "the mask covers {} keys, but there are {}", {bias.dim(-1), scores.dim(3)});
  Shape after(bias.rank());
  after.back() = scores.dim(3) - bias.dim(-1);
  return pad(bias, Shape(bias.rank()), after, -INFINITY);
}

/// Whether the causal rule, the window and the padding let each query see each key.
Tensor visibility(const Node& n, Tensor scores) {
  Tensor visible = scalar(n.graph(), DType::Bool, 1);
  Tensor ahead = key_offsets(scores);
  if (n.has_input(6)) {
    Tensor counts =
        along(with_shape(n[6], {scores.dim(0)}, "nonpad_kv_seqlen and the batch"), 0, 4);
    visible = arange(n.graph(), scores.dim(3)) < counts;
    if (!n.has_input(4)) ahead = ahead - (counts - scores.dim(2));
  }
  if (n.has_input(4)) ahead = ahead - n[4].dim(2);
  int64_t left = n.int_attr("left_window_size", -1);
  int64_t right = n.flag("is_causal") ? 0 : n.int_attr("right_window_size", -1);
  if (left >= 0) visible = visible & (ahead >= -left);
  return right >= 0 ? visible & (ahead <= right) : visible;
}

Tensors attention(const Node& n) {
  bool is_packed = n[0].rank() == 3;
  auto heads = [&](int i, std::string_view count) {
    return is_packed ? split_heads(n[i], n.int_attr(count)) : n[i];
  };
  require(n.has_input(4) == n.has_input(5), "past_key and past_value must be given together");
  auto with_past = [&](int past, Tensor x) {
    return n.has_input(past) ? concat({n[past], x}, 2) : x;
  };
  Tensor keys = with_past(4, heads(1, "kv_num_heads"));
  Tensor values = with_past(5, heads(2, "kv_num_heads"));

  Tensor scores = attention_scores(widen(heads(0, "q_num_heads")), widen(keys), read_scale(n));
  double cap = n.float_attr("softcap", 0);
  Tensor capped = cap > 0 ? cap * tanh(scores / cap) : scores;
  Tensor bias = where(visibility(n, scores), mask_bias(n, scores), -INFINITY);
  bool is_masked = bias != scalar(n.graph(), bias.dtype(), 0);
  Tensor biased = is_masked ? affine(capped, {}, bias) : capped;
  bool is_wide = n.dtype_attr("softmax_precision", DType::F32) == DType::F64;
  Tensor weights = cast(softmax(is_wide ? cast(biased, DType::F64) : biased, -1), scores.dtype());
  Tensor y = attend(weights, cast(values, weights.dtype()));
  if (is_masked) {
    // A query that sees no key has NaN for weights. Mending that last leaves the chain plain.
    Tensor is_blind = equal(max(along(bias, 4 - bias.rank(), 4), {3}, kKeepDims), -INFINITY);
    y = where(is_blind, 0, y);
    weights = where(is_blind, 0, weights);
  }
  int64_t stage = n.int_attr("qk_matmul_output_mode", 0);
  require(0 <= stage && stage <= 3, "qk_matmul_output_mode cannot be {}", stage);
  return {cast(is_packed ? merge_heads(y) : y, n[0].dtype()), keys, values,
          cast(Tensors{scores, capped, biased, weights}[stage], n[0].dtype())};
}

/// `x` after the subgraph `name`, if the node has one.
Tensor modified(const Node& n, std::string_view name, Tensor x) {
  if (!n.has(name)) return x;
  const GraphDef& body = n.subgraph(name);
  require(body.inputs.size() == 1 && body.outputs.size() == 1,
          "{} must have one input and one output", name);
  Traceds results =
      n.scope().nested(n.scope().region()).run(body, {x}, n.scope().find(body.captures));
  require(results[0].form == Form::Tensor, "{} must give a tensor", name);
  return with_shape(results[0].parts[0], x.shape(), "the input and the output of a modifier");
}

Tensor flex_attention(const Node& n) {
  Tensor scores = attention_scores(n[0], n[1], read_scale(n));
  DType precision = n.dtype_attr("softmax_precision", scores.dtype());
  Tensor weights = softmax(widen(modified(n, "score_mod", cast(scores, precision))), -1);
  return attend(cast(modified(n, "prob_mod", cast(weights, precision)), n[2].dtype()), n[2]);
}

Tensor rotary_embedding(const Node& n) {
  bool is_packed = n[0].rank() == 3;
  Tensor x = is_packed ? split_heads(n[0], n.int_attr("num_heads")) : with_rank(n[0], 4, "X");
  int64_t rotated = n.int_attr("rotary_embedding_dim", 0);
  auto angles = [&](int i) {
    Tensor table = n.has_input(3) ? take(n[i], n[3], 0) : n[i];
    same_size(n.graph(), 2 * with_rank(table, 3, "the cosines and sines").dim(2),
              rotated > 0 ? rotated : x.dim(3), "twice the cache's width and the rotated features");
    return unsqueeze(table, {1});
  };
  Tensor y = rotate_pairs(x, angles(1), angles(2), n.flag("interleaved"));
  return is_packed ? merge_heads(y) : y;
}

Tensors linear_attention(const Node& n) {
  int rule = n.choice("update_rule", {"gated_delta", "gated", "delta", "linear"});
  require(n.has_input(4) == (rule < 2),
          "decay must be given for the gated rules, and only for them");
  require(n.has_input(5) == (rule % 2 == 0),
          "beta must be given for the delta rules, and only for them");
  int64_t key_heads = n.int_attr("kv_num_heads");
  int64_t heads = n.int_attr("v_num_heads", 0) == 0 ? key_heads : n.int_attr("v_num_heads");
  int64_t output_heads = std::max(heads, n.int_attr("q_num_heads"));
  // [steps, batch, heads, features]
  auto sequence = [&](int i, const Dim& packed, int64_t wanted) {
    return move_axis(repeat_heads(split_heads(cast(n[i], DType::F32), packed), wanted), 2, 0);
  };
  Tensor queries = sequence(0, n.int_attr("q_num_heads"), output_heads);
  Tensor keys = sequence(1, key_heads, heads);
  Tensor values = sequence(2, heads, heads);
  for (Tensor x : filter(Tensors{n[1], n[2], n.optional_input(4), n.optional_input(5)},
                         [](Tensor x) { return bool(x); })) {
    same_size(n.graph(), x.dim(1), queries.dim(0), "the lengths of the sequences");
  }
  Tensor decays = n.has_input(4) ? exp(sequence(4, heads, heads)) : Tensor();
  Tensor rates = n.has_input(5) ? sequence(5, n[5].dim(-1), heads) : Tensor();
  Type type{DType::F32, {keys.dim(1), heads, keys.dim(3), values.dim(3)}};
  Tensor start = n.has_input(3)
                     ? with_shape(cast(n[3], DType::F32), type.shape, "past_state and the state")
                     : zeros(n.graph(), type);

  Tensors results =
      recur({start}, {queries, keys, values, decays, rates}, {}, [&](const Moment& now) {
        Tensor state = now.state[0];
        Tensor key = now.slices[1];
        Tensor value = now.slices[2];
        if (Tensor decay = now.slices[3]) state = state * unsqueeze(decay, {3});
        if (Tensor rate = now.slices[4])
          value = rate * (value - einsum("bhkv,bhk->bhv", {state, key}));
        state = state + einsum("bhk,bhv->bhkv", {key, value});
        Tensor output = einsum("bhk,bhkv->bhv", {now.slices[0], repeat_heads(state, output_heads)});
        return n.wants_output(2) ? Tensors{state, output, state} : Tensors{state, output};
      });
  double scale = n.float_attr("scale", 0);
  Tensor y = scale != 0 ? results[1] * scale
                        : results[1] / sqrt(from_size(n.graph(), keys.dim(3), DType::F32));
  DType kept = n[n.has_input(3) ? 3 : 0].dtype();
  return {cast(merge_axes(swap_axes(y, 0, 1), 2, 4), n[0].dtype()), cast(results[0], kept),
          n.wants_output(2) ? cast(swap_axes(results[2], 0, 1), kept) : Tensor()};
}

Tensors causal_conv_with_state(const Node& n) {
  Tensor x = with_rank(n[0], 3, "the input");
  Slide slide{.kernel = with_rank(n[1], 3, "the weight").dim(2),
              .dilation = n.int_attr("dilation", 1)};
  require(0 < slide.dilation && slide.dilation <= INT32_MAX, "the dilation cannot be {}",
          slide.dilation);
  require_at_most(n.graph(), 1, slide.kernel, "the kernel is empty");
  Type past{x.dtype(), {x.dim(0), x.dim(1), slide.span() - 1}};
  Tensor all = concat({n.has_input(3) ? with_shape(n[3], past.shape, "past_state and the history")
                                      : zeros(n.graph(), past),
                       x},
                      2);
  Shape shape = join(x.shape(), Shape{slide.kernel});
  Index i = axes_of(shape);
  Tensor taps = prim::view(all, shape, {i[0], i[1], i[2] + i[3] * slide.dilation});
  Tensor weights = with_shape(n[1], {x.dim(1), 1, slide.kernel}, "the weight and the channels");
  Tensor y = prim::contract(taps, broadcast_to(weights, shape), 1);
  if (n.has_input(2)) y = affine(y, {}, along(n[2], 1, 3));
  return {n.choice("activation", {"none", "silu", "swish"}) == 0 ? y : swish(y),
          narrow(all, 2, x.dim(2), past.shape[2])};
}

Tensor grouped_matmul(const Node& n) {
  Tensor y =
      einsum(n.flag("transB") ? "mk,msnk->msn" : "mk,mskn->msn", {n[0], take(n[1], n[2], 0)});
  return n.has_input(3) ? affine(y, {}, take(n[3], n[2], 0)) : y;
}

constexpr Operator kAttention[] = {
    {"Attention", 23, attention, kKeepsHalves},
    {"ai.onnx.preview.FlexAttention", 1, flex_attention},
    {"RotaryEmbedding", 23, rotary_embedding},
    {"LinearAttention", 27, linear_attention, kKeepsHalves},
    {"CausalConvWithState", 27, causal_conv_with_state},
    {"GroupedMatMul", 29, grouped_matmul},
};

}  // namespace

Operators attention_operators() { return kAttention; }

}  // namespace braze::onnx
