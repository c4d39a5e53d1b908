"""Measures the lanewise command as a whole process: its start, its reading of CSV, and its peak memory."""

import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

ROOT = Path(__file__).parents[2]
COMMAND = str(ROOT / "build/lanewise")
SAXPY = ("run", str(ROOT / "examples/saxpy.lw"), "a=2", "x=x.npy", "y=y.npy", "-o", "y=result.npy")


def best_seconds(words: tuple[str, ...], runs: int) -> float:
    best = float("inf")
    for _ in range(runs):
        start = time.perf_counter()
        subprocess.run([COMMAND, *words], stdout=subprocess.DEVNULL, check=True)
        best = min(best, time.perf_counter() - start)
    return best


def save_vectors(size: int) -> None:
    np.save("x.npy", np.ones(size, np.float32))
    shutil.copy("x.npy", "y.npy")


def measure_start() -> None:
    save_vectors(1000)
    print(f"saxpy on small files: {best_seconds(SAXPY, 100) * 1e3:.2f} ms")


def measure_tables() -> None:
    table = np.random.default_rng(1).uniform(0, 1000, (500_000, 6))
    for digits in ("%.2f", "%.17g"):
        np.savetxt("table.csv", table, digits, delimiter=",", header="a,b,c,d,e,f", comments="")
        for what, value in (("one column of six", "x=table.csv:c"), ("all columns", "x=table.csv")):
            seconds = best_seconds(("eval", "len(x)", value), 5)
            print(f"CSV written as {digits}, {what}: {os.path.getsize('table.csv') / seconds / 1e6:.0f} MB/s")


def measure_memory() -> None:
    save_vectors(100_000_000)
    # A child starts with its parent's peak, so a small process must stand between.
    kilobytes = int(subprocess.run(["time", "-f", "%M", COMMAND, *SAXPY], capture_output=True, check=True).stderr)
    files = sum(map(os.path.getsize, ("x.npy", "y.npy", "result.npy")))
    print(f"saxpy on {files / 1e6:.0f} MB of inputs and outputs: peak memory {kilobytes * 1024 / files:.2f} times that")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        measure_start()
        measure_tables()
        measure_memory()
