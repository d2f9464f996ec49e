"""The results of races as Markdown tables."""

import statistics
from collections.abc import Iterable

from bench.cases import Case
from bench.race import Result

Results = dict[str, Result]
Raced = list[tuple[Case, Results]]
WIDTHS = [20, 9, 11, 9, 8, 8, 21, 15, 7]


def print_row(*cells: str) -> None:
    first, *rest = cells
    padded = [cell.rjust(width) for cell, width in zip(rest, WIDTHS[1:], strict=False)]
    print("|", " | ".join([first.ljust(WIDTHS[0]), *padded]), "|", flush=True)


def print_heading(*titles: str) -> None:
    print()
    print_row(*titles)
    print_row("-" * WIDTHS[0], *("-" * (width - 1) + ":" for width in WIDTHS[1 : len(titles)]))


def is_right(results: Results) -> bool:
    return "braze" in results and results["braze"].accurate


def speedups(results: Results) -> tuple[float, float]:
    """Against onnxruntime, and against the fastest accurate peer. Zero for a wrong answer."""
    if not is_right(results):
        return 0, 0
    ours, theirs = results["braze"].seconds, results["onnxruntime"].seconds
    peers = [r.seconds for name, r in results.items() if name != "braze" and r.accurate]
    return theirs / ours, min(peers, default=theirs) / ours


def print_case_heading() -> None:
    print(
        "\nTimes are in ms. Ready and peak: Braze with an empty cache / a warm one / onnxruntime."
    )
    ratios = "vs ort", "vs best"
    print_heading(
        "Case", "Braze", "onnxruntime", "OpenVINO", *ratios, "Ready, s", "Peak, MB", "Error"
    )


def print_case(case: Case, results: Results) -> None:
    def time(engine: str) -> str:
        if engine not in results:
            return "-"
        return f"{results[engine].seconds * 1e3:.4g}{'' if results[engine].accurate else ' wrong'}"

    ours = results.get("braze")
    loads = [ours, ours and ours.warm, results["onnxruntime"]]
    print_row(
        case.name,
        *map(time, ["braze", "onnxruntime", "openvino"]),
        *(f"{ratio:.2f}x" for ratio in speedups(results)),
        " / ".join(f"{r.ready_seconds:.3f}" if r else "-" for r in loads),
        " / ".join(f"{r.peak_mb:.0f}" if r else "-" for r in loads),
        f"{ours.error:.1e}" if ours else "-",
    )


def geometric_mean(ratios: Iterable[float]) -> float:
    listed = list(ratios)
    return statistics.geometric_mean(listed) if all(listed) else 0


def print_means(raced: Raced) -> None:
    print_heading("Geometric mean", "vs ort", "vs best")
    groups = {case.group: [r for c, r in raced if c.group == case.group] for case, _ in raced}
    for group, members in (groups | {"all": [r for _, r in raced]}).items():
        columns = zip(*map(speedups, members), strict=True)
        print_row(f"{group} ({len(members)})", *(f"{geometric_mean(c):.2f}x" for c in columns))
