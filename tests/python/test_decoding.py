"""The operators of language models, and caches that grow in place."""

import numpy as np
import pytest
from one_node import assert_close, build, check, integers, run_peer, start
from support import normal

import braze

GQA = "com.microsoft.GroupQueryAttention"
HEADS = {"num_heads": 6, "kv_num_heads": 2, "outputs": 3}
ANGLES = np.cos(normal(700, 16)), np.sin(normal(700, 16))


def step(past, count, ends=None, total=None):
    """The inputs for `count` more tokens. `past` holds the keys and the values."""
    batch, length = past[0].shape[0], past[0].shape[2] + count
    fresh = [np.roll(normal(batch, count, 32 * heads), i) for i, heads in enumerate([6, 2, 2])]
    last = np.int32(ends or [length] * batch) - 1
    return [*fresh, *past, last, np.int32(total or length), *ANGLES]


def history(batch, length):
    return [normal(batch, 2, length, 32), normal(batch, 2, length, 32)[..., ::-1].copy()]


@pytest.mark.parametrize(("batch", "past", "count"), [(2, 0, 19), (3, 37, 1), (1, 20, 5)])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"do_rotary": 1, "local_window_size": 7, "scale": 0.3},
        {"do_rotary": 1, "rotary_interleaved": 1, "softcap": 2.0, "smooth_softmax": 1},
    ],
)
def test_grouped_query_attention(batch, past, count, options):
    check(GQA, *step(history(batch, past), count), **HEADS, **options)


def test_packed_heads_bias_and_sinks():
    q, k, v, *rest = step(history(2, 9), 1)
    more = integers(0, 50, 2, 1), normal(2, 1, 1, 10), normal(6)
    check(GQA, np.concatenate([q, k, v], -1), None, None, *rest, *more, do_rotary=1, **HEADS)


@pytest.mark.parametrize(("past", "ends", "total"), [(9, [10, 6], 10), (16, [8, 5], 8)])
def test_rows_of_other_lengths(past, ends, total):
    model, feeds = build(GQA, step(history(2, past), 1, ends, total), do_rotary=1, **HEADS)
    (y, *cache), (wanted, *kept) = start(model).run(None, feeds), run_peer(model, feeds)
    assert_close(y, wanted)
    for got, other in zip(cache, kept, strict=True):
        assert got.shape == other.shape
        for row, end in enumerate(ends):
            assert_close(got[row, :, :end], other[row, :, :end])


@pytest.mark.parametrize("interleaved", [0, 1])
@pytest.mark.parametrize("places", [np.array([3]), integers(0, 50, 2, 5)])
def test_rotary_embedding(interleaved, places):
    op = "com.microsoft.RotaryEmbedding"
    check(op, normal(2, 5, 96), places, *ANGLES, interleaved=interleaved)
    settings = {"num_heads": 3, "rotary_embedding_dim": 32, "interleaved": interleaved}
    check(op, normal(2, 3, 5, 40), places, *ANGLES, **settings)


def test_simplified_normalizations():
    x, gain = normal(2, 5, 19), normal(19)
    check("SimplifiedLayerNormalization", x, gain, epsilon=1e-3)
    check("com.microsoft.SkipSimplifiedLayerNormalization", x, x[::-1] / 2, gain, -gain)


class Decoder:
    def __init__(self, dtype=np.float32):
        self.dtype = dtype
        self.model, _ = build(GQA, self.inputs(history(1, 1), 1), "dynamic", do_rotary=1, **HEADS)
        self.session = start(self.model)

    def inputs(self, past, count, scale=1):
        q, k, *rest = step(past, count)
        floats = [q, k * scale, *rest]
        return [x.astype(self.dtype, copy=False) if x.dtype.kind == "f" else x for x in floats]

    def __call__(self, past, count=1, scale=1):
        """The cache after a step, which is checked against onnxruntime."""
        feeds = {f"x{i}": np.asarray(x) for i, x in enumerate(self.inputs(past, count, scale))}
        results = self.session.run(None, feeds)
        wanted = run_peer(self.model, {name: x.copy() for name, x in feeds.items()})
        for pair in zip(results, wanted, strict=True):
            assert_close(*pair, 1e-5 if self.dtype == np.float32 else 4e-3)
        return results[1:]


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
def test_a_cache_that_is_fed_back_grows_in_place(dtype):
    decode, moves = Decoder(dtype), 0
    cache = decode(history(1, 0), 505)
    for _ in range(12):
        older, cache = cache, decode(cache)
        moves += not np.shares_memory(older[0], cache[0])
    assert (moves, decode.session.compilations) == (1, 1)


def test_a_long_cache_gives_the_same_bits_when_threads_share_out_its_keys():
    model, feeds = build(GQA, step(history(1, 600), 1), "dynamic", do_rotary=1, **HEADS)
    one, three = (start(model, threads).run(None, feeds)[0] for threads in (1, 3))
    assert_close(three, run_peer(model, feeds)[0])
    np.testing.assert_array_equal(one, three)


def test_an_older_cache_is_still_right():
    decode = Decoder()
    root = decode(history(1, 0), 5)
    first = decode(decode(root, scale=2))
    before = [x.copy() for x in root + first]
    second = decode(root, 3, scale=-1)
    decode([x[:, :, :4] for x in first], scale=5)
    decode([np.concatenate([a[:, :, :7], b[:, :, :7]]) for a, b in zip(first, second, strict=True)])
    for kept, wanted in zip(root + first, before, strict=True):
        np.testing.assert_array_equal(kept, wanted)
    with pytest.raises(ValueError, match="read-only"):
        first[0][...] = 0

    del first, kept
    assert np.shares_memory(root[0], decode(root)[0])


def test_a_cache_feeds_any_model():
    keys, _ = Decoder()(history(1, 0), 5)
    check("Neg", keys, wanted=-keys)


def test_work_for_other_outputs_is_skipped():
    decode = Decoder()
    feeds = {f"x{i}": np.asarray(x) for i, x in enumerate(decode.inputs(history(1, 4), 2))}
    for name, wanted in zip(["y0", "y1", "y2"], run_peer(decode.model, feeds), strict=True):
        assert_close(decode.session.run([name], feeds)[0], wanted)
    assert decode.session.compilations == 1


def test_a_position_past_the_angles_is_an_error():
    model, feeds = build(GQA, step(history(1, 700), 1), "dynamic", do_rotary=1, **HEADS)
    with pytest.raises(braze.Error, match="700 is out of range"):
        start(model).run(None, feeds)
