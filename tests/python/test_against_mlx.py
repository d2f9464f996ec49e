"""Layers, quantized weights and safetensors files against MLX."""

import runpy

import mlx.core as mx
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import ROOT, normal

import braze as bz


def theirs(tree):
    if isinstance(tree, dict):
        return {key: theirs(value) for key, value in tree.items()}
    return list(map(theirs, tree)) if isinstance(tree, list) else mx.array(np.asarray(tree))


def assert_close(got, wanted, tolerance=2e-5):
    assert got.shape == wanted.shape
    assert_allclose(np.asarray(got, "f"), np.array(wanted.astype(mx.float32)), tolerance, tolerance)


@pytest.mark.parametrize("traditional", [False, True])
@pytest.mark.parametrize("offset", [np.int32(3), np.array([0, 9], "i4")])
def test_rope(traditional, offset):
    x, settings = normal(2, 3, 5, 16), {"traditional": traditional, "base": 500.0, "scale": 0.5}
    wanted = mx.fast.rope(mx.array(x), 12, offset=theirs(offset), **settings)
    assert_close(bz.rope(x, 12, offset=offset, **settings), wanted)


def test_norms():
    x, weight, bias = normal(3, 50), normal(50), normal(50)[::-1].copy()
    assert_close(bz.rms_norm(x, weight, 0.1), mx.fast.rms_norm(*theirs([x, weight]), 0.1))
    assert_close(
        bz.layer_norm(x, None, bias, 0.1),
        mx.fast.layer_norm(mx.array(x), None, mx.array(bias), 0.1),
    )


@pytest.mark.parametrize("mask", [None, "causal", normal(1, 6, 70, 90) > 0, normal(70, 90)])
def test_attention(mask):
    qkv = [normal(2, 6, 70, 16), normal(2, 2, 90, 16), normal(2, 2, 90, 8)]
    is_array = isinstance(mask, np.ndarray)
    got = bz.scaled_dot_product_attention(
        *qkv, **({"mask": mask} if is_array else {"causal": bool(mask)})
    )
    wanted = mx.fast.scaled_dot_product_attention(
        *theirs(qkv), scale=0.25, mask=theirs(mask) if is_array else mask
    )
    assert_close(got, wanted)


@pytest.mark.parametrize(
    ("x", "w", "settings"),
    [
        ((2, 40, 24), (24, 4, 1), {"groups": 24, "padding": 3, "dilation": 2}),
        ((1, 33, 6), (10, 3, 3), {"groups": 2, "stride": 2}),
        ((2, 9, 11, 5), (17, 3, 2, 5), {"padding": (1, 0), "stride": (1, 2)}),
    ],
)
def test_convolutions(x, w, settings):
    convolve = mx.conv1d if len(x) == 3 else mx.conv2d
    assert_close(
        bz.conv(normal(*x), normal(*w), **settings),
        convolve(*theirs([normal(*x), normal(*w)]), **settings),
    )


@pytest.mark.parametrize(("bits", "group"), [(2, 32), (3, 64), (4, 64), (5, 32), (6, 128), (8, 64)])
def test_quantized_weights_have_the_same_layout(bits, group):
    w, settings = normal(40, 256), {"group_size": group, "bits": bits}
    w[0] = 0
    ours, wanted = bz.quantize(w, **settings), mx.quantize(mx.array(w), **settings)
    assert_array_equal(ours[0], np.array(wanted[0]))
    assert_close(bz.dequantize(*ours, **settings), mx.dequantize(*wanted, **settings))
    for transpose, x in (True, normal(15, 256)), (False, normal(3, 40)):
        product = mx.quantized_matmul(mx.array(x), *wanted, transpose=transpose, **settings)
        multiply = bz.compile(lambda x, t=transpose: bz.quantized_matmul(x, *ours, t, **settings))
        assert_close(multiply(x), product, 1e-4)
        assert_close(bz.quantized_matmul(x, *ours, transpose, **settings), product, 1e-4)


