"""Random formulas over random shapes, axes and layouts must give NumPy's results, and be refused where NumPy refuses.

A formula grows one operation at a time, and NumPy computes each step. The values are small whole numbers, so that the
order of a sum does not show. Set LANEWISE_SHAPE_SEEDS for a longer run.
"""

import os
import random
import warnings
from typing import Any, NamedTuple

import numpy as np
import pytest

import lanewise

pytestmark = pytest.mark.usefixtures("each_fusion")

SEEDS = int(os.environ.get("LANEWISE_SHAPE_SEEDS", "12"))
STEPS = 120
LONGEST_TEXT = 110
MOST_ELEMENTS = 30_000
LARGEST_EXACT = 2**10  # Times the elements, it must not pass 2**24 by much.

DTYPES = ["f8", "f8", "f4", "i8", "i4", "i2", "u1", "?"]
ALONG_ANY_AXES = ["sum", "prod", "min", "max", "any", "all", "nansum", "nanprod", "nanmin", "nanmax"]
MOMENTS = ["mean", "var", "std", "nanmean", "nanvar", "nanstd"]
ALONG_ONE_AXIS = ["argmin", "argmax", "nanargmin", "nanargmax", "cumsum", "nancumsum"]
OF_TWO = ["{} + {}", "{} - {}", "{} * {}", "{} < {}", "maximum({}, {})", "fmin({}, {})", "{} @ {}", "{} @ {}"]


class Term(NamedTuple):
    text: str
    value: Any


def in_random_layout(rng, array):
    """The same elements, with the axes in any order in memory, perhaps reversed or with gaps."""
    if rng.random() < 0.4:
        return array
    order = rng.sample(range(array.ndim), array.ndim)
    steps = [rng.choice([1, 1, 1, 2, -1]) for _ in order]
    memory = np.zeros([array.shape[axis] * abs(step) for axis, step in zip(order, steps, strict=True)], array.dtype)
    view = memory[tuple(slice(None, None, step) for step in steps)].transpose(np.argsort(order))
    view[...] = array
    return view


def random_operands(rng):
    sizes = [rng.choice([0, 1, 2, 3, 3, 4, 5, 7]), rng.choice([2, 3, 8, 9, 17]), rng.choice([3, 16, 37, 70, 300])]
    numbers = np.random.default_rng(rng.getrandbits(32))
    operands = {}
    while len(operands) < 10:
        shape = [rng.choice([*sizes, *sizes, 1]) for _ in range(rng.choice([1, 1, 2, 2, 2, 3, 3, 4]))]
        if np.prod(shape) > MOST_ELEMENTS:
            continue
        dtype = np.dtype(rng.choice(DTYPES))
        array = numbers.integers(-2 if dtype.kind in "fi" else 0, 3, shape).astype(dtype)
        if dtype.kind == "f" and rng.random() < 0.3:
            array[numbers.random(shape) < 0.2] = np.nan
        operands[f"a{len(operands)}"] = in_random_layout(rng, array)
    return operands


