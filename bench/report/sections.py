"""Measures each section of the page. The rows of single kernels are printed, and the page's tables are returned."""

import subprocess
from pathlib import Path

from . import chart, speeds, tables
from .measure import PRODUCT, Runner, Times
from .peers import BASELINE

FIELDS = {
    "query": "Query engines",
    "audio": "Audio and signal",
    "science": "Simulation and science",
    "finance": "Finance",
}
WITHOUT_PEERS = f".*/({PRODUCT}|{BASELINE})$"


def race(runner: Runner, pattern: str, seconds: float, rounds: int) -> dict[str, Times]:
    places = runner.race(pattern, seconds, rounds)
    for place, times in places.items():
        print(f"{pattern.partition('/')[0].lstrip('^')}, {place}\n{speeds.kernels(times)}", flush=True)
    return places


def speed(runner: Runner, chart_file: Path) -> str:
    applications = race(runner, "^applications/", 0.003, 7)["cache"]
    textbook = race(runner, "^textbook/cache/", 0.003, 7)["cache"]
    memory = race(runner, "^textbook/memory/", 0.02, 3)["memory"]
    products = race(runner, "^products/", 0.003, 5)
    respelt = race(runner, f"^spellings/{WITHOUT_PEERS}", 0.003, 7)["cache"]

    kinds = speeds.by_kind(applications)
    fields = {FIELDS[kind]: kinds[kind] for kind in FIELDS}
    groups = {**fields, "**All applications** (not tuned on)": applications}
    groups["**Textbook** (tuned on)"] = textbook
    groups["Textbook, from memory"] = memory
    for place, times in products.items():
        size = place.partition(":")[2]
        groups[f"Products, {size} by {size}"] = times
        groups[f"Products, {size} by {size}, against C's best loop order"] = speeds.against_quickest_of_kind(times)

    title = f"Speed over scalar C, in cache, {runner.target} (geometric mean of each group)"
    chart_file.write_text(chart.chart({**fields, "Textbook (tuned on)": textbook}, title), encoding="utf-8")
    return f"{speeds.groups(groups)}\n{speeds.spellings(respelt)}"


def short(runner: Runner) -> str:
    return tables.short_lengths(runner.race(f"^textbook/short{WITHOUT_PEERS}", 0.001, 5))


def compile_times(runner: Runner) -> str:
    return tables.compile_times(runner.best_runs("^compile/", 0.01, 5))


def scaling(runner: Runner) -> str:
    return tables.scaling(runner.best_runs("^scaling/", 0.01, 3))


def plans(runner: Runner) -> str:
    printed = subprocess.check_output([runner.program.with_name("bench_plans"), runner.target], text=True)
    print(printed, flush=True)
    return tables.plans(printed)
