"""The same jobs, written for lanewise, as loops for Numba, and where they can be, for numexpr and NumPy."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numba import prange
from numpy.random import Generator
from numpy.typing import NDArray

Array = NDArray[Any]
f32 = np.float32


@dataclass(frozen=True)
class Case:
    source: str
    arguments: Callable[[Generator, int], tuple[Any, ...]]
    loop: Callable[..., Any]
    expression: str | None = None
    numpy: Callable[..., Any] | None = None
    is_parallel: bool = True

    @property
    def name(self) -> str:
        return self.loop.__name__


def floats(random: Generator, size: int, inputs: int, dtype: Any = f32) -> tuple[Array, ...]:
    """Inputs from 0.5 to 1.5, and an output."""
    return *(random.uniform(0.5, 1.5, size).astype(dtype) for _ in range(inputs)), np.zeros(size, dtype)


def axpy(a: np.float32, x: Array, y: Array, result: Array) -> None:
    for i in prange(len(x)):
        result[i] = a * x[i] + y[i]


def polynomial(x: Array, result: Array) -> None:
    for i in prange(len(x)):
        result[i] = ((0.25 * x[i] + 0.75) * x[i] - 1.5) * x[i] - 2


def distance(x: Array, y: Array, result: Array) -> None:
    for i in prange(len(x)):
        result[i] = math.sqrt(x[i] * x[i] + y[i] * y[i])


def sigmoid(x: Array, result: Array) -> None:
    for i in prange(len(x)):
        result[i] = f32(1) / (f32(1) + math.exp(-x[i]))


def wave(x: Array, y: Array, result: Array) -> None:
    for i in prange(len(x)):
        result[i] = 2 * x[i] + math.sin(y[i])


def choose(x: Array, y: Array, result: Array) -> None:
    for i in prange(len(x)):
        result[i] = x[i] - y[i] if x[i] > y[i] else x[i] * y[i]


def squared_error(x: Array, y: Array) -> float:
    total = 0.0
    for i in prange(len(x)):
        total += (x[i] - y[i]) ** 2
    return total


def count_between(x: Array, low: np.float32, high: np.float32) -> int:
    count = 0
    for i in prange(len(x)):
        count += (x[i] > low) & (x[i] < high)
    return count


def peak(x: Array) -> int:
    best, position = x[0], 0
    for i in range(len(x)):
        if x[i] > best:
            best, position = x[i], i
    return position


def find(x: Array, needle: np.int32) -> int:
    for i in range(len(x)):
        if x[i] == needle:
            return i
    return -1


def keep_large(x: Array, result: Array) -> int:
    count = 0
    for i in range(len(x)):
        if x[i] > f32(1):
            result[count] = x[i]
            count += 1
    return count


def keep_large_in_numpy(x: Array, result: Array) -> None:
    keep = x > 1
    np.compress(keep, x, out=result[: np.count_nonzero(keep)])


def smooth(x: Array, result: Array) -> None:
    for i in prange(len(x) - 2):
        result[i] = (x[i] + x[i + 1] + x[i + 2]) / f32(3)


def mandelbrot(re: Array, im: Array, result: Array) -> None:
    for i in prange(len(re)):
        zr, zi, count = re[i], im[i], 0
        while count < 50 and zr * zr + zi * zi <= f32(4):
            zr, zi = zr * zr - zi * zi + re[i], f32(2) * zr * zi + im[i]
            count += 1
        result[i] = count


def plane(_: Generator, size: int) -> tuple[Array, ...]:
    row, column = np.divmod(np.arange(size), 256)
    return (column * 3 / 256 - 2).astype(f32), (row * 512 / size - 1).astype(f32), np.zeros(size, np.int32)


CASES = [
    Case(
        "kernel axpy(a: f32, x: f32[n], y: f32[n], result: out f32[n]) { result = a * x + y }",
        lambda random, size: (f32(2), *floats(random, size, 2)),
        axpy,
        "a * x + y",
        lambda a, x, y, result: np.add(a * x, y, result),
    ),
    Case(
        "kernel polynomial(x: f64[n], result: out f64[n]) { result = ((0.25 * x + 0.75) * x - 1.5) * x - 2 }",
        lambda random, size: floats(random, size, 1, float),
        polynomial,
        "((0.25 * x + 0.75) * x - 1.5) * x - 2",
        lambda x, result: np.subtract(((0.25 * x + 0.75) * x - 1.5) * x, 2, result),
    ),
    Case(
        "kernel distance(x: f32[n], y: f32[n], result: out f32[n]) { result = sqrt(x * x + y * y) }",
        lambda random, size: floats(random, size, 2),
        distance,
        "sqrt(x * x + y * y)",
        lambda x, y, result: np.sqrt(x * x + y * y, result),
    ),
    Case(
        "kernel sigmoid(x: f32[n], result: out f32[n]) { result = 1 / (1 + exp(-x)) }",
        lambda random, size: floats(random, size, 1),
        sigmoid,
        "1 / (1 + exp(-x))",
        lambda x, result: np.divide(1, 1 + np.exp(-x), result),
    ),
    Case(
        "kernel wave(x: f64[n], y: f64[n], result: out f64[n]) { result = 2 * x + sin(y) }",
        lambda random, size: floats(random, size, 2, float),
        wave,
        "2 * x + sin(y)",
        lambda x, y, result: np.add(2 * x, np.sin(y), result),
    ),
    Case(
        "kernel choose(x: f32[n], y: f32[n], result: out f32[n]) { result = where(x > y, x - y, x * y) }",
        lambda random, size: floats(random, size, 2),
        choose,
        "where(x > y, x - y, x * y)",
        lambda x, y, result: np.copyto(result, np.where(x > y, x - y, x * y)),
    ),
    Case(
        "kernel squared_error(x: f64[n], y: f64[n]) -> f64 { return sum((x - y) ** 2) }",
        lambda random, size: floats(random, size, 2, float)[:2],
        squared_error,
        "sum((x - y) ** 2)",
        lambda x, y: np.sum((x - y) ** 2),
    ),
    Case(
        "kernel count_between(x: f32[n], low: f32, high: f32) -> i64 { return sum((x > low) & (x < high)) }",
        lambda random, size: (floats(random, size, 1)[0], f32(0.75), f32(1.25)),
        count_between,
        "sum(where((x > low) & (x < high), 1, 0))",
        lambda x, low, high: np.count_nonzero((x > low) & (x < high)),
    ),
    Case(
        "kernel peak(x: f32[n]) -> i64 { return argmax(x) }",
        lambda random, size: floats(random, size, 1)[:1],
        peak,
        numpy=np.argmax,
        is_parallel=False,
    ),
    Case(
        """kernel find(x: i32[n], needle: i32) -> i64 {
          for i in 0..n { if x[i] == needle { return i } }
          return -1
        }""",
        lambda _, size: (np.arange(size, dtype=np.int32), np.int32(size - 1)),
        find,
        numpy=lambda x, needle: np.argmax(x == needle),
        is_parallel=False,
    ),
    Case(
        """kernel keep_large(x: f32[n], result: out f32[n]) {
          var count = 0
          for i in 0..n { if x[i] > 1 { result[count] = x[i]; count += 1 } }
        }""",
        lambda random, size: floats(random, size, 1),
        keep_large,
        numpy=keep_large_in_numpy,
        is_parallel=False,
    ),
    Case(
        """kernel smooth(x: f32[n], result: out f32[n - 2]) {
          for i in 0..n - 2 { result[i] = (x[i] + x[i + 1] + x[i + 2]) / 3 }
        }""",
        lambda random, size: (floats(random, size, 1)[0], np.zeros(size - 2, f32)),
        smooth,
        numpy=lambda x, result: np.divide(x[:-2] + x[1:-1] + x[2:], 3, result),
    ),
    Case(
        """kernel mandelbrot(re: f32[n], im: f32[n], result: out i32[n]) {
          for i in 0..n {
            var zr = re[i]
            var zi = im[i]
            var count: i32 = 0
            while count < 50 && zr * zr + zi * zi <= 4 {
              zr, zi = zr * zr - zi * zi + re[i], 2 * zr * zi + im[i]
              count += 1
            }
            result[i] = count
          }
        }""",
        plane,
        mandelbrot,
    ),
]