class Generator:
    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.operands = random_operands(self.rng)
        self.terms = [Term(name, value) for name, value in self.operands.items()]

    def pick(self, fits=lambda value: True):
        return self.rng.choice([term for term in self.terms if fits(term.value)] or self.terms)

    def step(self):
        kinds = [self.of_two, self.where, self.reduction, self.subscripts, self.transpose, self.mask, self.gather]
        return self.rng.choices(kinds, [7, 1, 6, 4, 1, 1, 1])[0]()

    def partner(self, a):
        """Mostly one whose last axis fits."""
        is_any = self.rng.random() < 0.1
        return self.pick(lambda b: is_any or a.shape[-1] in (1, b.shape[-1]) or b.shape[-1] == 1)

    def of_two(self):
        form, a = self.rng.choice(OF_TWO), self.pick()
        if "@" in form:
            b = self.pick(lambda b: b.shape[max(b.ndim - 2, 0)] == a.value.shape[-1])
            return f"({a.text} @ {b.text})"
        return f"({form.format(*self.rng.sample([a.text, self.partner(a.value).text], 2))})"

    def where(self):
        a = self.pick()
        return f"where({a.text} > 0, {self.partner(a.value).text}, {self.partner(a.value).text})"

    def axis(self, rank):
        return self.rng.randrange(-rank, rank + (self.rng.random() < 0.05))

    def reduction(self):
        a = self.pick()
        name = self.rng.choice(ALONG_ANY_AXES + MOMENTS + ALONG_ONE_AXIS)
        arguments = [a.text]
        if self.rng.random() < 0.25 and name not in ALONG_ONE_AXIS:
            axes = self.rng.sample(range(a.value.ndim), self.rng.randint(1, a.value.ndim))
            arguments.append(f"axis={tuple(axes)}")
        elif self.rng.random() < 0.85:
            arguments.append(f"axis={self.axis(a.value.ndim)}")
        if "cumsum" not in name and self.rng.random() < 0.4:
            arguments.append("keepdims=True")
        if name.endswith(("var", "std")) and self.rng.random() < 0.3:
            arguments.append("ddof=1")
        if hasattr(np.ndarray, name) and self.rng.random() < 0.3:
            return f"{a.text}.{name}({', '.join(arguments[1:])})"
        return f"{name}({', '.join(arguments)})"

    def subscript(self, size):
        def bound():
            return self.rng.choice(["", "", 0, 1, -1, self.rng.randint(-size - 2, size + 2)])

        step = self.rng.choice(["", "", "", ":2", ":-1", ":-3"])
        return self.rng.choice([":", f"{bound()}:{bound()}{step}", str(self.rng.randint(-size - 1, size))])

    def subscripts(self):
        a = self.pick()
        count = self.rng.randint(0, a.value.ndim)
        if self.rng.random() < 0.3:
            parts = ["...", *map(self.subscript, a.value.shape[a.value.ndim - count :])]
        else:
            parts = [*map(self.subscript, a.value.shape[:count])]
        if not parts or self.rng.random() < 0.5:
            parts.insert(self.rng.randint(0, len(parts)), "None")
        return f"{a.text}[{', '.join(parts)}]"

    def transpose(self):
        return f"{self.pick().text}.T"

    def mask(self):
        a = self.pick()
        skipped = self.rng.randrange(a.value.ndim)
        mask = self.pick(lambda b: b.shape == a.value.shape[skipped : skipped + b.ndim])
        return f"{a.text}[{':, ' * skipped}{mask.text} > 0]"

    def gather(self):
        table, indices = self.pick(lambda a: a.ndim == 1), self.pick(lambda a: a.dtype.kind == "i")
        return (
            f"{table.text}[{indices.text}]" if table.value.ndim == 1 and indices.value.dtype.kind == "i" else table.text
        )


