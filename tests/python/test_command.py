"""The `braze` command."""

import re
import subprocess

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support import COMMAND, ROOT, saved, small_integers

W, TABLE = small_integers(16, 24), small_integers(5, 16)
ENCODER = """(int64[batch, length] ids, float[batch, length, 1] gain)
        => (float[batch, length, 24] "out/y") {
    ["embed"] e = Gather(table, ids)
    ["scale"] s = Mul(e, gain)
    ["dense"] "out/y" = MatMul(s, w)
}"""


@pytest.fixture(autouse=True)
def in_a_folder_with_a_model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    saved("m.onnx", ENCODER, table=TABLE, w=W)


def braze(words, status=0):
    done = subprocess.run([COMMAND, *words.split()], capture_output=True, text=True, timeout=300)
    assert done.returncode == status, done.stderr
    return done.stdout + done.stderr


def test_run_reads_and_writes_npy():
    ids, gain = np.array([[0, 4, 2], [1, 1, 3]]), small_integers(2, 3, 1)
    np.save("ids.npy", ids)
    np.save("gain.npy", gain)
    printed = braze("run -i ids=ids.npy -i gain=gain.npy m.onnx -o results/new")
    assert "output  out/y: float32[2, 3, 24] [" in printed
    assert_array_equal(np.load("results/new/out_y.npy"), TABLE[ids] * gain @ W, strict=True)


def test_run_makes_up_inputs_and_gives_intermediates():
    braze("run m.onnx --shape ids=2x3 --fill ids=3,4 --fill gain=0.5 --get s -o .")
    assert_array_equal(np.load("s.npy"), TABLE[[[3, 4, 3], [4, 3, 4]]] / 2, strict=True)
    assert "float32[1, 1, 24]" in braze("run m.onnx --sample")


@pytest.mark.parametrize(
    ("dtype", "x"),
    [
        ("float", np.asfortranarray(small_integers(2, 3, 4))),
        ("double", small_integers(5).astype(">f8")),
        ("float16", np.array(2.5, np.float16)),
        ("uint8", np.zeros((2, 0), np.uint8)),
        ("bool", small_integers(7) > 0),
        ("string", np.array([["", "naïve"], ["日本語", "🙂"]]).T),
    ],
)
def test_npy_files_of_every_kind(dtype, x):
    saved("echo.onnx", f"({dtype}[] x) => ({dtype}[] y) {{ y = Identity(x) }}")
    np.save("x.npy", x)
    braze("run echo.onnx -i x=x.npy -o .")
    assert_array_equal(np.load("y.npy"), x.astype(x.dtype.newbyteorder("=")), strict=True)


def test_a_cut_off_npy_file_is_an_error(tmp_path):
    np.save("x.npy", np.zeros((2, 3), np.int64))
    whole = (tmp_path / "x.npy").read_bytes()
    for length in [0, 7, 11, 60, 128, len(whole) - 1]:
        (tmp_path / "x.npy").write_bytes(whole[:length])
        assert braze("run m.onnx -i ids=x.npy", 1).startswith("braze: x.npy: ")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("run m.onnx", 'input "ids" is missing: expected int64[batch, length]'),
        ("run none.onnx", "none.onnx"),
        ("run m.onnx -i ids", "expected NAME=VALUE"),
        ("run m.onnx -i ids=none.npy", "cannot read none.npy"),
        ("run m.onnx --fill ids=5", "index 5 is out of range [-5, 4]"),
        ("run m.onnx --sample -o m.onnx/y", "m.onnx/y"),
        ("bench m.onnx --shape x=1", 'no input "x": it takes ["ids", "gain"]'),
        ("bench m.onnx --shape ids=1xx2", 'got "1xx2"'),
        ("bench m.onnx --shape ids=7", "expected int64[batch, length], got int64[7]"),
        ("bench m.onnx --shape ids=-1x2", "negative"),
        ("explain m.onnx --target z80", "z80"),
    ],
)
def test_a_mistake_is_explained(words, message):
    assert message in braze(words, 1)


def test_bench():
    printed = braze("bench m.onnx --shape ids=3x50 --seconds 0.01 --threads 1")
    assert "gain: float32[3, 50, 1]" in printed
    median, fastest = map(
        float, re.search(r"(\S+) ms median .* fastest (\S+) ms", printed).groups()
    )
    assert 0 < fastest <= median


def test_explain_lists_kernels_with_their_sources():
    printed = braze("explain m.onnx --shape ids=4x64 --seconds 0.01")
    assert re.search(r"limit +[1-9]\d* GFLOP/s", printed)
    assert re.search(r"GFLOP/s +GB/s +limit +kernel +source nodes\n.*embed", printed)
    assert re.search(r"%  .*dense", printed)
    assert re.search(r"100\.0% .*%  all\n$", printed)


def test_explain_prints_the_ir_after_every_pass():
    passes = re.search(r"--after \S*\{(.*?)\}", braze("explain --help"))[1].split(",")
    printed = [braze(f"explain m.onnx --after {name}") for name in passes]
    assert all(printed)
    assert "contract" in printed[0]
    assert printed[0] != printed[-1]


def test_check():
    assert "every operator" in braze("check m.onnx")
    saved("odd.onnx", "(float[2] x) => (float[2] z) { a = acme.Frob(x)\n z = Quux(a) }")
    assert {"acme.Frob", "Quux"} <= set(braze("check odd.onnx", 1).split())


def test_verify_names_the_first_node_that_differs():
    graph = """(float[4000] x) => (float[4000] z) {
        ["exact"] a = Neg(x)
        ["rounded"] b = Erf(a)
        ["later"] z = Neg(b)
    }"""
    saved("erf.onnx", graph)
    assert "agrees" in braze("verify erf.onnx")
    # Generated code and the C library round some of these differently.
    assert '"rounded" (Erf)' in braze("verify erf.onnx --tolerance 0", 1)


def test_the_page_of_operators_is_current():
    page = (ROOT / "docs" / "operators.md").read_text()
    assert page == braze("operators"), "run `build/braze operators > docs/operators.md`"
