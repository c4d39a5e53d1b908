"""Weighted minimax fits whose coefficients are floating-point numbers of a given precision."""

from collections.abc import Callable, Sequence

import numpy as np
from mpmath import mp, mpf

Function = Callable[[mpf], mpf]

NODES = 240  # Even, so that no node is the centre of a symmetric interval, where quotients are 0 / 0.
LAWSON_STEPS = 300


def rounded(value: mpf, bits: int) -> mpf:
    """The nearest number with a significand of `bits` bits."""
    with mp.workprec(bits):
        return +value


def orthonormalize(columns: Sequence[list[mpf]]) -> list[list[mpf]]:
    """Gram-Schmidt: each prefix of the result spans what that prefix of `columns` spans."""
    axes: list[list[mpf]] = []
    for column in columns:
        rest = reject(column, axes)
        length = mp.norm(rest)
        axes.append([value / length for value in rest])
    return axes


def reject(vector: list[mpf], axes: Sequence[list[mpf]]) -> list[mpf]:
    """What least squares over the orthonormal `axes` leaves of `vector`."""
    for axis in axes:
        vector = subtract(vector, mp.fdot(vector, axis), axis)
    return vector


def subtract(vector: list[mpf], factor: mpf, other: list[mpf]) -> list[mpf]:
    return [a - factor * b for a, b in zip(vector, other, strict=True)]


def level(axes: Sequence[list[mpf]], residual: list[mpf]) -> list[float]:
    """The combination of `axes` nearest to `residual` in the maximum norm, by Lawson's reweighted least squares.

    Doubles are enough here: the axes are orthonormal, and only the residual's leading digits matter.
    """
    matrix = np.array(axes, dtype=float).T
    wanted = np.array(residual, dtype=float)
    weights = np.ones(len(wanted))
    for _ in range(LAWSON_STEPS):
        weighted = matrix.T * weights
        solution = np.linalg.solve(weighted @ matrix, weighted @ wanted)
        weights *= np.abs(matrix @ solution - wanted)
        weights = weights / weights.max() + 1e-12
    return [float(value) for value in solution]


def fit(
    basis: Sequence[Function], target: Function, weight: Function, interval: tuple[mpf, mpf], bits: int
) -> tuple[list[mpf], mpf]:
    """Coefficients c that make weight * (target - sum of c[i] * basis[i]) small, and its largest value at the nodes.

    Coefficients are rounded first to last, and the later ones refitted each time to absorb that rounding.
    """
    low, high = interval
    nodes = [low + (high - low) * (1 - mp.cospi((i + mpf(0.5)) / NODES)) / 2 for i in range(NODES)]
    weights = [weight(x) for x in nodes]
    residual = [w * target(x) for w, x in zip(weights, nodes, strict=True)]
    columns = [[w * term(x) for w, x in zip(weights, nodes, strict=True)] for term in reversed(basis)]
    axes = orthonormalize(columns)

    coefficients = []
    while columns:
        # Only the last column has a part along the last axis, so that axis alone gives its coefficient.
        along = mp.fdot(residual, axes[-1]) + level(axes, reject(residual, axes))[-1]
        column, axis = columns.pop(), axes.pop()
        coefficients.append(rounded(along / mp.fdot(column, axis), bits))
        residual = subtract(residual, coefficients[-1], column)
    return coefficients, max(abs(value) for value in residual)
