"""The results of races as Markdown tables."""

import statistics
from collections.abc import Iterable

from bench.cases import Case
from bench.race import Result

Results = dict[str, Result]
Raced = list[tuple[Case, Results]]
WIDTH = 11


def print_row(*cells: str) -> None:
    first, *rest = cells
    padded = [cell.rjust(WIDTH) for cell in rest]
    print("|", " | ".join([first.ljust(2 * WIDTH), *padded]), "|", flush=True)


def print_heading(*titles: str) -> None:
    print()
    print_row(*titles)
    print_row("-" * 2 * WIDTH, *[":".rjust(WIDTH, "-")] * (len(titles) - 1))


def is_right(results: Results) -> bool:
    return "braze" in results and results["braze"].accurate


def speedup(results: Results) -> float:
    """Against the fastest peer that is accurate, if any is. Zero for a wrong answer."""
    if not is_right(results):
        return 0
    peers = [(not r.accurate, r.seconds) for name, r in results.items() if name != "braze"]
    return min(peers)[1] / results["braze"].seconds


def print_case_heading(peers: tuple[str, ...]) -> None:
    print(
        f"\nTimes are in ms. Ready and peak: Braze with an empty cache / a warm one / {peers[0]}."
    )
    print_heading("Case", "Braze", *peers, "Speed-up", "Error", "Ready, s", "Peak, MB")


def print_case(case: Case, results: Results) -> None:
    def time(engine: str) -> str:
        if engine not in results:
            return "-"
        return f"{results[engine].seconds * 1e3:.4g}{'' if results[engine].accurate else ' wrong'}"

    ours = results.get("braze")
    loads = [ours, ours and ours.warm, results.get(case.peers[0])]
    print_row(
        case.name,
        *map(time, ["braze", *case.peers]),
        f"{speedup(results):.2f}x",
        f"{ours.error:.1e}" if ours else "-",
        " / ".join(f"{r.ready_seconds:.3f}" if r else "-" for r in loads),
        " / ".join(f"{r.peak_mb:.0f}" if r else "-" for r in loads),
    )


def geometric_mean(ratios: Iterable[float]) -> float:
    listed = list(ratios)
    return statistics.geometric_mean(listed) if all(listed) else 0


def print_means(raced: Raced) -> None:
    print_heading("Geometric mean", "Speed-up")
    groups = {case.group: [r for c, r in raced if c.group == case.group] for case, _ in raced}
    for group, members in (groups | {"all": [r for _, r in raced]}).items():
        print_row(f"{group} ({len(members)})", f"{geometric_mean(map(speedup, members)):.2f}x")