def by_numpy(text, operands):
    """None if NumPy refuses the formula."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            return eval(text, dict(vars(np)), operands)
        except (IndexError, TypeError, ValueError):
            return None


def can_build_on(text, value):
    is_small = value.size <= MOST_ELEMENTS and not (np.abs(value.astype(float)) > LARGEST_EXACT).any()
    is_whole = np.array_equal(value, np.round(value.astype(float)), equal_nan=True)
    is_exact = is_whole and not any(f"{name}(" in text for name in MOMENTS)
    return 0 < value.ndim <= 5 and is_small and is_exact and len(text) <= LONGEST_TEXT


@pytest.mark.parametrize("seed", range(SEEDS))
def test_random_shapes_axes_and_layouts(seed):
    generator = Generator(seed)
    options = [{"threads": 1}, {"threads": 2, "force_split": True}, {"target": "interp"}][seed % 3] | {"verify": True}
    agreed = 0
    for _ in range(STEPS):
        text = generator.step()
        expected = by_numpy(text, generator.operands)
        if expected is None:
            try:
                result = lanewise.evaluate(text, options, **generator.operands)
            except lanewise.Error as error:
                assert error.kind in ("program", "argument", "run"), text
            else:
                assert result.size == 0, f"NumPy refuses {text}"  # It may not look at all of an empty mask.
            continue
        if expected.size > 10 * MOST_ELEMENTS or (expected.size == 0 and "]" in text and fails(text, generator)):
            continue
        result = lanewise.evaluate(text, options, **generator.operands)
        assert (result.shape, result.dtype) == (expected.shape, expected.dtype), text
        if expected.dtype.kind == "f":
            tolerance = 1e-4 if expected.dtype == np.float32 else 1e-11
            np.testing.assert_allclose(result, expected, rtol=tolerance, atol=tolerance, err_msg=text)
        else:
            np.testing.assert_array_equal(result, expected, err_msg=text)
        agreed += 1
        if can_build_on(text, expected):
            generator.terms.append(Term(text, expected))
    assert agreed > STEPS / 3


def fails(text, generator):
    """NumPy lets an empty mask have any shape. A formula does not."""
    try:
        lanewise.evaluate(text, **generator.operands)
    except lanewise.ArgumentError as error:
        return "mask" in str(error)
    return False


@pytest.mark.parametrize("dtype", ["u1", "i1", "u8"])
@pytest.mark.parametrize(
    "text", ["clip(x, -200, 300)", "x.clip(None, 300)", "clip(x, -len(y), len(y))", "clip(x, 3, 5)"]
)
def test_a_bound_of_clip_may_lie_beyond_the_type(text, dtype):
    operands = {"x": np.arange(9, dtype=dtype), "y": np.empty(300)}
    np.testing.assert_array_equal(lanewise.evaluate(text, **operands), by_numpy(text, operands), strict=True)


def test_a_huge_unsigned_index_does_not_count_from_the_end():
    operands = {"x": np.arange(3), "k": np.uint64(2**64 - 1)}
    assert lanewise.evaluate("x[:k]", **operands).tolist() == [0, 1, 2]
    with pytest.raises(lanewise.Error, match="out of range"):
        lanewise.evaluate("x[k]", **operands)


@pytest.mark.parametrize("text", ["sum(a * b)", "mean(a * b, axis=(0, 1))", "cumsum(a * b)[0]", "sum(a @ b.T[:1])"])
def test_more_elements_than_can_be_counted(text):
    a, b = np.broadcast_to(1.0, (2**32, 1, 1)), np.broadcast_to(1.0, (2**32, 2))
    with pytest.raises(lanewise.Error, match="memory"):
        lanewise.evaluate(text, {"timeout_ms": 5000}, a=a, b=b)


def test_an_empty_array_takes_no_time_however_long_its_other_axes():
    empty = np.zeros((2**40, 3, 0))
    assert lanewise.evaluate("sum(m, axis=(0, 2))", {"timeout_ms": 5000}, m=empty).tolist() == [0, 0, 0]


def test_masks_with_divisions_nest_under_a_where():
    inner = "k"
    for _ in range(24):
        inner = f"k[k // k > len({inner}) - 9]"
    assert lanewise.evaluate(f"where(k > 1, {inner}, 0)", k=np.arange(1, 4)).tolist() == [0, 2, 3]


@pytest.mark.parametrize(
    ("text", "message"),
    [("roll(m, 1, axis=0)", "unknown function `roll`"), ("m.sum", "`\\(` after"), ("sum(axis=0)", "takes one array")],
)
def test_a_call_that_is_wrong_is_named(text, message):
    with pytest.raises(lanewise.Error, match=message):
        lanewise.evaluate(text, m=np.ones(3))


@pytest.mark.parametrize(("dtype", "expected"), [("i8", np.inf), ("?", np.inf), ("f8", np.nan)])
@pytest.mark.parametrize("function", ["nanvar", "nanstd"])
def test_only_floats_have_nans_to_skip(function, dtype, expected):
    np.testing.assert_equal(lanewise.evaluate(f"{function}(x, ddof=2)", x=np.array([0, 1], dtype)), expected)
