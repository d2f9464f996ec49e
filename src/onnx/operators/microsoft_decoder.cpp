// The operators that ONNX Runtime's model builder writes language models in.
#include <cmath>

#include "onnx/node.h"
#include "ops/attention.h"
#include "ops/expect.h"
#include "ops/indexing.h"

namespace braze::onnx {
namespace {

/// `x` in heads, turned for `places`[batch, positions] by the input `cosines` and the one after it.
Tensor rotated(const Node& n, Tensor x, Tensor places, int cosines, bool interleaved) {
  auto angles = [&](int i) {
    return unsqueeze(widen(take(with_rank(n[i], 2, "a table of angles"), places, 0)), {1});
  };
  require_at_most(n.graph(), 2 * n[cosines].dim(-1), x.dim(3), "{} angles cannot turn {} features",
                  {n[cosines].dim(-1), x.dim(3)});
  return with_shape(rotate_pairs(x, angles(cosines), angles(cosines + 1), interleaved), x.shape(),
                    "the input and the positions");
}

/// Positions as i64[batch, `count`]. One number alone is the first of a run.
Tensor read_places(const Node& n, int i, const Dim& count) {
  Tensor places = cast(n[i], DType::I64);
  if (places.rank() == 2 && places.size() != 1) return places;
  return only_element(places, "position_ids") + unsqueeze(arange(n.graph(), count), {0});
}

Tensor rotary_embedding(const Node& n) {
  require(!n.flag("is_packed_batching"), "is_packed_batching is not supported");
  Tensor x = n[0];
  if (x.rank() != 4) {
    bool is_counted = n.int_attr("rotary_embedding_dim", 0) != 0;
    x = split_heads(x, is_counted ? n.int_attr("num_heads") : x.dim(-1) / (2 * n[2].dim(-1)));
  }
  Tensor y = rotated(n, x, read_places(n, 1, x.dim(2)), 2, n.flag("interleaved"));
  return n[0].rank() == 4 ? y : merge_heads(y);
}

/// The inputs of GroupQueryAttention.
enum : uint8_t {
  kQuery,
  kKey,
  kValue,
  kPastKey,
  kPastValue,
  kLastPlaces,
  kTotalLength,
  kCosines,
  kSines,
  kPlaces,
  kBias,
  kSinks,
  kInputCount,
};

/// Where a step's keys and values go among those of the past.
struct Placement {
  Dim length;     ///< Of the cache after the step.
  Tensor places;  ///< i64[batch or 1, positions]
  bool appends;   ///< Whether they follow the whole past, in every row.
};

Placement place(const Node& n, const Dim& past, const Dim& count) {
  Graph& graph = n.graph();
  Dim total = n.integer(kTotalLength);
  Tensor ends =
      cast(with_shape(reshape(n[kLastPlaces], {-1}), {n[kQuery].dim(0)}, "seqlens_k and the batch"),
           DType::I64) +
      1;
  Tensor steps = unsqueeze(arange(graph, count), {0});
  if (guess_equal(graph, total, past + count) &&
      guess_equal(graph, prim::bind(sum(abs(ends - (past + count)), {0}), {}), 0)) {
    return {past + count, steps + past, true};
  }
  // A first prompt starts at 0, and any padding follows it.
  Tensor starts = where(equal(from_size(graph, total), count), 0, ends - count);
  require_all((starts >= 0) & (ends <= total), "seqlens_k is out of range");
  return {sym::max(total, past), unsqueeze(starts, {1}) + steps, false};
}

Tensor updated(Tensor past, Tensor fresh, const Placement& placement) {
  if (placement.appends) return concat({past, fresh}, 2);
  Tensor room = pad(past, Shape(4), {0, 0, placement.length - past.dim(2), 0});
  Tensor places = broadcast_to(unsqueeze(placement.places, {1, 3}), fresh.shape());
  return scatter_elements(room, places, fresh, 2, Combine::Replace);
}

/// The softmax of `scores` beside one more score for each head, whose weight is dropped.
Tensor softmax_with_sinks(Tensor scores, Tensor sinks) {
  Tensor top = maximum(max(scores, {3}, kKeepDims), sinks);
  Tensor e = exp(scores - top);
  return e * (1 / (sum(e, {3}, kKeepDims) + exp(sinks - top)));
}

Tensor attention_weights(const Node& n, Tensor queries, Tensor keys, const Placement& placement) {
  double scale = n.float_attr("scale", 0);
  Tensor scores = attention_scores(queries, keys, scale != 0 ? std::optional(scale) : std::nullopt);
  if (double cap = n.float_attr("softcap", 0); cap > 0) scores = cap * tanh(scores / cap);
  if (n.has_input(kBias)) {
    Tensor bias = widen(with_rank(n[kBias], 4, "attention_bias"));
    scores = affine(scores, {}, pad(bias, Shape(4), {0, 0, 0, scores.dim(3) - bias.dim(3)}));
  }
  Tensor age = unsqueeze(placement.places, {1, 3}) - arange(n.graph(), scores.dim(3));
  int64_t window = n.int_attr("local_window_size", -1);
  scores = where(window > 0 ? (age >= 0) & (age < window) : age >= 0, scores, -INFINITY);
  if (n.has_input(kSinks)) return softmax_with_sinks(scores, along(widen(n[kSinks]), 1, 4));
  if (n.int_attr("smooth_softmax", 0) != 1) return softmax(scores, -1);
  return softmax_with_sinks(scores, scalar(n.graph(), scores.dtype(), 0));
}

Tensors group_query_attention(const Node& n) {
  require(!n.wants_output(3), "the output qk is not supported");
  for (int i = kInputCount; i < n.input_count(); ++i)
    require(!n.has_input(i), "input {} is not supported", i);
  int64_t heads = n.int_attr("num_heads");
  int64_t shared = n.int_attr("kv_num_heads");
  Tensors qkv = n.has_input(kKey)
                    ? Tensors{split_heads(n[kQuery], heads), split_heads(n[kKey], shared),
                              split_heads(n[kValue], shared)}
                    : split(split_heads(n[kQuery], heads + 2 * shared), 1, {heads, shared, shared});
  auto past = [&](int i) {
    return n.has_input(kPastKey) ? with_rank(n[kPastKey + i], 4, "the past")
                                 : narrow(qkv[1 + i], 2, 0, 0);
  };
  Placement placement = place(n, past(0).dim(2), qkv[0].dim(2));
  if (n.flag("do_rotary")) {
    Tensor places =
        n.has_input(kPlaces) ? read_places(n, kPlaces, qkv[0].dim(2)) : placement.places;
    for (int i : {0, 1})
      qkv[i] = rotated(n, widen(qkv[i]), places, kCosines, n.flag("rotary_interleaved"));
  }
  DType dtype = n[kQuery].dtype();
  Tensor keys = updated(past(0), cast(qkv[1], dtype), placement);
  Tensor values = updated(past(1), qkv[2], placement);
  Tensor y = attend(attention_weights(n, widen(qkv[0]), widen(keys), placement), widen(values));
  return {cast(merge_heads(y), dtype), keys, values};
}

Tensors simplified_layer_normalization(const Node& n) {
  Tensor x = widen(n[0]);
  Tensor power = mean(square(x), axes_from(x, n.axis(x, -1)), kKeepDims);
  Tensor inverse = inverse_deviation(power, n.float_attr("epsilon", 1e-5F));
  return {cast(affine(x * inverse, cast(n[1], x.dtype()), {}), n[1].dtype()),
          cast(inverse, DType::F32)};
}

Tensors skip_simplified_layer_normalization(const Node& n) {
  Tensor x = affine(affine(n[0], {}, n[1]), {}, n.optional_input(3));
  Tensor power = mean(square(x), {-1}, kKeepDims);
  Tensor inverse = inverse_deviation(power, n.float_attr("epsilon", 1e-12F));
  return {affine(x * inverse, n[2], {}), zeros(n.graph(), power.type()), inverse, x};
}

constexpr Operator kDecoder[] = {
    {"com.microsoft.GroupQueryAttention", 1, group_query_attention, kKeepsHalves},
    {"com.microsoft.RotaryEmbedding", 1, rotary_embedding},
    {"SimplifiedLayerNormalization", 1, simplified_layer_normalization, kKeepsHalves},
    {"com.microsoft.SkipSimplifiedLayerNormalization", 1, skip_simplified_layer_normalization},
};

}  // namespace

Operators microsoft_decoder_operators() { return kDecoder; }

}  // namespace braze::onnx
