"""Times Braze beside its peers. Fails if any of Braze's answers is wrong."""

import argparse
import itertools
import re
import sys
from pathlib import Path

import braze
from bench import chart, report
from bench.cases import Case, choose, minilm, sentences
from bench.explain import explain
from bench.race import measure


def print_share_of_peak(case: Case, seconds: float, threads: int) -> None:
    limits = explain(case, ["--threads", str(threads), "--seconds", "0"])
    peak = float(re.findall(r"limit +(\d+) GFLOP/s", limits)[0])
    speed = case.flops / seconds / 1e9
    print(f"\n{case.name}: {speed:.0f} GFLOP/s, {speed / peak:.0%} of the FMA peak of {peak:.0f}.")


def race_all(cases: list[Case], threads: int, rounds: int) -> report.Raced:
    print(f"\n## Threads: {threads}")
    raced = []
    for peers, alike in itertools.groupby(cases, lambda case: case.peers):
        report.print_case_heading(peers)
        for case in alike:
            raced.append((case, measure(case, threads, rounds)))
            report.print_case(*raced[-1])
    report.print_means(raced)
    for case, results in raced:
        if case.flops and report.is_right(results):
            print_share_of_peak(case, results["braze"].seconds, threads)
    return raced


def new_shapes_compile_nothing() -> bool:
    session = braze.InferenceSession(minilm())
    before = session.compilations
    shapes = [(batch, length) for batch in (1, 2, 7) for length in (1, 2, 16, 37, 200)]
    for shape in shapes:
        session.run(None, sentences(*shape))
    more = session.compilations - before
    print(f"\nCompilations for {len(shapes)} new shapes of MiniLM: {more}.")
    return more == 0


def main() -> int:
    parser = argparse.ArgumentParser("python -m bench", description=__doc__)
    parser.add_argument("names", nargs="*", help="cases or groups; by default, all")
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--rounds", type=int, default=5, help="of a quarter of a second each")
    parser.add_argument("--chart", type=Path, help="an SVG file to draw the ratios in")
    args = parser.parse_args()

    cases = choose(args.names)
    races = {threads: race_all(cases, threads, args.rounds) for threads in args.threads}
    if args.chart:
        chart.draw(races, args.chart)
    passed = [report.is_right(results) for raced in races.values() for _, results in raced]
    if any(case.model is minilm for case in cases):
        passed.append(new_shapes_compile_nothing())
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
