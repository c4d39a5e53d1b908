"""Markdown tables of speeds: a row for each kernel, which is only printed, and a row for each group, for the page."""

from collections.abc import Callable
from statistics import geometric_mean

from .measure import PRODUCT, Times
from .peers import BASELINE
from .tables import table

Row = dict[str, float]


def scalar(row: Row) -> float:
    return row[BASELINE]


def best_peer(row: Row) -> float:
    return min(time for name, time in row.items() if name != PRODUCT)


def best_in_c(row: Row) -> float:
    return best_peer({name: time for name, time in row.items() if not name.startswith("ispc")})


def by_kind(times: Times) -> dict[str, Times]:
    kinds: dict[str, Times] = {}
    for kernel, row in times.items():
        kinds.setdefault(kernel.partition("/")[0], {})[kernel] = row
    return kinds


def against_quickest_of_kind(times: Times) -> Times:
    """Gives each peer its best time among the kernels of a kind, such as the loop orders of one product."""
    stricter: Times = {}
    for kind in by_kind(times).values():
        for kernel, row in kind.items():
            stricter[kernel] = {name: min(other[name] for other in kind.values()) for name in row}
            stricter[kernel][PRODUCT] = row[PRODUCT]
    return stricter


def leads(times: Times, time_of: Callable[[Row], float]) -> dict[str, float]:
    """The speed of lanewise over a contestant, by kernel."""
    return {kernel: time_of(row) / row[PRODUCT] for kernel, row in times.items()}


def mean_and_worst(speeds: dict[str, float]) -> list[str]:
    worst = min(speeds, key=speeds.__getitem__)
    return [f"**{geometric_mean(speeds.values()):.2f}**", f"{speeds[worst]:.2f} ({worst.partition('/')[2]})"]


def kernels(times: Times) -> str:
    """Each contestant's speed over scalar C, and that of lanewise over the best of the others."""
    peers = sorted({name for row in times.values() for name in row} - {PRODUCT, BASELINE})
    names = [*peers, PRODUCT]
    rows = []
    for kernel, row in times.items():
        cells = [f"{scalar(row) / row[name]:.1f}" if name in row else "" for name in names]
        lead = f"{best_peer(row) / row[PRODUCT]:.2f}" if peers else ""
        rows.append([kernel, f"{row[PRODUCT]:.0f}", *cells, lead])
    return table(["kernel", "lanewise, ns", *names, "over the best peer"], rows)


def groups(named: dict[str, Times]) -> str:
    rows = []
    for name, times in named.items():
        over_scalar = f"{geometric_mean(leads(times, scalar).values()):.1f}"
        over_c = f"{geometric_mean(leads(times, best_in_c).values()):.2f}"
        rows.append([name, str(len(times)), over_scalar, over_c, *mean_and_worst(leads(times, best_peer))])
    return table(["group", "kernels", "over scalar C", "over the best C", "over the best peer", "worst"], rows)


def spellings(times: Times) -> str:
    """The speed of each algorithm's slowest spelling over its quickest. An algorithm is a kind."""
    ratios = {}
    for algorithm in by_kind(times).values():
        own = {kernel: row[PRODUCT] for kernel, row in algorithm.items()}
        slowest = max(own, key=own.__getitem__)
        ratios[slowest] = min(own.values()) / own[slowest]
    row = ["Respellings", str(len(ratios)), str(len(times)), *mean_and_worst(ratios)]
    return table(["group", "algorithms", "spellings", "slowest over quickest", "worst"], [row])
