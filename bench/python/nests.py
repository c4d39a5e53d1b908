"""Times matrix products and formulas on other layouts beside NumPy, on one thread, and prints a Markdown table."""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # NumPy reads it when it is imported.

from collections.abc import Iterator
from functools import partial

import numpy as np
from timing import Run, best_seconds

import lanewise

LOOPS = {
    "i, j, p": "for i in 0..n { for j in 0..n { c[i, j] = sum(a[i] * b[:, j]) } }",
    "p, j, i": "c = 0; for p in 0..n { for j in 0..n { for i in 0..n { c[i, j] += a[i, p] * b[p, j] } } }",
}
FORMULAS = (("a + 1", "F"), ("2 * a + b * b", "FF"), ("a + b", "FC"), ("sum(a)", "F"), ("max(a)", "F"))

Race = tuple[str, Run, Run]


def products(random: np.random.Generator) -> Iterator[Race]:
    for order, loops in LOOPS.items():
        for name, dtype, size in (("f32", np.float32, 64), ("f64", np.float64, 1000)):
            source = f"fast kernel k(a: {name}[n, n], b: {name}[n, n], c: out {name}[n, n]) {{ {loops} }}"
            kernel = lanewise.compile(source, threads=1)["k"]
            a, b, ours, theirs = random.random((4, size, size)).astype(dtype)
            title = f"Product of {size} by {size} `{name}`, written {order}"
            yield title, partial(kernel, a, b, ours), partial(np.matmul, a, b, theirs)


def layouts(random: np.random.Generator) -> Iterator[Race]:
    for formula, orders in FORMULAS:
        arrays = [random.random((1500, 1500)) for _ in orders]
        operands = {name: x.T if order == "F" else x for name, x, order in zip("ab", arrays, orders, strict=False)}
        title = f"`{formula}` on 1500 by 1500 `f64`, in the order {' and '.join(orders)}"
        ours = partial(lanewise.evaluate, formula, {"threads": 1}, **operands)
        yield title, ours, partial(eval, compile(formula, formula, "eval"), vars(np), operands)


def main() -> None:
    random = np.random.default_rng(1)
    print("| | lanewise, µs | speed over NumPy |\n| --- | ---: | ---: |")
    for title, ours, theirs in (*products(random), *layouts(random)):
        np.testing.assert_allclose(ours(), theirs(), rtol=1e-4)
        best = best_seconds({"lanewise": ours, "NumPy": theirs}, seconds=0.5)
        print(f"| {title} | {best['lanewise'] * 1e6:.0f} | {best['NumPy'] / best['lanewise']:.2f} |")


if __name__ == "__main__":
    main()
