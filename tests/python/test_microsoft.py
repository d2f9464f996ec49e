"""The fused operators of com.microsoft, against onnxruntime."""

import numpy as np
import pytest
from one_node import check, integers
from support import normal

MASKS = {
    "none": None,
    "ends": np.int32([5, 2]),
    "keys": np.int32([[1, 0, 1, 1, 0], [1, 1, 1, 1, 1]]),
    "pairs": integers(0, 2, 2, 5, 5, dtype=np.int32) | np.eye(5, dtype=np.int32),
}


@pytest.mark.parametrize("mask", [*MASKS.values(), np.int32([5, 4, 0, 2])])
def test_attention_masks(mask):
    inputs = normal(2, 5, 7), normal(7, 36) / 3, normal(36), mask
    check("com.microsoft.Attention", *inputs, num_heads=3)


def test_attention_options():
    inputs = normal(2, 5, 7), normal(7, 36) / 3, normal(36), None
    past, bias = normal(2, 2, 3, 6, 4), normal(1, 3, 5, 5)
    check("com.microsoft.Attention", *inputs, past, num_heads=3, unidirectional=1, outputs=2)
    sizes = [9, 9, 18]
    check(
        "com.microsoft.Attention",
        *inputs,
        None,
        bias,
        num_heads=3,
        qkv_hidden_sizes=sizes,
        scale=0.2,
    )


@pytest.mark.parametrize("mask", MASKS)
def test_multi_head_attention_masks(mask):
    inputs = normal(2, 5, 12), -normal(2, 5, 12)[::-1], normal(2, 5, 6), normal(30), MASKS[mask]
    check("com.microsoft.MultiHeadAttention", *inputs, num_heads=3)


def test_multi_head_attention_caches():
    op, q, past = "com.microsoft.MultiHeadAttention", normal(2, 4, 12), normal(2, 3, 6, 4)
    check(op, q, past, -past, normal(36), num_heads=3)
    check(
        op,
        q,
        -q,
        2 * q,
        None,
        None,
        normal(2, 1, 4, 10),
        past,
        -past,
        num_heads=3,
        unidirectional=1,
        outputs=3,
    )


@pytest.mark.parametrize("skip", [(2, 5, 19), (1, 5, 19), (5, 19)])
def test_skip_layer_normalization(skip):
    inputs = 2 * normal(2, 5, 19), normal(*skip), normal(19), 1 + normal(19), -normal(19)
    check("com.microsoft.SkipLayerNormalization", *inputs, epsilon=1e-3)


@pytest.mark.parametrize("positions", [None, integers(0, 8, 1, 5, dtype=np.int32)])
def test_embed_layer_normalization(positions):
    ids = integers(0, 30, 2, 5, dtype=np.int32), integers(0, 2, 2, 5, dtype=np.int32)
    tables = normal(30, 19), normal(8, 19), normal(2, 19), normal(19), -normal(19)
    mask = np.int32([[1, 1, 1, 0, 0], [1, 1, 1, 1, 1]])
    check("com.microsoft.EmbedLayerNormalization", *ids, *tables, mask, positions, outputs=3)


def test_activations():
    x, bias = 3 * normal(3, 19), normal(19)
    check("com.microsoft.Gelu", x)
    check("com.microsoft.BiasGelu", x, bias)
    check("com.microsoft.FastGelu", x)
    check("com.microsoft.FastGelu", x, bias)
    check("com.microsoft.QuickGelu", x, alpha=1.5)


def test_fused_matmul():
    check("com.microsoft.FusedMatMul", normal(2, 5, 3), normal(7, 5), transA=1, transB=1, alpha=0.5)
    check(
        "com.microsoft.FusedMatMul",
        normal(3, 2, 4, 5),
        normal(7, 2, 4, 5),
        transBatchA=1,
        transBatchB=1,
        transB=1,
    )


@pytest.mark.parametrize(
    ("activation", "parameters"),
    [("Relu", None), ("LeakyRelu", [0.1]), ("Clip", [-1.0, 2.0]), ("HardSigmoid", [0.1, 0.4])],
)
def test_fused_conv(activation, parameters):
    inputs = normal(2, 3, 6, 5), normal(4, 3, 3, 2), normal(4), normal(2, 4, 4, 4)
    check("com.microsoft.FusedConv", *inputs, activation=activation, activation_params=parameters)
