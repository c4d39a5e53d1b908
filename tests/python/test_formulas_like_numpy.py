"""Random formulas over all types must give NumPy's values and result types, and be refused where NumPy refuses them.

A formula grows one operation at a time, and NumPy computes each step. Set LANEWISE_FORMULA_SEEDS for a longer run.
"""

import os
import random
import re
from typing import Any, NamedTuple

import numpy as np
import pytest

import lanewise

pytestmark = pytest.mark.usefixtures("each_fusion")

SEEDS = int(os.environ.get("LANEWISE_FORMULA_SEEDS", "8"))
STEPS = 150
LENGTH = 37  # More than a vector of most types, and a multiple of none.
LONGEST_TEXT = 100

DTYPES = [np.dtype(code) for code in ("?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f4", "f8")]
FLOATS = [0.0, -0.0, 0.1, 0.5, 1.0, -1.0, 2.0, -2.5, 360.0, -90.0, 1e-40, 3e38, 2.0**53, 1e300, np.inf, -np.inf, np.nan]
INTEGERS = [0, 1, 2, 3, 7, 8, 31, 64, 200, 300, -1, -3, -128, 70_000, 2**31, 2**53 + 1, 2**63, -(2**63), 10**30]

OPERATORS = ["+", "-", "*", "/", "//", "%", "**", "<<", ">>", "&", "|", "^", "==", "!=", "<", "<=", ">", ">="]
EXACT_FUNCTIONS = ["abs", "floor", "ceil", "trunc", "round", "sqrt", "isnan", "isinf", "isfinite"]
ROUNDED_FUNCTIONS = ["exp", "log", "tanh", "cbrt", "atan"]
REDUCTIONS = ["sum", "cumsum", "min", "max", "argmin", "argmax", "any", "all", "len"]
REFUSALS = (ArithmeticError, TypeError, ValueError)


class Term(NamedTuple):
    text: str
    value: Any
    is_exact: bool = True  # Otherwise its last bits, or the sign of a zero, may differ. Nothing is then built on it.


class NotComparableError(Exception):
    """A case in which formulas differ from NumPy on purpose."""


def is_python_number(value):
    return type(value) in (bool, int, float)


def is_float(value):
    return isinstance(value, float) or (not is_python_number(value) and value.dtype.kind == "f")


def random_array(rng, dtype):
    if dtype.kind == "b":
        return np.array([rng.random() < 0.5 for _ in range(LENGTH)])
    if dtype.kind == "f":
        return np.array([rng.choice([rng.choice(FLOATS), rng.uniform(-9, 9)]) for _ in range(LENGTH)]).astype(dtype)
    low, high = int(np.iinfo(dtype).min), int(np.iinfo(dtype).max)
    small = range(rng.choice([max(low, -9), 0]), 70)
    values = [rng.choice([low, high, rng.randint(low, high), *rng.sample(small, 4)]) for _ in range(LENGTH)]
    return np.array([value or 1 for value in values] if rng.random() < 0.7 else values, dtype)


def random_operands(rng):
    operands = {}
    for dtype in DTYPES:
        operands[f"array_{dtype}"] = random_array(rng, dtype)
        operands[f"other_{dtype}"] = random_array(rng, dtype)
        operands[f"scalar_{dtype}"] = random_array(rng, dtype)[0]
    for number in range(3):
        operands[f"int{number}"] = rng.choice(INTEGERS)
        operands[f"float{number}"] = rng.choice(FLOATS)
    return operands | {"flag": rng.random() < 0.5}


def with_f32_for_float16(function, *values):
    result = function(*values)
    return function(*values, dtype="f4") if result.dtype == np.float16 else result


