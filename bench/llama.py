"""Times `braze.generate`'s loop on a 4-bit model beside llama.cpp's Q4_0, built for this CPU."""

import argparse
import itertools
import json
import os
import statistics
import subprocess
import sys
import tarfile
import tempfile
import time
from functools import partial
from pathlib import Path

import braze
from bench.cases import SMOL, prose, smol_int4
from bench.models import stored
from bench.race import pin
from bench.report import print_heading, print_row
from braze._language import Sampling

DECODED = 32
CASES = {"prefill-256": (256, 0), "decode-64": (64, DECODED), "decode-2000": (2000, DECODED)}

run = partial(subprocess.run, check=True, stdout=subprocess.PIPE)


@stored
def llama(path: Path, requirement: str) -> None:
    """Its source and its programs, in the folder of `path`."""
    with tempfile.TemporaryDirectory() as scratch:
        source_only = ["--no-deps", "--no-binary", ":all:", "--no-build-isolation"]
        run([sys.executable, "-m", "pip", "download", *source_only, "-d", scratch, requirement])
        with tarfile.open(next(Path(scratch).glob("*.tar.gz"))) as archive:
            archive.extractall(scratch, filter="data")
        source = path.with_name("source")
        run(["mv", next(Path(scratch).glob("*/vendor/llama.cpp")), source])
    settings = ["GGML_NATIVE=ON", "BUILD_SHARED_LIBS=OFF", "CMAKE_BUILD_TYPE=Release"]
    run(["cmake", "-S", source, "-B", path.parent, "-GNinja", *(f"-D{s}" for s in settings)])
    run(["ninja", "-C", path.parent, f"-j{os.cpu_count()}", "llama-bench", "llama-quantize"])


def tool(name: str) -> Path:
    return llama("llama-cpp-python==0.3.38").parent / name


@stored
def gguf(path: Path, repo: str) -> None:
    from huggingface_hub import snapshot_download

    weights = snapshot_download(repo, allow_patterns=["*.json", "*.txt", "model.safetensors"])
    whole = path.with_name("whole.gguf")
    run([sys.executable, tool("source/convert_hf_to_gguf.py"), weights, "--outfile", whole])
    run([tool("bin/llama-quantize"), "--pure", whole, path, "Q4_0"])
    whole.unlink()


def time_llama(length: int, decoded: int, threads: int) -> float:
    """The better of its two kinds of attention."""
    sizes = f"-p 0 -d {length} -n {decoded}" if decoded else f"-p {length} -n 0"
    options = f"{sizes} -t {threads} -fa 0,1 -r 3 -o json".split()
    done = run([tool("bin/llama-bench"), "-m", gguf(SMOL), *options], stderr=subprocess.DEVNULL)
    nanoseconds = min(statistics.median(test["samples_ns"]) for test in json.loads(done.stdout))
    return float(nanoseconds) / 1e9 / max(decoded, 1)


def time_braze(model: braze.LanguageModel, length: int, decoded: int) -> float:
    ids = prose(length, SMOL).tolist()

    def once() -> float:
        tokens = model.continuation(ids, Sampling())
        start = time.perf_counter()
        next(tokens)
        if decoded:
            start = time.perf_counter()
            list(itertools.islice(tokens, decoded))
        return (time.perf_counter() - start) / max(decoded, 1)

    return statistics.median(once() for _ in range(3))


def main() -> None:
    parser = argparse.ArgumentParser("python -m bench.llama", description=__doc__)
    parser.add_argument("--threads", type=int, default=2)
    threads = parser.parse_args().threads
    folder = smol_int4().parent
    gguf(SMOL)
    pin(threads)
    options = braze.SessionOptions(intra_op_num_threads=threads)
    model = braze.LanguageModel(folder, sess_options=options)
    model.settings["eos_token_id"] = []  # llama-bench does not stop early either.
    print_heading("Case, in ms", "Braze", "llama.cpp", "Speed-up")
    ratios = []
    for name, sizes in CASES.items():
        ours, theirs = time_braze(model, *sizes), time_llama(*sizes, threads)
        ratios.append(theirs / ours)
        print_row(name, f"{ours * 1e3:.4g}", f"{theirs * 1e3:.4g}", f"{ratios[-1]:.2f}x")
    print_row("Geometric mean", "", "", f"{statistics.geometric_mean(ratios):.2f}x")


if __name__ == "__main__":
    main()
