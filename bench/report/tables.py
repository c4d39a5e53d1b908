"""Markdown tables of call costs, compile times and the cost model's choices."""

from collections.abc import Iterable
from statistics import geometric_mean, median

from .measure import PRODUCT, Run, Times
from .peers import BASELINE

PHASES = ("check", "lower", "plan", "emit")


def table(heading: list[str], rows: Iterable[list[str]]) -> str:
    rule = ["---"] + ["---:"] * (len(heading) - 1)
    return "".join(f"| {' | '.join(row)} |\n" for row in [heading, rule, *rows])


def short_lengths(places: dict[str, Times]) -> str:
    rows = []
    for place, times in places.items():
        excess = {kernel: row[PRODUCT] - row[BASELINE] for kernel, row in times.items()}
        worst = max(excess, key=excess.__getitem__)
        medians = [f"{median(row[name] for row in times.values()):.0f}" for name in (BASELINE, PRODUCT)]
        rows.append([place.partition(":")[2], *medians, f"{excess[worst]:+.0f} ({worst})"])
    return table(["length", "scalar C, median ns", "lanewise, median ns", "worst difference, ns"], rows)


def compile_times(runs: dict[str, Run]) -> str:
    ranked = sorted(runs.values(), key=lambda run: run["real_time"])
    columns = [*PHASES, "real_time"]

    def row(label: str, run: Run) -> list[str]:
        return [f"{label} ({run['name'].partition('/')[2]})", *(f"{run[column]:.0f}" for column in columns)]

    medians = ["median", *(f"{median(run[column] for run in ranked):.0f}" for column in columns)]
    return table(["microseconds", *PHASES, "in all"], [row("quickest", ranked[0]), medians, row("slowest", ranked[-1])])


def scaling(runs: dict[str, Run]) -> str:
    by_piece: dict[str, dict[str, float]] = {}
    for name, run in runs.items():
        _, piece, count = name.split("/")
        by_piece.setdefault(piece, {})[count] = run["real_time"]
    counts = list(next(iter(by_piece.values())))
    rows = [[piece, *(f"{times[count]:.0f}" for count in counts)] for piece, times in by_piece.items()]
    return table(["microseconds for this many", *counts], rows)


def plans(printed: str) -> str:
    """Sums up the rows that bench_plans prints, which stand between two lines of heading and the mean."""
    rows = [line.strip("| ").split(" | ") for line in printed.splitlines()[2:-1]]
    ratios = {row[0]: float(row[-1]) for row in rows}
    worst = max(ratios, key=ratios.__getitem__)
    figures = [str(len(ratios)), f"{geometric_mean(ratios.values()):.2f}", f"{ratios[worst]:.2f} ({worst})"]
    return table(["group", "kernels", "time of the chosen plan over the best", "worst"], [["Textbook", *figures]])
