"""Real models from the Hugging Face hub, against onnxruntime."""

import re

import numpy as np
import onnxruntime
import pytest
from huggingface_hub import hf_hub_download
from support import ROOT, run_python

import braze


@pytest.fixture(scope="module")
def minilm():
    try:
        return hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
    except OSError as error:
        pytest.skip(f"the hub does not answer: {error}")


def test_one_minilm_session_serves_every_batch_size_and_length(minilm):
    ours, theirs = braze.InferenceSession(minilm), onnxruntime.InferenceSession(minilm)
    random = np.random.default_rng(0)
    for batch, length in [(1, 16), (1, 1), (5, 1), (3, 37), (1, 512), (8, 128), (2, 2)]:
        mask = np.arange(length) < np.linspace(length, length / 2, batch)[:, None]
        ids = random.integers(1000, 30000, (batch, length)) * mask
        feeds = {"input_ids": ids, "attention_mask": mask * 1, "token_type_ids": ids % 2}
        (got,), (wanted,) = ours.run(None, feeds), theirs.run(None, feeds)
        assert got.shape == wanted.shape
        assert np.linalg.norm(got - wanted) <= 1e-5 * np.linalg.norm(wanted), (batch, length)
    assert ours.compilations == 1


@pytest.mark.usefixtures("minilm")
def test_the_readme_example():
    script = re.search(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1]
    assert run_python(script) == re.search(r"# (.*\n)$", script)[1]
