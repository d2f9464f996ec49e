"""Text from a decoder in the layout of Hugging Face's ONNX exports."""

from __future__ import annotations  # Or naming numpy.random would load it, with 6 MB.

import json
import os
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from braze._core import Error
from braze._session import InferenceSession, NodeArg, SessionOptions

MODEL_FILES = ["model.onnx", "onnx/model.onnx"]
TOKENS_AT_ONCE = 256  # Of a prompt. More are no faster, and take more memory.
DTYPES = {"tensor(float)": "float32", "tensor(float16)": "float16", "tensor(int32)": "int32"}


@dataclass(frozen=True)
class Sampling:
    """How to choose each token. A temperature of 0 takes the likeliest."""

    temperature: float = 0
    top_k: int = 0
    top_p: float = 1
    seed: int | None = None

    def __post_init__(self) -> None:
        if not (self.temperature >= 0 and self.top_k >= 0 and 0 < self.top_p <= 1):
            raise Error(f"{self} needs temperature >= 0, top_k >= 0 and 0 < top_p <= 1")

    def choose(self, logits: np.ndarray, random: np.random.Generator) -> int:
        if self.temperature == 0:
            return int(logits.argmax())
        weights = np.exp((logits.astype(np.float64) - logits.max()) / self.temperature)
        if self.top_k or self.top_p < 1:
            best = np.sort(weights)[::-1][: self.top_k or None]
            totals = best.cumsum()
            weights[weights < best[totals.searchsorted(self.top_p * totals[-1])]] = 0
        totals = weights.cumsum()
        return int(totals.searchsorted(random.random() * totals[-1], "right"))


def _find(model: str | os.PathLike[str], file: str | None) -> tuple[Path, Path]:
    """The folder and the ONNX file, from the hub unless `model` is a folder here."""
    folder, files = Path(model), [file] if file else MODEL_FILES
    if not folder.is_dir():
        from huggingface_hub import snapshot_download

        patterns = ["*.json", "*.jinja", *(f"{name}*" for name in files)]
        try:
            folder = Path(snapshot_download(str(model), allow_patterns=patterns))
        except (OSError, ValueError) as error:
            raise Error(f"{model} is no folder, and the hub does not give it: {error}") from error
    for name in files:
        if (folder / name).is_file():
            return folder, folder / name
    raise Error(f"{model} has no {' or '.join(files)}: name its ONNX file with `file`")


def _read_settings(folder: Path) -> dict[str, Any]:
    """The folder's configurations as one dictionary."""
    settings: dict[str, Any] = {}
    for name in ["config", "genai_config", "generation_config", "tokenizer_config"]:
        if (path := folder / f"{name}.json").is_file():
            settings |= json.loads(path.read_bytes())
    if (path := folder / "chat_template.jinja").is_file():
        settings["chat_template"] = path.read_text("utf-8")
    nested: dict[str, Any] = settings.get("model", {})
    return {**nested, **nested.get("decoder", {}), **settings}


