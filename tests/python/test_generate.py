"""Text from a small decoder with random weights."""

import json
import subprocess
import sys

import numpy as np
import onnx
import onnxruntime
import pytest
from support import normal
from tokenizers import Tokenizer, models, pre_tokenizers

import braze

WORDS = [f"w{i}" for i in range(300)]
CONTEXT = 400
DECODER = """
<ir_version: 10, opset_import: ["" : 21, "com.microsoft" : 1]>
decoder (int64[B,S] input_ids, int64[B,L] attention_mask,
         float[B,2,T,D] "past_key_values.0.key", float[B,2,T,D] "past_key_values.0.value")
    => (float[B,S,300] logits, float[B,2,L,D] "present.0.key", float[B,2,L,D] "present.0.value")
    <int64 one = {1}, int64[1] last = {1}> {
  x = Gather(embeddings, input_ids)
  qkv = MatMul(x, projection)
  lengths = ReduceSum<keepdims=0>(attention_mask, last)
  ends = Sub(lengths, one)
  places = Cast<to=6>(ends)
  shape = Shape(attention_mask)
  length = Gather(shape, one)
  total = Cast<to=6>(length)
  y, "present.0.key", "present.0.value" =
    com.microsoft.GroupQueryAttention<num_heads=4, kv_num_heads=2, do_rotary=1>(
      qkv, "", "", "past_key_values.0.key", "past_key_values.0.value", places, total, cos, sin)
  z = com.microsoft.SkipSimplifiedLayerNormalization(y, x, gain)
  logits = MatMul(z, head)
}"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("decoder")
    angles = np.outer(np.arange(CONTEXT), 0.5 ** np.arange(8)).astype(np.float32)
    weights = {"embeddings": normal(300, 64), "projection": normal(64, 128) / 4, "gain": normal(64)}
    weights |= {"head": normal(64, 300) / 4, "cos": np.cos(angles), "sin": np.sin(angles)}
    model = onnx.parser.parse_model(DECODER)
    model.graph.initializer.extend(onnx.numpy_helper.from_array(w, n) for n, w in weights.items())
    onnx.save(model, folder / "model.onnx")
    tokenizer = Tokenizer(models.WordLevel({word: i for i, word in enumerate(WORDS)}, "w0"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.save(str(folder / "tokenizer.json"))
    settings = {"head_dim": 16, "max_position_embeddings": CONTEXT}
    settings["chat_template"] = "w1 {{ messages[0].content }} w2"
    (folder / "config.json").write_text(json.dumps(settings))
    return folder


def logits_after(folder, ids):
    """By onnxruntime, with no cache."""
    empty = np.zeros((1, 2, 0, 16), np.float32)
    feeds = {"input_ids": np.array([ids]), "attention_mask": np.ones((1, len(ids)), np.int64)}
    feeds |= {"past_key_values.0.key": empty, "past_key_values.0.value": empty}
    return onnxruntime.InferenceSession(folder / "model.onnx").run(None, feeds)[0][0]


@pytest.mark.parametrize("length", [1, 7, 290])
def test_greedy_text_is_that_of_onnxruntime(folder, length):
    model = braze.LanguageModel(folder)
    generation = braze.generate(model, " ".join(WORDS[5 : 5 + length]), max_tokens=30)
    text = "".join(generation)
    wanted = logits_after(folder, generation.prompt_tokens + generation.tokens).argmax(-1)
    assert generation.tokens == list(wanted[length - 1 : -1])
    assert text == "".join(f" {WORDS[token]}" for token in generation.tokens)
    assert (len(generation.tokens), model.session.compilations) == (30, 1)


def test_sampling_follows_the_odds(folder):
    model, logits = braze.LanguageModel(folder), logits_after(folder, [7])[0]

    def draws(**sampling):
        texts = (braze.generate(model, "w7", max_tokens=1, seed=i, **sampling) for i in range(800))
        return np.bincount([WORDS.index("".join(text).strip()) for text in texts], minlength=300)

    odds = np.exp(logits / 0.7) / np.exp(logits / 0.7).sum()
    best = np.argsort(-odds)
    np.testing.assert_allclose(draws(temperature=0.7) / 800, odds, atol=0.05)
    assert set(draws(temperature=0.7, top_k=3).nonzero()[0]) == set(best[:3])
    enough = 1 + (odds[best].cumsum() < 0.6).sum()
    assert set(draws(temperature=0.7, top_p=0.6).nonzero()[0]) == set(best[:enough])


def test_where_text_ends(folder):
    model = braze.LanguageModel(folder)
    whole = list(braze.generate(model, "w7 w8", max_tokens=10**6))
    assert len(whole) == CONTEXT - 1
    model.settings["eos_token_id"] = [WORDS.index(whole[5].strip())]
    assert list(braze.generate(model, "w7 w8")) == whole[: whole.index(whole[5])]


def test_mistakes(folder, tmp_path):
    for prompt in ["", "w1 " * (CONTEXT + 1)]:
        with pytest.raises(braze.Error, match=f"the model takes 1 to {CONTEXT}"):
            next(braze.generate(folder, prompt))
    with pytest.raises(braze.Error, match="top_p"):
        braze.generate(folder, "w1", top_p=0)
    with pytest.raises(braze.Error, match=r"has no model\.onnx"):
        braze.generate(tmp_path, "w1")


def test_the_command(folder):
    command = [sys.executable, "-m", "braze.generate", folder, "w7", "--chat", "--max-tokens", "9"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert done.stdout == "".join(braze.generate(folder, "w1 w7 w2", max_tokens=9)) + "\n"
    assert done.stderr.startswith("Read 3 tokens") and "tokens a second" in done.stderr
