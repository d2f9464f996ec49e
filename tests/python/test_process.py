"""Sessions among threads, forks, signals and limits."""

import os
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support import run_python, saved, session, small_integers

import braze

DENSE = "(float[n, 256] x) => (float[n, ?] y) { h = MatMul(x, w)\n y = Relu(h) }"
W = small_integers(256, 512)

# Its run ends only if something interrupts it.
ENDLESS = """(float[256, 256] x, int64 trips) => (float[256, 256] y) {
    y = Loop(trips, "", x) <body = step (int64 i, bool go, float[256, 256] a)
            => (bool on, float[256, 256] b) {
        on = Identity(go)
        b = MatMul(a, x)
    }>
}"""


@pytest.fixture
def dense(tmp_path):
    return saved(tmp_path / "dense.onnx", DENSE, w=W)


def test_many_threads_share_a_session():
    shared = session(DENSE, threads=2, w=W)

    def call(rows):
        x = small_integers(rows, 256)
        name, wanted = ("y", np.maximum(x @ W, 0)) if rows % 2 else ("h", x @ W)
        assert_array_equal(shared.run([name], {"x": x})[0], wanted)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(call, [*range(1, 100)] * 3))
    assert shared.compilations == 2


def test_pickle(dense, monkeypatch):
    monkeypatch.chdir(dense.parent)
    sessions = [braze.InferenceSession(dense.name), session(DENSE, w=W)]
    monkeypatch.chdir("/")
    x = small_integers(3, 256)
    for copy in pickle.loads(pickle.dumps(sessions)):
        assert_array_equal(copy.run(None, {"x": x})[0], np.maximum(x @ W, 0))


COUNT_THREADS = """
    import os, sys, numpy as np, braze
    from support import small_integers

    def added_threads(work):
        before = len(os.listdir("/proc/self/task"))
        work()
        return len(os.listdir("/proc/self/task")) - before

    def load(threads):
        global session
        session = braze.InferenceSession(sys.argv[1], braze.SessionOptions(threads))

    def run():
        return session.run(None, {"x": small_integers(500, 256)})[0]
"""


def test_a_forked_child_gets_all_threads_back(dense):
    script = """
    load(3)
    wanted = run()
    if os.fork() == 0:
        print(added_threads(run), np.array_equal(run(), wanted))
        session.run(["h"], {"x": small_integers(1, 256)})  # It can compile, too.
        sys.exit()
    assert os.wait()[1] == 0
    assert np.array_equal(run(), wanted)
    """
    assert run_python(COUNT_THREADS + script, dense) == "2 True\n"


@pytest.mark.parametrize("cores", [1, 2])
def test_the_default_thread_count_follows_the_affinity_mask(dense, cores):
    if len(os.sched_getaffinity(0)) < cores:
        pytest.skip(f"it needs {cores} cores")
    script = f"""
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:{cores}])
    print(1 + added_threads(lambda: (load(0), run())))
    """
    assert int(run_python(COUNT_THREADS + script, dense)) == cores


def test_it_needs_no_home(dense):
    nowhere = {"HOME": "/dev/null", "XDG_CACHE_HOME": "/dev/null", "TMPDIR": "/dev/null"}
    script = COUNT_THREADS + "    load(1); print(run().shape)"
    assert run_python(script, dense, env=os.environ | nowhere) == "(500, 512)\n"


def test_other_threads_go_on_and_ctrl_c_ends_a_run():
    script = f"""
import os, signal, threading, numpy as np
from support import session

signal.signal(signal.SIGINT, signal.default_int_handler)
loop, x = session({ENDLESS!r}, threads=2), np.eye(256, dtype=np.float32)
try:
    # The timer can fire only if the run has released the GIL.
    threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
    loop.run(None, {{"x": x, "trips": 10**15}})
except KeyboardInterrupt:
    print(np.array_equal(loop.run(None, {{"x": x, "trips": 2}})[0], x))
"""
    assert run_python(script) == "True\n"


def test_python_can_exit_while_a_daemon_thread_runs(dense):
    script = """
    import threading, time
    load(2)
    def forever():
        while True:
            run()
    threading.Thread(target=forever, daemon=True).start()
    time.sleep(0.1)
    print("done")
    """
    assert run_python(COUNT_THREADS + script, dense) == "done\n"


def test_weights_are_resident_once(tmp_path):
    w = np.random.default_rng(0).standard_normal((256, 100_000), np.float32)
    script = """
    import sys, braze
    from support import resident_mb, session, small_integers
    session("(float[n] x) => (float[n] y) { y = Neg(x) }")
    before = resident_mb()
    dense = braze.InferenceSession(sys.argv[1])
    dense.run(None, {"x": small_integers(1, 256)})
    print(resident_mb() - before)
    """
    grown = float(run_python(script, saved(tmp_path / "m.onnx", DENSE, w=w)))
    assert grown < 1.3 * w.nbytes / 2**20


def test_memory_comes_back_and_does_not_grow_with_shapes():
    script = """
    import numpy as np
    from support import resident_mb, session, small_integers
    graph = "(float[n, 8] x) => (float[n, 8] y) { g = Gemm<transB = 1>(x, x)\\n"
    graph += "t = Gemm<transA = 1>(g, x)\\n u = MatMul(g, t)\\n y = Neg(u) }"
    square = session(graph)

    def after(sizes):
        for rows in sizes:
            square.run(None, {"x": np.ones((rows, 8), np.float32)})
        return resident_mb()

    start = after(range(200, 0, -1))
    print(after([*range(1, 201)] * 20) - start, after([6000, *[4] * 100]) - start)
    """
    many_shapes, after_a_large_one = map(float, run_python(script).split())
    assert many_shapes < 2
    assert after_a_large_one < 20  # Its largest intermediate takes 137 MB.
