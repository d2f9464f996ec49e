"""The standard's attention operators and losses, at shapes that its own tests leave out."""

import numpy as np
import pytest
from one_node import check, integers, run
from support import normal, session

import braze


def attended(q, k, v, visible):
    k, v = (x.repeat(q.shape[1] // x.shape[1], 1).astype(np.float64) for x in (k, v))
    weights = np.exp(q @ k.swapaxes(2, 3) / q.shape[3] ** 0.5) * visible
    return (weights @ v / weights.sum(-1, keepdims=True).clip(1e-300)).astype(np.float32)


@pytest.mark.parametrize(("queries", "past"), [(1, 9), (19, 0), (5, 21)])
def test_grouped_causal_attention_with_a_cache(queries, past):
    q, k, v = (
        normal(2, 6, queries, 8),
        normal(2, 2, past + queries, 8),
        normal(2, 2, past + queries, 5),
    )
    mask = integers(0, 3, 2, 1, queries, past + queries) > 0
    mask[1, 0, 0] = False
    wanted = [attended(q, k, v, mask & np.tri(queries, past + queries, past, bool)), k, v]
    (old_k, new_k), (old_v, new_v) = np.split(k, [past], 2), np.split(v, [past], 2)
    check("Attention", q, new_k, new_v, mask, old_k, old_v, is_causal=1, opset=24, wanted=wanted)


@pytest.mark.parametrize("interleaved", [0, 1])
def test_rotary_embedding(interleaved):
    angles, positions = normal(11, 3), integers(0, 11, 2, 5)
    settings = {"interleaved": interleaved, "num_heads": 3, "rotary_embedding_dim": 6}
    check(
        "RotaryEmbedding", normal(2, 5, 30), np.cos(angles), np.sin(angles), positions, **settings
    )


def test_linear_attention_is_causal_attention_without_softmax():
    q, k, v = normal(2, 7, 4), normal(2, 7, 4)[::-1], normal(2, 7, 3)
    wanted = [np.tril(q @ k.swapaxes(1, 2)) @ v / 2, (k.swapaxes(1, 2) @ v)[:, None]]
    settings = {"q_num_heads": 1, "kv_num_heads": 1, "update_rule": "linear", "opset": 27}
    check("LinearAttention", q, k, v, **settings, wanted=wanted)


@pytest.mark.parametrize("reduction", ["none", "sum", "mean"])
def test_cross_entropy(reduction):
    inputs = normal(3, 5, 7), integers(-1, 5, 3, 7), np.abs(normal(5))
    check("SoftmaxCrossEntropyLoss", *inputs, ignore_index=-1, reduction=reduction, outputs=2)
    with pytest.raises(braze.Error, match="a label is negative"):
        run("SoftmaxCrossEntropyLoss", *inputs, reduction=reduction)


MASKINGS = {
    "add": ("t = Add(s, m)", lambda seen: np.where(seen, 0, np.finfo("f").min).astype("f")),
    "select": ("b = Cast<to = 9>(m)  t = Where(b, s, lowest)", lambda seen: seen.astype("f")),
}


@pytest.mark.parametrize("masking", MASKINGS)
@pytest.mark.parametrize("keys", [96, 131, "n"])
def test_keys_that_are_hidden_from_a_block_of_queries_change_nothing(masking, keys):
    line, encode = MASKINGS[masking]
    graph = f"""(float[3, 2, 100, 16] q, float[3, 2, 16, {keys}] k, float[3, 2, {keys}, 16] v,
                 float[3, 1, 100, {keys}] m) => (y)
                {{ s = MatMul(q, k)  {line}  p = Softmax(t)  y = MatMul(p, v) }}"""
    count = 150 if keys == "n" else keys
    q, k, v = normal(3, 2, 100, 16), normal(3, 2, 16, count), normal(3, 2, count, 16)
    seen = np.tri(100, count, dtype=bool) & (np.arange(count) < np.reshape([17, 70, 99], (3, 1, 1)))
    seen[1, 60, -1] = True
    seen[2, 5] = False  # The lowest float absorbs each score, so this row weighs all keys alike.
    blind = ~seen.any(-1, keepdims=True)
    wanted = attended(q * 4 * ~blind[:, None], k.swapaxes(2, 3), v, (seen | blind)[:, None])
    feeds = {"q": q, "k": k, "v": v, "m": encode(seen[:, None])}
    lowest = np.array(np.finfo("f").min)
    one, three = (session(graph, n, lowest=lowest).run(None, feeds)[0] for n in (1, 3))
    np.testing.assert_allclose(one, wanted, atol=1e-5)
    np.testing.assert_array_equal(one, three)


@pytest.mark.parametrize("poisoned", ["k", "v"])
def test_a_nan_under_the_mask_still_spreads(poisoned):
    graph = """(float[40, 16] q, float[16, n] k, float[n, 24] v, float[n] m) => (y)
               { s = MatMul(q, k)  t = Add(s, m)  p = Softmax(t)  y = MatMul(p, v) }"""
    mask = np.where(np.arange(131) < 20, 0, -np.inf).astype("f")
    feeds = {"q": normal(40, 16), "k": normal(16, 131), "v": normal(131, 24), "m": mask}
    feeds[poisoned][-1, -1] = np.nan
    (y,) = session(graph).run(None, feeds)
    assert np.isnan(y).all(0).tolist() == [poisoned == "k"] * 23 + [True]
