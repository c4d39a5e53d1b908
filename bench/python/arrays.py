"""Times formulas with axes, a ufunc and bitmaps beside their peers, on one thread, and prints a Markdown table."""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # NumPy reads it when it is imported.

from collections.abc import Iterator
from functools import partial
from typing import Any

import numba
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from timing import Run, best_seconds

import lanewise

FORMULAS = ("sum(m, axis=0)", "max(m, axis=1)", "var(m, axis=0)", "m / sqrt(sum(m * m, axis=1))[:, None]")

SOURCE = """
kernel escape(re: f64, im: f64) -> i32 {
  var x: f64 = 0; var y: f64 = 0; var steps: i32 = 0
  while steps < 200 && x * x + y * y <= 4 { x, y = x * x - y * y + re, 2 * x * y + im; steps += 1 }
  return steps
}

kernel nullable_sum<T>(x: T[n], valid: bit[n]) -> T { return sum(where(valid, x, 0)) }

kernel coalesce<T>(a: T[n], has_a: bit[n], b: T[n], has_b: bit[n], c: out T[n], has_c: out bit[n]) {
  c = where(has_a, a, b)
  has_c = has_a | has_b
}
"""

# A title, the peer's name, our call and the peer's.
Race = tuple[str, str, Run, Run]


def escape(re: float, im: float) -> int:
    x, y, steps = 0.0, 0.0, 0
    while steps < 200 and x * x + y * y <= 4:
        x, y = x * x - y * y + re, 2 * x * y + im
        steps += 1
    return steps


def formulas(random: np.random.Generator) -> Iterator[Race]:
    for rows, columns in ((1000, 1000), (200_000, 3)):
        m = random.random((rows, columns))
        for formula in FORMULAS:
            ours = partial(lanewise.evaluate, formula, {"threads": 1}, m=m)
            theirs = partial(eval, compile(formula, formula, "eval"), vars(np), {"m": m})
            yield f"`{formula}` on {rows:,} by {columns:,}", "NumPy", ours, theirs


def mandelbrot(module: lanewise.Module) -> Race:
    re, im = np.meshgrid(np.linspace(-2, 1, 600), np.linspace(-1.2, 1.2, 400))
    vectorized = numba.vectorize(["int32(float64, float64)"])(escape)
    ours, theirs = partial(module["escape"].ufunc, re, im), partial(vectorized, re, im)
    return "Mandelbrot as a ufunc of scalars, 400 by 600", "`numba.vectorize`", ours, theirs


def nullable_columns(module: lanewise.Module, random: np.random.Generator, dtype: str) -> Iterator[Race]:
    count = 1_000_000
    a, b = (pa.array(random.integers(0, 100, count).astype(dtype), mask=random.random(count) < 0.1) for _ in range(2))

    def parts(column: Any) -> tuple[Any, Any]:
        valid, values = column.buffers()
        return np.frombuffer(values, dtype), valid

    def coalesce() -> Any:
        values, valid = module["coalesce"](*parts(a), *parts(b))
        return pa.Array.from_buffers(a.type, count, [pa.py_buffer(valid), pa.py_buffer(values)])

    of_column = f"1,000,000 {dtype}, a tenth of them null"
    yield f"Sum of {of_column}", "pyarrow", lambda: module["nullable_sum"](*parts(a)), lambda: pc.sum(a).as_py()
    yield f"COALESCE of two columns of {of_column}", "pyarrow", coalesce, partial(pc.coalesce, a, b)


def main() -> None:
    random = np.random.default_rng(1)
    module = lanewise.compile(SOURCE, threads=1)
    pa.set_cpu_count(1)
    races = [*formulas(random), mandelbrot(module)]
    for dtype in ("int64", "float64"):
        races += nullable_columns(module, random, dtype)

    print("| | lanewise, µs | peer | speed over the peer |\n| --- | ---: | --- | ---: |")
    for title, peer, ours, theirs in races:
        np.testing.assert_allclose(ours(), theirs(), rtol=1e-9)
        best = best_seconds({"lanewise": ours, peer: theirs}, seconds=0.5)
        print(f"| {title} | {best['lanewise'] * 1e6:.0f} | {peer} | {best[peer] / best['lanewise']:.2f} |")


if __name__ == "__main__":
    main()