class LanguageModel:
    """A decoder and its tokenizer, loaded once for many prompts."""

    def __init__(
        self,
        model: str | os.PathLike[str],
        file: str | None = None,
        sess_options: SessionOptions | None = None,
    ) -> None:
        from tokenizers import Tokenizer

        folder, path = _find(model, file)
        if not (folder / "tokenizer.json").is_file():
            raise Error(f"{model} has no tokenizer.json")
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.tokenizer.no_truncation()
        self.tokenizer.no_padding()
        self.settings = _read_settings(folder)
        self.session = InferenceSession(path, sess_options)
        self._inputs = {port.name: port for port in self.session.get_inputs()}
        self._pasts = [name for name in self._inputs if name.startswith("past_key_values.")]
        self._presents = [name.replace("past_key_values", "present") for name in self._pasts]
        if not self._pasts:
            raise Error(f"{path} is no decoder with a cache: it has no past_key_values inputs")

    def encode(self, prompt: str, chat: bool = False) -> list[int]:
        """With `chat`, the prompt is a user's message in the model's template."""
        if not chat:
            return list(self.tokenizer.encode(prompt).ids)
        from jinja2.sandbox import ImmutableSandboxedEnvironment

        if not isinstance(template := self.settings.get("chat_template"), str):
            raise Error("the model has no chat template")
        templates = ImmutableSandboxedEnvironment(trim_blocks=True, lstrip_blocks=True)
        special = {name: self.settings.get(name) for name in ["bos_token", "eos_token"]}
        text = templates.from_string(template).render(
            {name: t["content"] if isinstance(t, dict) else t or "" for name, t in special.items()},
            messages=[{"role": "user", "content": prompt}],
            add_generation_prompt=True,
        )
        return list(self.tokenizer.encode(text, add_special_tokens=False).ids)

    def continuation(self, ids: Sequence[int], sampling: Sampling) -> Iterator[int]:
        """The tokens after `ids`, until one ends the text or the context is full."""
        limit = self._setting("context_length", "max_position_embeddings", "n_positions") or np.inf
        if not 0 < len(ids) <= limit:
            raise Error(f"the prompt has {len(ids)} tokens, and the model takes 1 to {limit}")
        ends = np.ravel(self.settings.get("eos_token_id", []))
        random = np.random.default_rng(sampling.seed)
        cache = [self._empty(self._inputs[name]) for name in self._pasts]
        *first, token = ids
        for start in range(0, len(first), TOKENS_AT_ONCE):
            cache = self._run(self._presents, first[start : start + TOKENS_AT_ONCE], cache)
        while cache[0].shape[2] < limit:
            logits, *cache = self._run(["logits", *self._presents], [token], cache)
            token = sampling.choose(logits[0, -1], random)
            if token in ends:
                return
            yield token

    def _setting(self, *names: str) -> Any:
        return next(filter(None, map(self.settings.get, names)), None)

    def _empty(self, past: NodeArg) -> np.ndarray:
        _, heads, _, size = past.shape
        if not isinstance(heads, int):
            heads = self._setting("num_key_value_heads", "num_attention_heads", "n_head")
        if not isinstance(size, int):
            size = self._setting("head_size", "head_dim")
            size = size or self.settings["hidden_size"] // self.settings["num_attention_heads"]
        return np.empty((1, heads, 0, size), DTYPES[past.type])

    def _run(self, outputs: list[str], ids: list[int], cache: list[np.ndarray]) -> list[Any]:
        seen = cache[0].shape[2]
        offered = {
            "input_ids": np.array([ids]),
            "attention_mask": np.ones((1, seen + len(ids)), np.int64),
            "position_ids": np.arange(seen, seen + len(ids))[None],
            "use_cache_branch": np.array([seen > 0]),
        }
        feeds = {
            name: value.astype(DTYPES.get(self._inputs[name].type, value.dtype), copy=False)
            for name, value in offered.items()
            if name in self._inputs
        }
        return self.session.run(outputs, feeds | dict(zip(self._pasts, cache, strict=True)))


class Generation:
    """Pieces of text as the model writes them, and how long it has taken."""

    def __init__(self, model: LanguageModel, ids: list[int], most: int, sampling: Sampling) -> None:
        self.prompt_tokens = ids
        self.tokens: list[int] = []
        self.prompt_seconds = 0.0
        """Up to the first token."""
        self.seconds = 0.0
        """After it. The caller's time between pieces does not count."""
        self._pieces = self._write(model, most, model.continuation(ids, sampling))

    @property
    def tokens_per_second(self) -> float:
        return (len(self.tokens) - 1) / self.seconds if self.seconds else 0

    def __iter__(self) -> Generation:
        return self

    def __next__(self) -> str:
        return next(self._pieces)

    def _write(self, model: LanguageModel, most: int, tokens: Iterator[int]) -> Iterator[str]:
        from tokenizers.decoders import DecodeStream

        text = DecodeStream(self.prompt_tokens, skip_special_tokens=True)
        while len(self.tokens) < most:
            start = time.perf_counter()
            if (token := next(tokens, None)) is None:
                return
            if self.tokens:
                self.seconds += time.perf_counter() - start
            else:
                self.prompt_seconds = time.perf_counter() - start
            self.tokens.append(token)
            if piece := text.step(model.tokenizer, token):
                yield piece


def generate(
    model: LanguageModel | str | os.PathLike[str],
    prompt: str,
    *,
    max_tokens: int = 256,
    chat: bool = False,
    temperature: float = 0,
    top_k: int = 0,
    top_p: float = 1,
    seed: int | None = None,
) -> Generation:
    """Continues `prompt`. `model` may be a folder, or a name on the Hugging Face hub."""
    sampling = Sampling(temperature, top_k, top_p, seed)
    loaded = model if isinstance(model, LanguageModel) else LanguageModel(model)
    return Generation(loaded, loaded.encode(prompt, chat), max_tokens, sampling)
