"""The results of races as a bar chart."""

from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure

from bench.report import Raced, speedup


def draw(races: dict[int, Raced], path: Path) -> None:
    """A bar for each case and thread count, which starts from the speed of the fastest peer."""
    names = [case.name for case, _ in next(iter(races.values()))]
    figure = Figure(figsize=(7, 1 + len(names) / 5), layout="constrained")
    axes, height = figure.subplots(), 0.8 / len(races)
    for i, (threads, raced) in enumerate(races.items()):
        rows = [row - 0.4 + (i + 0.5) * height for row in range(len(names))]
        gains = [speedup(results) - 1 for _, results in raced]
        axes.barh(rows, gains, height, left=1, label=f"Threads: {threads}")
    axes.set_xscale("log")
    axes.set_xticks([0.5, 1, 1.5, 2, 3, 5, 10], ["0.5", "1", "1.5", "2", "3", "5", "10"])
    axes.set_yticks(range(len(names)), names)
    axes.set(xlabel="Speed of Braze over that of the fastest peer", ylim=(len(names), -1))
    axes.minorticks_off()
    axes.grid(axis="x", alpha=0.4)
    axes.legend()
    with rc_context({"svg.fonttype": "none"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})
