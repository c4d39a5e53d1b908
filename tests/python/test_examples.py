"""The array examples give what NumPy gives, in no more lines."""

import inspect
from pathlib import Path

import numpy as np
import pytest

import lanewise

EXAMPLES = Path(__file__).parents[2] / "examples"
RNG = np.random.default_rng(0)


def softmax(x):
    e = np.exp(x - np.max(x, axis=1, keepdims=True))
    return e / np.sum(e, axis=1, keepdims=True)


def batch_norm(x, gamma, beta):
    return gamma * (x - np.mean(x, axis=0)) / np.sqrt(np.var(x, axis=0) + 1e-5) + beta


def nbody(position, velocity, mass, dt):
    d = position - position[:, None]
    velocity += dt * np.sum(d * (mass * (np.sum(d * d, axis=2) + 1e-4) ** -1.5)[..., None], axis=1)
    position += dt * velocity


def jacobi(u, sweeps):
    for _ in range(sweeps):
        u[1:-1, 1:-1] = (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]) / 4


@pytest.mark.parametrize(
    ("in_numpy", "arguments"),
    [
        (softmax, [RNG.standard_normal((50, 37))]),
        (batch_norm, [RNG.standard_normal((90, 21)), RNG.random(21), RNG.random(21)]),
        (nbody, [RNG.random((70, 3)), RNG.random((70, 3)), RNG.random(70), 0.01]),
        (jacobi, [RNG.random((20, 31)), 5]),
    ],
)
def test_example(in_numpy, arguments):
    source = (EXAMPLES / f"{in_numpy.__name__}.lw").read_text()
    ours, theirs = ([each.copy() if isinstance(each, np.ndarray) else each for each in arguments] for _ in range(2))
    results = lanewise.compile(source)[in_numpy.__name__](*ours), in_numpy(*theirs)
    for actual, expected in (*zip(ours, theirs, strict=True), results):
        if expected is not None:
            np.testing.assert_allclose(actual, expected, rtol=1e-10)
    statements = [line for line in source.splitlines() if line.strip() != "}" and not line.startswith("#")]
    assert len(statements) <= len(inspect.getsourcelines(in_numpy)[0])
