"""A small mixture-of-experts decoder with random 4-bit weights, and a cache of keys and values."""

from typing import Any

import braze as bz

WORDS, WIDTH, HEADS, SHARED_HEADS, EXPERTS, CHOSEN, LAYERS, CONTEXT = 500, 128, 4, 2, 6, 2, 2, 32
FEATURES = WIDTH // HEADS

Quantized = list[bz.array]  # Words, scales and biases.
Cache = list[list[bz.array]]


def random_weights(seed: int) -> dict[str, Any]:
    keys = iter(bz.random.split(bz.random.key(seed), 1 + 7 * LAYERS))

    def matrix(*shape: int) -> Quantized:
        return bz.quantize(bz.random.normal(shape, key=next(keys)) * shape[-1] ** -0.5)

    def layer() -> dict[str, Quantized]:
        return {
            "qkv": matrix((HEADS + 2 * SHARED_HEADS) * FEATURES, WIDTH),
            "out": matrix(WIDTH, WIDTH),
            "router": matrix(EXPERTS, WIDTH),
            "gate": matrix(EXPERTS, 192, WIDTH),
            "up": matrix(EXPERTS, 192, WIDTH),
            "down": matrix(EXPERTS, WIDTH, 192),
        }

    return {"words": matrix(WORDS, WIDTH), "layers": [layer() for _ in range(LAYERS)]}


def dense(x: bz.array, weights: Quantized) -> bz.array:
    words, scales, biases = weights
    return bz.quantized_matmul(x, words, scales, biases)


def attend(
    x: bz.array, layer: dict[str, Quantized], cache: list[bz.array], seen: bz.array
) -> tuple[bz.array, list[bz.array]]:
    heads = bz.swapaxes(bz.unflatten(dense(x, layer["qkv"]), -1, (-1, FEATURES)), 1, 2)
    q, k, v = bz.split(heads, [HEADS, HEADS + SHARED_HEADS], axis=1)
    q, k = (bz.rope(y, FEATURES, offset=seen) for y in (q, k))
    keys, values = (
        bz.slice_update(old, new, seen[None], 2) for old, new in zip(cache, (k, v), strict=True)
    )
    visible = bz.arange(CONTEXT) <= seen + bz.arange(x.shape[1])[:, None]
    mixed = bz.scaled_dot_product_attention(q, keys, values, mask=visible)
    return dense(bz.flatten(bz.swapaxes(mixed, 1, 2), 2), layer["out"]), [keys, values]


def consult(x: bz.array, layer: dict[str, Quantized]) -> bz.array:
    scores = dense(x, layer["router"])
    chosen = bz.argpartition(-scores, CHOSEN - 1)[..., :CHOSEN]

    def experts(y: bz.array, name: str) -> bz.array:
        words, scales, biases = layer[name]
        return bz.gather_qmm(y, words, scales, biases, rhs_indices=chosen)

    x = x[..., None, None, :]
    answers = experts(bz.swiglu(experts(x, "gate"), experts(x, "up")), "down")[..., 0, :]
    return (answers * bz.softmax(bz.take_along_axis(scores, chosen))[..., None]).sum(-2)


def decode(
    weights: dict[str, Any], tokens: bz.array, cache: Cache, seen: bz.array
) -> tuple[bz.array, Cache]:
    """The logits of `tokens`, which follow the `seen` ones in `cache`, and the cache after them."""
    words, scales, biases = (part[tokens] for part in weights["words"])
    x, after = bz.dequantize(words, scales, biases), []
    for layer, before in zip(weights["layers"], cache, strict=True):
        mixed, updated = attend(bz.rms_norm(x), layer, before, seen)
        x = x + mixed
        x = x + consult(bz.rms_norm(x), layer)
        after.append(updated)
    return dense(bz.rms_norm(x), weights["words"]), after


def empty_cache() -> Cache:
    return [[bz.zeros((1, SHARED_HEADS, CONTEXT, FEATURES))] * 2] * LAYERS


def main() -> None:
    weights, cache, text, seen = random_weights(0), empty_cache(), [3, 14, 15, 92, 65], 0
    step = bz.compile(lambda *args: decode(weights, *args))
    while len(text) < CONTEXT:
        logits, cache = step(bz.array([text[seen:]]), cache, bz.array(seen))
        seen = len(text)
        text.append(int(logits[0, -1].argmax()))
    print(*text)


if __name__ == "__main__":
    main()
