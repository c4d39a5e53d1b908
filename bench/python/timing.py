"""Timing of calls that compete."""

import timeit
from collections.abc import Callable
from typing import Any

Run = Callable[[], Any]


def best_seconds(runs: dict[str, Run], seconds: float) -> dict[str, float]:
    """The quickest call of each. They take turns, so that a busy moment harms them alike."""
    rounds = 7
    timers = {name: timeit.Timer(run) for name, run in runs.items()}
    counts = {name: max(1, int(seconds / rounds / (timer.timeit(3) / 3))) for name, timer in timers.items()}
    best = dict.fromkeys(runs, float("inf"))
    for _ in range(rounds):
        for name, timer in timers.items():
            best[name] = min(best[name], timer.timeit(counts[name]) / counts[name])
    return best
