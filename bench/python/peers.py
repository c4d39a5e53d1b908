"""Times lanewise beside Numba, numexpr and NumPy, called from Python, and prints a Markdown table.

Every contestant writes into a given array or returns a scalar, so none is charged for allocating its output.
"""

import argparse
import statistics
import subprocess
import sys
from functools import partial
from pathlib import Path
from typing import Any

import numba
import numexpr
import numpy as np
from cases import CASES, Case
from timing import Run, best_seconds

import lanewise


def with_numba(case: Case, threads: int) -> Any:
    """Numba's quickest settings that allow the same arithmetic as the kernel."""
    reassociates = case.source.startswith("fast") or "sum(" in case.source
    return numba.njit(case.loop, fastmath=reassociates, error_model="numpy", parallel=threads > 1 and case.is_parallel)


def contestants(case: Case, size: int, threads: int) -> dict[str, Run]:
    """Each one's call, checked against lanewise's answer."""
    args = case.arguments(np.random.default_rng(1), size)
    kernel = lanewise.compile(case.source, threads=threads)[case.name]
    named = {parameter.name: value for parameter, value in zip(kernel.parameters, args, strict=True)}
    runs: dict[str, Run] = {"lanewise": partial(kernel, *args), "Numba": partial(with_numba(case, threads), *args)}
    if case.expression:
        runs["numexpr"] = partial(
            numexpr.evaluate, case.expression, named, out=named.get("result"), casting="same_kind"
        )
    if case.numpy:
        runs["NumPy"] = partial(case.numpy, *args)

    expected = np.copy(runs["lanewise"]())
    for name, run in runs.items():
        if "result" in named:
            named["result"].fill(0)
        returned = run()
        np.testing.assert_allclose(
            np.asarray(named.get("result", returned)), expected, rtol=1e-3, atol=1e-4, err_msg=name
        )
    return runs


def race(size: int, threads: int, seconds: float) -> None:
    numba.set_num_threads(threads)
    numexpr.set_num_threads(threads)
    ratios: dict[str, list[float]] = {"Numba": [], "numexpr": [], "NumPy": []}
    print("| kernel | lanewise, µs | " + " | ".join(ratios) + " |\n| --- | --- | --- | --- | --- |")
    for case in CASES:
        times = best_seconds(contestants(case, size, threads), seconds)
        cells = [case.name, f"{times['lanewise'] * 1e6:.1f}"]
        for peer, values in ratios.items():
            if peer in times:
                values.append(times[peer] / times["lanewise"])
            cells.append(f"{values[-1]:.1f}x" if peer in times else "")
        print("| " + " | ".join(cells) + " |", flush=True)
    means = [f"{statistics.geometric_mean(values):.1f}x" for values in ratios.values()]
    print("| geometric mean | | " + " | ".join(means) + " |")


def first_result_seconds(statement: str) -> float:
    """In a new process, after its imports."""
    script = (
        "import time, lanewise, numba, numpy, cases; case = cases.CASES[0]\n"
        "args = case.arguments(numpy.random.default_rng(1), 8)\n"
        f"start = time.perf_counter(); {statement}; print(time.perf_counter() - start)"
    )
    return min(
        float(subprocess.check_output([sys.executable, "-c", script], cwd=Path(__file__).parent)) for _ in range(3)
    )


def latencies(seconds: float) -> None:
    ours = first_result_seconds("lanewise.compile(case.source)[case.name](*args)")
    theirs = first_result_seconds("numba.njit(case.loop)(*args)")
    print(f"First result of {CASES[0].name}: {ours * 1e3:.2f} ms; Numba {theirs * 1e3:.0f} ms")
    times = best_seconds(contestants(CASES[0], 8, 1), seconds)
    print("A call on 8 elements: " + "; ".join(f"{name} {time * 1e9:.0f} ns" for name, time in times.items()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=65536, help="elements in each array")
    parser.add_argument("--threads", type=int, default=1, help="for every contestant but NumPy")
    parser.add_argument("--seconds", type=float, default=0.2, help="for each contestant on each kernel")
    options = parser.parse_args()
    race(options.size, options.threads, options.seconds)
    print()
    latencies(options.seconds)


if __name__ == "__main__":
    main()