class Generator:
    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.operands = random_operands(self.rng)
        self.terms = [Term(name, value) for name, value in self.operands.items()]
        self.terms += [Term(f"({value})", value) for value in self.rng.sample(INTEGERS + FLOATS, 10)]
        self.terms.append(Term("len(array_bool)", LENGTH))

    def pick(self, fits=lambda value: True):
        return self.rng.choice([term for term in self.terms if fits(term.value)])

    def step(self):
        """A formula's text, a function that computes it with NumPy, and whether a float result must be exact."""
        kinds = [self.binary, self.python_binary, self.unary, self.function, self.of_two, self.where, self.reduction]
        return self.rng.choices(kinds, [10, 2, 1, 2, 2, 2, 2])[0]()

    def binary(self, fits=lambda value: True):
        a, op, b = self.pick(fits), self.rng.choice(OPERATORS), self.pick(fits)

        def compute():
            if op in ("**", "<<") and type(a.value) is int and type(b.value) is int and b.value > 300:
                raise NotComparableError  # Python would take too long.
            result = eval(f"a {op} b", {"a": a.value, "b": b.value})
            if op in ("//", "%") and not is_float(result) and np.any(b.value == 0):
                raise ZeroDivisionError
            if isinstance(result, complex):
                raise ValueError
            return result

        text = f"({a.text} {op} {b.text})"
        has_large_integer = any(type(term.value) is int and abs(term.value) > 2**53 for term in (a, b))
        rounds_twice = op == "/" and has_large_integer and may_wait_for_the_call(text)
        return text, compute, op != "**" and not rounds_twice

    def python_binary(self):
        return self.binary(is_python_number)

    def unary(self):
        op = self.rng.choice("+-~")
        a = self.pick(lambda value: op != "~" or type(value) is not bool)
        return f"({op}{a.text})", lambda: eval(f"{op}a", {"a": a.value}), True

    def function(self):
        name, a = self.rng.choice(EXACT_FUNCTIONS + ROUNDED_FUNCTIONS), self.pick(fits_i64)
        function = np.rint if name == "round" and np.asarray(a.value).dtype == bool else getattr(np, name)
        return f"{name}({a.text})", lambda: with_f32_for_float16(function, a.value), name in EXACT_FUNCTIONS

    def of_two(self):
        name, a, b = self.rng.choice(["maximum", "minimum", "hypot"]), self.pick(fits_i64), self.pick(fits_i64)
        return f"{name}({a.text}, {b.text})", lambda: with_f32_for_float16(getattr(np, name), a.value, b.value), False

    def where(self):
        condition, a, b = self.pick(fits_i64), self.pick(fits_i64), self.pick(fits_i64)
        if self.rng.random() < 0.4:
            op = self.rng.choice(["//", "%"])
            divisor = self.pick(lambda value: not is_python_number(value))
            text = f"where({divisor.text} != 0, {a.text} {op} {divisor.text}, 1)"
            names = {"where": np.where, "a": a.value, "d": divisor.value}
            return text, lambda: eval(f"where(d != 0, a {op} d, 1)", names)[()], True

        def compute():
            np.maximum(a.value, b.value)  # Raises for a Python integer out of range, which `where` would wrap.
            return np.where(condition.value, a.value, b.value)[()]

        return f"where({condition.text}, {a.text}, {b.text})", compute, True

    def reduction(self):
        name = self.rng.choice(REDUCTIONS)
        # A float sum depends on the order of its terms.
        a = self.pick(lambda value: np.ndim(value) == 1 and not (name == "sum" and is_float(value)))
        function = len if name == "len" else getattr(np, name)
        return f"{name}({a.text})", lambda: function(a.value), name not in ("min", "max")


def fits_i64(value):
    return type(value) is not int or -(2**63) <= value < 2**63


def check(term, operands):
    if type(term.value) is int and not fits_i64(term.value):
        term = Term(f"{term.text} % 1000003", term.value % 1000003)
    # An array shows the type of a scalar too, and whether that is weak.
    if np.ndim(term.value) == 0:
        assert_same(term._replace(text=f"where(array_bool, {term.text}, {term.text})"), operands)
        if is_python_number(term.value):
            assert lanewise.evaluate(f"{term.text} * array_float32", **operands).dtype == np.float32, term.text
    else:
        assert_same(term, operands)


def assert_same(term, operands):
    actual = lanewise.evaluate(term.text, **operands)
    expected = np.broadcast_to(term.value, LENGTH)
    assert actual.dtype == expected.dtype, term.text
    if expected.dtype.kind == "f" and not term.is_exact:
        limits = np.finfo(expected.dtype)
        np.testing.assert_allclose(actual, expected, 8 * limits.eps, 4 * limits.smallest_subnormal, err_msg=term.text)
        return
    np.testing.assert_array_equal(actual, expected, err_msg=term.text)
    if expected.dtype.kind == "f":
        zeros = expected == 0
        np.testing.assert_array_equal(np.signbit(actual[zeros]), np.signbit(expected[zeros]), err_msg=term.text)


def may_wait_for_the_call(text):
    """Whether it may have Python integers that are no constants. Those are computed in i64, and divided in f64."""
    return re.search(r"len\(|float|inf|nan|\d[.e]", text) is not None


@pytest.mark.filterwarnings("ignore:.*this constant is")  # A typed constant overflows, as it does in NumPy.
@pytest.mark.parametrize("seed", range(SEEDS))
def test_random_formulas(seed):
    with np.errstate(all="ignore"):
        generator = Generator(seed)
        compared = 0
        for _ in range(STEPS):
            text, compute, is_exact = generator.step()
            try:
                value = compute()
            except NotComparableError:
                continue
            except REFUSALS as refusal:
                # NumPy cannot compare `bool` with an integer of more than 64 bits. A formula can.
                if "C long" not in str(refusal):
                    with pytest.raises(lanewise.Error, match=r"^1:\d+: "):
                        print(text, lanewise.evaluate(text, **generator.operands))
                continue
            term = Term(text, value, is_exact or not is_float(value))
            try:
                check(term, generator.operands)
            except lanewise.Error as error:
                leaves_i64 = "not fit i64" in str(error) or "negative integer power" in str(error)
                fails_in_i64 = leaves_i64 and is_python_number(value) and may_wait_for_the_call(text)
                is_stated_limit = fails_in_i64 or "the limit is" in str(error)
                assert is_stated_limit, f"{text}: {error}"
                continue
            compared += 1
            if term.is_exact and len(text) < LONGEST_TEXT:
                generator.terms.append(term)
    assert compared > STEPS // 2