def test_gathered_products():
    x, w = normal(4, 2, 64), bz.quantize(normal(5, 32, 64))
    left, right = np.array([[3], [0]], "u4"), np.array([4, 4, 1], "u4")
    wanted = mx.gather_qmm(
        *theirs([x, *w]), lhs_indices=mx.array(left), rhs_indices=mx.array(right)
    )
    assert_close(bz.gather_qmm(x, *w, left, right), wanted, 1e-4)


def decode_in_mlx(weights, tokens):
    """The example's decoder for a whole text at once, with every expert dequantized."""
    x = mx.dequantize(*weights["words"])[tokens]
    for layer in weights["layers"]:
        heads = mx.quantized_matmul(mx.fast.rms_norm(x, None, 1e-5), *layer["qkv"])
        q, k, v = mx.split(heads.reshape(1, -1, 8, 32).swapaxes(1, 2), [4, 6], axis=1)
        q, k = (mx.fast.rope(y, 32, traditional=False, base=1e4, scale=1, offset=0) for y in (q, k))
        mixed = mx.fast.scaled_dot_product_attention(q, k, v, scale=32**-0.5, mask="causal")
        x = x + mx.quantized_matmul(mixed.swapaxes(1, 2).flatten(2), *layer["out"])
        h = mx.fast.rms_norm(x, None, 1e-5)
        scores = mx.quantized_matmul(h, *layer["router"])
        shares = mx.softmax(mx.where(scores >= mx.sort(scores)[..., -2:-1], scores, -np.inf), -1)
        gate, up, down = (
            mx.dequantize(*layer[name]).swapaxes(1, 2) for name in ("gate", "up", "down")
        )
        answers = ((h @ gate) * mx.sigmoid(h @ gate) * (h @ up)) @ down
        x = x + (answers * shares[0].T[..., None]).sum(0)
    return mx.quantized_matmul(mx.fast.rms_norm(x, None, 1e-5), *weights["words"])


def test_the_mixture_of_experts_example():
    example = runpy.run_path(ROOT / "examples" / "experts.py")
    weights, cache = example["random_weights"](1), example["empty_cache"]()
    tokens = np.random.default_rng(0).integers(0, 500, (1, 12))
    wanted = decode_in_mlx(theirs(weights), mx.array(tokens))
    step = bz.compile(lambda *args: example["decode"](weights, *args))
    for start, end in (0, 9), (9, 10), (10, 12):
        logits, cache = step(tokens[:, start:end], cache, np.int64(start))
        assert_close(logits, wanted[:, start:end], 2e-4)


def test_safetensors_go_both_ways(tmp_path):
    ours = {"a/b é": bz.array(normal(3, 5), bz.bfloat16), "flag": bz.array(True), "n": bz.arange(3)}
    path, other = tmp_path / "ours.safetensors", tmp_path / "theirs.safetensors"
    bz.save(path, ours, {"note": "text"})
    mx.save_safetensors(str(other), *mx.load(str(path), return_metadata=True))
    back, metadata = bz.load(other, return_metadata=True)
    other.write_bytes(b"")
    assert metadata == {"note": "text"}
    assert {k: (x.dtype, x.tolist()) for k, x in back.items()} == {
        k: (x.dtype, x.tolist()) for k, x in ours.items()
    }


def test_a_damaged_file_is_named_and_a_failed_save_loses_nothing(tmp_path):
    path = tmp_path / "weights.safetensors"
    bz.save(path, {"w": normal(4)})
    whole = path.read_bytes()
    with pytest.raises(bz.Error, match="out of range"):
        bz.save(path, {"w": bz.ones(2)[[5]]})
    assert path.read_bytes() == whole
    damages = {
        whole[:-1]: "cut off", whole[:4]: "too short", b"<html>" * 9: "no safetensors file",
        whole.replace(b"[4]", b"[5]"): "do not make", whole.replace(b"F32", b"C64"): "dtype C64",
        whole.replace(b"shape", b"shope"): "header is damaged",
    }  # fmt: skip
    for data, message in damages.items():
        path.write_bytes(data)
        with pytest.raises(bz.Error, match=f"weights.safetensors: .*{message}"):
            bz.load(path)
