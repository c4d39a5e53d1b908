"""The figures, as Markdown."""

from collections.abc import Iterable
from statistics import geometric_mean, median

from .measure import Run, Times
from .peers import BASELINE

PRODUCT = "lanewise"
PHASES = ("check", "lower", "plan", "emit")


def table(heading: list[str], rows: Iterable[list[str]]) -> str:
    rule = ["---"] + ["---:"] * (len(heading) - 1)
    return "".join(f"| {' | '.join(row)} |\n" for row in [heading, rule, *rows])


def peers_of(times: Times) -> list[str]:
    return sorted({name for row in times.values() for name in row} - {PRODUCT, BASELINE})


def best_peer(row: dict[str, float]) -> float:
    return min(time for name, time in row.items() if name != PRODUCT)


def speeds(times: Times) -> str:
    """Each contestant's speed over scalar C, and that of lanewise over the best of the others."""
    names = [*peers_of(times), PRODUCT]
    rows = []
    for kernel, row in times.items():
        cells = [f"{row[BASELINE] / row[name]:.1f}" if name in row else "" for name in names]
        rows.append([kernel, *cells, f"{best_peer(row) / row[PRODUCT]:.2f}"])
    means = [
        f"**{geometric_mean(row[BASELINE] / row[name] for row in times.values()):.1f}**"
        if all(name in row for row in times.values())
        else ""
        for name in names
    ]
    lead = geometric_mean(best_peer(row) / row[PRODUCT] for row in times.values())
    rows.append(["**geometric mean**", *means, f"**{lead:.2f}**"])
    return table(["kernel", *names, "over the best peer"], rows)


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
