"""Times engines side by side, each in a process of its own, and judges their answers."""

import multiprocessing
import os
import re
import signal
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import numpy as np

from bench.cases import Case, Feeds
from bench.engines import Loaded, Model, loader

ROUND_SECONDS = 0.25


@dataclass
class Result:
    ready_seconds: float  # From the model to its first answer.
    outputs: list[np.ndarray]
    peak_mb: float = 0
    rounds: list[float] = field(default_factory=list)
    warm: "Result | None" = None  # Of Braze alone, loaded again with its code cached.
    error: float = 0
    accurate: bool = True

    @property
    def seconds(self) -> float:
        return statistics.median(self.rounds)


def pin(threads: int) -> None:
    """Keeps this process to as many cores as it has threads."""
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:threads])


def peak_mb() -> float:
    return int(re.findall(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def workload(engine: Loaded, feeds: Feeds, decoded: int) -> Callable[[], Any]:
    feeds = {name: engine.convert(feeds[name]) for name in engine.inputs}
    if not decoded:
        return partial(engine.run, feeds)
    pasts = [name.replace("present", "past_key_values") for name in engine.outputs[1:]]
    filled, ids = engine.run(feeds)[1:], feeds["input_ids"]

    def decode() -> list[np.ndarray]:
        cache, scores = filled, []
        for step in range(decoded):
            mask = np.ones((1, ids.shape[1] + step + 1), np.int64)
            token = {"input_ids": ids[:, step : step + 1], "attention_mask": mask}
            logits, *cache = engine.run(token | dict(zip(pasts, cache, strict=True)))
            scores.append(logits)
        return [np.concatenate(scores)]

    return decode


def serve(
    pipe: Connection, name: str, model: Model, feeds: Feeds, decoded: int, threads: int
) -> None:
    """One engine's process: loads, answers once, then times a round whenever it is asked."""
    pin(threads)
    try:
        load = loader(name)
        start = time.perf_counter()
        run = workload(load(model, threads), feeds, decoded)
        outputs = run()
        seconds = time.perf_counter() - start
        pipe.send(Result(seconds, [np.asarray(value) for value in outputs], peak_mb()))
    except Exception as error:
        pipe.send(f"{type(error).__name__}: {' '.join(str(error).split())[-160:]}")
        return
    del outputs
    while pipe.recv():
        run()
        samples, end = [], time.perf_counter() + ROUND_SECONDS
        while (start := time.perf_counter()) < end:
            run()
            samples.append(time.perf_counter() - start)
        pipe.send((statistics.median(samples) / max(decoded, 1), peak_mb()))


def race(case: Case, engines: list[str], threads: int, rounds: int) -> dict[str, Result]:
    """Engines take turns. The others are stopped meanwhile, since idle thread pools spin."""
    context, model, feeds = multiprocessing.get_context("spawn"), case.model(), case.feeds()
    processes, workers, results = [], [], {}
    try:
        for name in engines:
            pipe, far_end = context.Pipe()
            job = far_end, name, model, feeds, case.decoded, threads
            process = context.Process(target=serve, args=job)
            process.start()
            processes.append(process)
            far_end.close()
            try:
                answer = pipe.recv()
            except EOFError:
                answer = "it crashed"
            if isinstance(answer, str):
                print(f"{name} cannot run {case.name}: {answer}", file=sys.stderr)
                continue
            assert process.pid is not None
            results[name] = answer
            workers.append((process.pid, pipe, answer))
            os.kill(process.pid, signal.SIGSTOP)
        for _ in range(rounds):
            for pid, pipe, result in workers:
                os.kill(pid, signal.SIGCONT)
                pipe.send(True)
                seconds, result.peak_mb = pipe.recv()
                result.rounds.append(seconds)
                os.kill(pid, signal.SIGSTOP)
    finally:
        for process in processes:
            process.kill()
            process.join()
    return results


def distance(got: list[np.ndarray], wanted: list[np.ndarray]) -> float:
    """The largest relative L2 error of any output. Integers must be equal."""

    def error(a: np.ndarray, b: np.ndarray) -> float:
        if a.shape != b.shape or a.dtype.kind != b.dtype.kind:
            return np.inf
        if np.array_equal(a, b):
            return 0
        if b.dtype.kind != "f" or not np.isfinite(a).all():
            return np.inf
        exact = b.astype(np.float64)
        return float(np.linalg.norm(a - exact) / np.linalg.norm(exact))

    return max(error(a, b) for a, b in zip(got, wanted, strict=True))


def measure(case: Case, threads: int, rounds: int) -> dict[str, Result]:
    """Races the engines, and compares each one's answer with the case's oracle."""
    with tempfile.TemporaryDirectory() as os.environ["BRAZE_CACHE"]:
        results = race(case, ["braze", *case.peers], threads, rounds)
        if "braze" in results:
            results["braze"].warm = race(case, ["braze"], threads, 0)["braze"]
    os.environ["BRAZE_CACHE"] = ""
    # One thread, because onnxruntime's scatters race with more.
    exact = replace(case, model=case.original or case.model)
    wanted = race(exact, [case.oracle], 1, 0)[case.oracle].outputs
    allowed = case.tolerance
    if case.original:
        allowed = 1.15 * distance(results["onnxruntime"].outputs, wanted)
    for result in results.values():
        result.error = distance(result.outputs, wanted)
        result.accurate = result.error <= allowed
    return results
