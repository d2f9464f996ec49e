"""The cache of compiled code: a hit gives the same answers, and nothing in it can give others."""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import pytest
from support import run_python

import braze

TEXT = """
<ir_version: 10, opset_import: ["" : 22, "ai.onnx.ml" : 3]>
cached (float[N,96] x, int64[1] axes, bool flag) => (y, found, names) {
    h = MatMul(x, w)
    y = If(flag) <then_branch = a () => (t) { t = MatMul(h, w) },
                  else_branch = b () => (e) { e = Neg(h) }>
    total = ReduceSum(x, axes)
    found = NonZero(total)
    best = ArgMax<axis = 1, keepdims = 0>(x)
    names = ai.onnx.ml.LabelEncoder<keys_int64s = [0, 95], values_strings = ["a", "z"]>(best)
}
"""
X = np.arange(3 * 96, dtype=np.float32).reshape(3, 96) / 96


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("BRAZE_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def save(path, seed, external=False):
    model = onnx.parser.parse_model(TEXT)
    weights = np.random.default_rng(seed).standard_normal((96, 96), np.float32)
    model.graph.initializer.append(onnx.numpy_helper.from_array(weights, "w"))
    path.with_suffix(".data").unlink(missing_ok=True)
    onnx.save(model, path, save_as_external_data=external, location=f"{path.stem}.data")
    return weights


def check(model, weights, axis=1):
    feeds = {"x": X, "axes": np.array([axis]), "flag": True}
    y, found, names = braze.InferenceSession(model).run(None, feeds)
    np.testing.assert_allclose(y, X @ weights @ weights, rtol=1e-4, atol=1e-3)
    np.testing.assert_array_equal(found, np.nonzero(X.sum(axis, keepdims=True)))
    assert list(names) == ["z"] * 3


def inodes(folder):
    return {entry.name: entry.stat().st_ino for entry in folder.iterdir()}


def test_a_second_load_uses_a_private_entry_that_holds_no_large_weights(folder, tmp_path):
    weights = save(tmp_path / "m.onnx", 0)
    check(tmp_path / "m.onnx", weights)
    stored = inodes(folder)
    check(tmp_path / "m.onnx", weights)
    assert len(stored) == 1
    assert inodes(folder) == stored
    assert folder.stat().st_mode & 0o077 == 0
    assert weights[0, :4].tobytes() not in next(folder.iterdir()).read_bytes()


@pytest.mark.parametrize("external", [False, True])
def test_other_weights_or_other_axes_get_other_code(folder, tmp_path, external):
    for seed in 0, 1:
        weights = save(tmp_path / "m.onnx", seed, external)
        for axis in 1, 0, 0:
            check(tmp_path / "m.onnx", weights, axis)
    assert len(inodes(folder)) == 2


@pytest.mark.parametrize("damage", [lambda b: b[: len(b) // 2], lambda b: b[:-9] + b"x" * 9, bytes])
def test_a_damaged_entry_is_replaced(folder, tmp_path, damage):
    weights = save(tmp_path / "m.onnx", 0)
    check(tmp_path / "m.onnx", weights)
    (entry,) = folder.iterdir()
    whole = entry.read_bytes()
    entry.write_bytes(damage() if damage is bytes else damage(whole))
    check(tmp_path / "m.onnx", weights)
    assert entry.stat().st_size == len(whole)


def test_processes_may_write_at_once(folder, tmp_path):
    weights = save(tmp_path / "m.onnx", 0)
    script = "import test_cache as t, numpy as np; t.check(sys.argv[1], np.load(sys.argv[2]))"
    np.save(tmp_path / "w.npy", weights)
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: run_python(script, tmp_path / "m.onnx", tmp_path / "w.npy"), "abc"))
    assert len(inodes(folder)) == 1
    check(tmp_path / "m.onnx", weights)


def test_the_oldest_entries_make_room(folder, tmp_path):
    folder.mkdir(0o700)
    for age, name in enumerate(["new.code", "old.code", "other.txt"]):
        (folder / name).touch()
        os.truncate(folder / name, 200 << 20)
        os.utime(folder / name, (0, 1000 - age))
    check(tmp_path / "m.onnx", save(tmp_path / "m.onnx", 0))
    assert {"new.code", "old.code", "other.txt"} - inodes(folder).keys() == {"old.code"}


def test_nothing_is_kept_for_bytes_or_in_a_folder_that_others_can_write(folder, tmp_path):
    weights = save(tmp_path / "m.onnx", 0)
    folder.mkdir(0o700)
    check((tmp_path / "m.onnx").read_bytes(), weights)
    folder.chmod(0o777)
    check(tmp_path / "m.onnx", weights)
    assert not inodes(folder)


def test_it_runs_where_no_folder_can_be_made(tmp_path, monkeypatch):
    monkeypatch.setenv("BRAZE_CACHE", str(tmp_path / "m.onnx" / "cache"))
    check(tmp_path / "m.onnx", save(tmp_path / "m.onnx", 0))
