"""Writes constants, tables and polynomials of one floating-point type as lanewise source."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from minimax import Function, fit, rounded
from mpmath import mpf


def power(exponent: int) -> Function:
    return lambda x: x**exponent


def horner(name: str, variable: str, literals: Sequence[str]) -> list[str]:
    """Statements that leave in `name` the polynomial with these coefficients, lowest first."""
    *lower, second, first = literals
    start = f"{'var' if lower else 'let'} {name} = fma({variable}, {first}, {second})"
    return [start] + [f"{name} = fma({name}, {variable}, {literal})" for literal in reversed(lower)]


def evaluation(literals: Sequence[str]) -> list[str]:
    """Horner's rule, with the small terms of a long polynomial in two independent chains to halve the latency."""
    if len(literals) == 1:
        return [f"return {literals[0]}"]
    if len(literals) < 8:
        return [*horner("total", "x", literals), "return total"]
    leading, small = literals[:2], literals[2:]
    return [
        "let square = x * x",
        *horner("even", "square", small[0::2]),
        *horner("odd", "square", small[1::2]),
        f"return fma(fma(fma(odd, x, even), x, {leading[1]}), x, {leading[0]})",
    ]


@dataclass
class Writer:
    type: str
    bits: int  # Of the significand.
    lines: list[str] = field(default_factory=list)

    def pick(self, for_f32: int, for_f64: int) -> int:
        return for_f32 if self.type == "f32" else for_f64

    def literal(self, value: mpf) -> str:
        exact = float(rounded(mpf(value), self.bits))
        return str(np.float32(exact)) if self.type == "f32" else repr(exact)

    def constant(self, name: str, value: mpf) -> None:
        self.lines.append(f"const {name}_{self.type.upper()}: {self.type} = {self.literal(value)}")

    def parts(self, names: Sequence[str], value: mpf) -> None:
        """Constants whose sum is `value`, each the rounding of what the earlier ones leave."""
        for name in names:
            self.constant(name, value)
            value -= rounded(value, self.bits)

    def table(self, name: str, values: Sequence[mpf]) -> None:
        self.lines.append(f"const {name}_{self.type.upper()}: {self.type}[{len(values)}] = [")
        entries = ", ".join(self.literal(value) for value in values)
        self.lines += textwrap.wrap(entries, 120, initial_indent="  ", subsequent_indent="  ", break_on_hyphens=False)
        self.lines.append("]")

    def function(self, name: str, coefficients: Sequence[mpf], error: mpf) -> None:
        self.lines += ["", f"# Weighted error of the fit: {float(error * 2**self.bits):.3f} * 2^-{self.bits}"]
        self.lines.append(f"fn {name}_{self.type}(x: {self.type}) -> {self.type} {{")
        self.lines += [f"  {line}" for line in evaluation([self.literal(value) for value in coefficients])]
        self.lines.append("}")

    def polynomial(self, name: str, terms: int, target: Function, weight: Function, low: mpf, high: mpf) -> None:
        """`weight` turns an error in the polynomial into the error that it causes in the function that uses it."""
        basis = [power(exponent) for exponent in range(terms)]
        self.function(f"{name}_polynomial", *fit(basis, target, weight, (mpf(low), mpf(high)), self.bits))
