"""Times formulas that are each used once, on 10,000 elements, beside NumPy, and prints a Markdown table."""

from collections.abc import Callable, Iterator
from itertools import count
from typing import Any

import numpy as np
from timing import Run, best_seconds

import lanewise

# Each use has another constant in the place of `#`, so no cache of formulas helps.
FORMULAS = (
    "(x - #) * (y + #) / (1 + z * z)",
    "where(x < y, sqrt(x + #), abs(z - #))",
    "exp(-x * #) * sin(y) + log(z + #)",
    "sum((x - mean(x)) * y * #)",
)


def fresh_texts(formula: str) -> Iterator[str]:
    return (formula.replace("#", f"1.{number}1") for number in count())


def once_each(formula: str, compute: Callable[[str], Any]) -> Run:
    texts = fresh_texts(formula)
    return lambda: compute(next(texts))


def main() -> None:
    operands = dict(zip("xyz", np.random.default_rng(1).random((3, 10_000)), strict=True))
    contestants: dict[str, Callable[[str], Any]] = {
        "auto": lambda text: lanewise.evaluate(text, {"threads": 1}, **operands),
        "always": lambda text: lanewise.evaluate(text, {"threads": 1, "fuse": "always"}, **operands),
        "NumPy": lambda text: eval(text, vars(np), operands),
    }
    print("| formula | lanewise, µs | speed over NumPy | with `fuse=always` |\n| --- | ---: | ---: | ---: |")
    for formula in FORMULAS:
        example = next(fresh_texts(formula))
        np.testing.assert_allclose(contestants["auto"](example), contestants["NumPy"](example), atol=1e-9)
        best = best_seconds({name: once_each(formula, compute) for name, compute in contestants.items()}, 0.3)
        ours, compiled = best["NumPy"] / best["auto"], best["NumPy"] / best["always"]
        print(f"| `{formula}` | {best['auto'] * 1e6:.0f} | {ours:.2f} | {compiled:.2f} |")


if __name__ == "__main__":
    main()
