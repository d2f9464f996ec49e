"""Model files: where they lie, what may be wrong with them, and what may happen to them."""

import numpy as np
import onnx
import pytest
from numpy.testing import assert_array_equal
from support import model, saved, small_integers

import braze

DENSE = "(float[n, 32] x) => (float[n, ?] y) { h = MatMul(x, w)\n y = Neg(h) }"
X = small_integers(2, 32)
SMALL, LARGE = small_integers(32, 64), small_integers(32, 150_000)


def save_with_external_data(path, w):
    onnx.save(model(DENSE, w=w), path, save_as_external_data=True, location="weights.bin")
    return path


def assert_runs(session, w):
    assert_array_equal(session.run(None, {"x": X})[0], -(X @ w))


def assert_compiles_again(session, w):
    assert_array_equal(session.run(["h"], {"x": X})[0], X @ w)


def test_a_path_or_bytes(tmp_path):
    path = saved(tmp_path / "modèle.onnx", DENSE, w=SMALL)
    for source in [path, str(path), path.read_bytes(), bytearray(path.read_bytes())]:
        session = braze.InferenceSession(source)
        assert_runs(session, SMALL)
        assert_compiles_again(session, SMALL)


def test_external_data_behind_the_links_of_a_hub_cache(tmp_path, monkeypatch):
    blobs, snapshot = tmp_path / "blobs", tmp_path / "snapshots" / "abc"
    blobs.mkdir()
    snapshot.mkdir(parents=True)
    save_with_external_data(snapshot / "model.onnx", SMALL)
    for name, blob in [("model.onnx", "1f"), ("weights.bin", "2e")]:
        (snapshot / name).rename(blobs / blob)
        (snapshot / name).symlink_to(f"../../blobs/{blob}")
    for folder, path in [(tmp_path, "snapshots/abc/model.onnx"), (snapshot, "model.onnx")]:
        monkeypatch.chdir(folder)
        assert_runs(braze.InferenceSession(path), SMALL)


@pytest.mark.parametrize("location", ["../weights.bin", "a/../../weights.bin", "{}/weights.bin"])
def test_external_data_outside_the_folder_is_refused(tmp_path, location):
    moved = onnx.load(save_with_external_data(tmp_path / "m.onnx", SMALL), load_external_data=False)
    moved.graph.initializer[0].external_data[0].value = location.format(tmp_path)
    (tmp_path / "inner" / "a").mkdir(parents=True)
    (tmp_path / "inner" / "m.onnx").write_bytes(moved.SerializeToString())
    with pytest.raises(braze.Error, match="outside"):
        braze.InferenceSession(tmp_path / "inner" / "m.onnx")


def test_missing_external_data_is_named(tmp_path):
    path = save_with_external_data(tmp_path / "m.onnx", SMALL)
    (tmp_path / "weights.bin").unlink()
    with pytest.raises(braze.Error, match=r"weights\.bin"):
        braze.InferenceSession(path)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12\n", "Git LFS"),
        (b"<!DOCTYPE html>\n<html><body>Sign in</body></html>", "HTML"),
        (model(DENSE, w=SMALL).SerializeToString()[:4000], "cut"),
        (b"", "empty"),
    ],
    ids=["lfs", "html", "cut-off", "empty"],
)
def test_a_failed_download_says_which_it_is(tmp_path, content, message):
    (tmp_path / "m.onnx").write_bytes(content)
    with pytest.raises(braze.Error, match=rf"m\.onnx.*{message}"):
        braze.InferenceSession(tmp_path / "m.onnx")


def test_a_missing_file_and_a_folder(tmp_path):
    with pytest.raises(braze.Error, match=r"none\.onnx.*No such file"):
        braze.InferenceSession(tmp_path / "none.onnx")
    with pytest.raises(braze.Error, match="directory"):
        braze.InferenceSession(tmp_path)


def overwrite(path):
    with path.open("r+b") as file:
        file.write(np.full(path.stat().st_size, 0x41, np.uint8))


def truncate(path):
    path.write_bytes(b"")


def replace(path):
    path.unlink()
    path.write_bytes(b"other")


@pytest.mark.parametrize("damage", [overwrite, truncate, replace])
@pytest.mark.parametrize("external", [False, True], ids=["inline", "external"])
@pytest.mark.parametrize("w", [SMALL, LARGE], ids=["small", "large"])
def test_changing_the_files_changes_no_result(tmp_path, damage, external, w):
    path = tmp_path / "m.onnx"
    session = braze.InferenceSession(
        save_with_external_data(path, w) if external else saved(path, DENSE, w=w)
    )
    for file in tmp_path.iterdir():
        damage(file)
    assert_runs(session, w)
    if w is SMALL or damage is replace:
        assert_compiles_again(session, w)
    else:
        with pytest.raises(braze.Error, match="rewritten after it was loaded"):
            session.run(["h"], {"x": X})
    assert_runs(session, w)
