import threading

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import lanewise
from lanewise import _evaluate

pytestmark = pytest.mark.usefixtures("each_fusion")


@pytest.mark.parametrize("shape", [(0,), (100,), (3, 50), (2, 1, 3, 4, 5)])
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_any_rank(shape, dtype):
    a, b = np.random.default_rng(1).random((2, *shape)).astype(dtype)
    result = lanewise.evaluate("2 * a + sin(b)", a=a, b=b)
    assert (result.dtype, result.shape) == (a.dtype, shape)
    np.testing.assert_allclose(result, 2 * a + np.sin(b), rtol=4 * np.finfo(dtype).eps)


def test_reductions_give_scalars():
    assert lanewise.evaluate("sum(x > limit)", x=[1, 5, 9], limit=2) == 2
    assert lanewise.evaluate("any(x)", x=np.array([False, True])) is np.True_


def test_python_numbers_take_the_type_of_the_arrays():
    x = np.float32([1, 3])
    assert np.array_equal(lanewise.evaluate("a * x", a=0.1, x=x), np.float32(0.1) * x)
    assert lanewise.evaluate("a * x", a=np.float64(0.1), x=x).dtype == np.float64
    assert lanewise.evaluate("x + k", x=np.uint8([255]), k=2).tolist() == [1]
    assert lanewise.evaluate("x * a", x=np.int32([1]), a=np.float64(0.5)).tolist() == [0.5]


def test_code_is_cached_by_expression_and_types():
    _evaluate._compile.cache_clear()
    for size in range(1, 5):
        for dtype in ("f4", "f8"):
            assert lanewise.evaluate("a * x", a=size / 2, x=np.ones(size, dtype))[0] == size / 2
    assert _evaluate._compile.cache_info().misses == 2


def test_mistakes_are_named():
    with pytest.raises(lanewise.Error, match=r"1:5: .*`c`"):
        lanewise.evaluate("a + c", a=[1])
    with pytest.raises(lanewise.ArgumentError, match=r"\(3,\) and \(2,\)"):
        lanewise.evaluate("a + b", a=[1, 2, 3], b=[1, 2])
    with pytest.raises(lanewise.ArgumentError, match="float128"):
        lanewise.evaluate("a", a=np.longdouble([1]))


OPERANDS = {
    "x": np.array([-7.5, -0.0, 0.5, 3.0]),
    "edges": np.array([-np.inf, -0.0, np.inf, np.nan]),
    "single": np.float32([-1.5, 0.1, 2, 100]),
    "k": np.int64([-7, 0, 5, 2**63 - 1]),
    "d": np.int64([2, 0, -3, 0]),
    "huge": np.uint64([0, 0, 5, 2**63]),
    "byte": np.uint8([0, 16, 200, 255]),
    "p": np.array([True, False, True, False]),
    "early": 1_700_000_000.0,
    "late": 1_700_000_030.0,
    "half": 0.5,
    "zero": 0,
    "none": np.int64(0),
    "googol": 10**100,
}


@pytest.mark.parametrize(
    "formula",
    [
        "sum(x > 0) / len(x)",
        "sum(byte * byte)",
        "sum(single) / len(single)",
        "max(p)",
        "abs(byte - 20)",
        "x % 360",
        "edges % -2",
        "x % edges",
        "x // edges",
        "edges ** 0.5",
        "edges ** half",
        "maximum(x, edges)",
        "minimum(edges, 0)",
        "k < huge",
        "huge == k",
        "k + huge",
        "p ** 2",
        "byte / 300",
        "byte < googol",
        "byte < len(x) - 5",
        "byte + len(x)",
        "byte[byte % 4]",
        "single * (late - early)",
        "single * sqrt(2)",
        "x / googol",
        "k + googol // 10 ** 99",
        "k + -googol % 97",
        "x * (googol / (3 * googol + 1))",
        "k * (2 ** 53 + 1 > 2.0 ** 53)",
        "k * (2 ** 53 + 1 == half * 2 ** 54)",
        "2 ** 64 - 1",
        "True + True",
        "+x - +byte",
        "single * +half + +2",
        "byte * +True + +(half > 0)",
        "k  // 2 + d\t// 2",
        "(k\n  // len(d) //\n  2)",
        "where(d != 0, k // d, -1)",
        "where(d == 0, -1, 1 + k % d)",
        "where(d != 0, where(k // d > 0, 100 // k, 1), 2)",
        "where(d != 0, x[abs(k // (4 * d))], 9)",
        "where(zero != 0, k // zero, k)",
        "where(k < k, k // none, k)",
        "where(k < k, sum(k // d), k)",
    ],
)
def test_formulas_mean_what_numpy_means(formula):
    with np.errstate(all="ignore"):
        expected = np.asarray(eval(formula, dict(vars(np)), OPERANDS))
    for target in ("auto", "interp"):
        actual = np.asarray(lanewise.evaluate(formula, {"target": target}, **OPERANDS))
        np.testing.assert_array_equal(actual, expected, strict=True)
        np.testing.assert_array_equal(np.signbit(actual[expected == 0]), np.signbit(expected[expected == 0]))


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("u8(k) + u8(300)", [37, 44, 49, 43]),
        ("u8.saturate(k)", [0, 0, 5, 255]),
        ("f32(1 / 4) * byte", [0, 4, 50, 63.75]),
        ("add_sat(byte, 100)", [100, 116, 255, 255]),
        ("clamp(byte, 1, min(100, 300))", [1, 16, 100, 100]),
        ("mod_floor(d, 3) + div_floor(d, 2)", [3, 0, -2, 0]),
        ("byte == u8.max", [False, False, False, True]),
        ("d[::-1] * (half > 0 && !any(x > 5) ? 2 : 3)", [0, -6, 0, 4]),
        ("d + (zero != 0 ? 1 // zero : 1)", [3, 1, -2, 1]),
        ("d + (len(d) < 4 ? 1 // zero : 1)", [3, 1, -2, 1]),
    ],
)
def test_formulas_have_what_kernels_have(formula, expected):
    assert lanewise.evaluate(formula, **OPERANDS).tolist() == expected


@pytest.mark.parametrize(
    ("formula", "kind", "message"),
    [
        ("k // d", "run", "1:3: integer division by zero"),
        ("where(k != 0, k % d, 0)", "run", "1:17: integer division by zero"),
        ("where(p, k // none, 0)", "run", "1:12: integer division by zero"),
        ("where(d != 0, cumsum(k // d), 0)", "run", "1:24: integer division by zero"),
        ("(x +\n  2 ** d)", "run", "2:5: an integer to a negative integer power"),
        ("x * (1 / (late - late))", "run", "1:8: division by zero"),
        ("x * (-half) ** half", "run", "1:13: a negative number to a fractional power"),
        ("len(x) ** 32", "run", "1:8: this power does not fit i64"),
        ("len(x) * 2 ** 61", "run", "1:8: this product does not fit i64"),
        ("byte + len(x) * 100", "run", "1:6: an integer does not fit u8"),
        ("x + x[1:]", "argument", "1:3: the shapes (4,) and (3,) do not broadcast"),
        ("k ** -1", "program", "1:3: an integer to a negative integer power"),
        ("byte + 16 * 20", "program", "1:11: `320` does not fit u8"),
        ("where(p, byte, -1)", "program", "1:16: `-1` does not fit u8"),
        ("googol", "program", "1:1: `1.000e+100` does not fit i64 or u64"),
        ("9 ** 9 ** 9", "program", "1:3: this integer is too large"),
        ("p - p", "program", "1:3: `-` does not work on two bools"),
        ("+p", "program", "1:1: a prefix `+` does not work on bool"),
        ("k > 0 & k < 3", "program", "1:11: comparisons do not chain (write `(a < b) & (b < c)`)"),
        ("p & ~True", "program", "1:5: `~` of a plain bool"),
        ("x ^ 2", "program", "1:3: `^` works on integers and bool, not on f64"),
        ("sum(x, dtype=1)", "program", "1:8: `sum` takes one array, and also `axis=`, `keepdims=` (convert"),
        ("maximum(x)", "program", "1:1: `maximum` takes 2 arguments"),
        ("1 + singel", "program", "1:5: unknown name `singel` (did you mean `single`?)"),
    ],
)
def test_errors_point_into_the_formula(formula, kind, message):
    with pytest.raises(lanewise.Error) as caught:
        lanewise.evaluate(formula, **OPERANDS)
    assert (caught.value.kind, str(caught.value)[: len(message)]) == (kind, message)


def test_python_floats_need_no_new_code_whatever_the_arrays():
    _evaluate._compile.cache_clear()
    for a in (0.5, 1.5, 2.5):
        result = lanewise.evaluate("f32(k) * (a / 2) + (k > a)", k=np.int8([2]), a=a)
        assert (result.dtype, result[0]) == (np.float32, a + (a < 2))
    assert _evaluate._compile.cache_info().misses == 1


def test_unused_operands_are_ignored():
    unused = {"text": "a", "unit price": None, "step": np.float16([1]), "sum": sum, "e3": object(), "min": {}}
    assert lanewise.evaluate("sum(x) + 1e3 + u8.min  # text", x=[1, 2], **unused) == 1003


def test_an_operand_hides_no_function():
    operands = {"max": np.int64([4, 6]), "any": np.int64(2), "result": 1, "size0": 1.0}
    assert lanewise.evaluate("where(max < max(max), max // any, result) * size0", **operands).tolist() == [2, 1]


@pytest.mark.parametrize("name", ["step", "var", "out", "const", "kernel", "fast", "fn", "let", "mut", "extern"])
def test_the_words_of_kernels_are_names(name):
    assert lanewise.evaluate(f"x  // {name}", x=[7, 9], **{name: np.int64([2, 4])}).tolist() == [3, 2]


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_float_modulo_is_exact_near_every_multiple(dtype):
    rng = np.random.default_rng(1)
    info = np.finfo(dtype)
    size = 20_000
    with np.errstate(all="ignore"):
        b = (rng.uniform(-1, 1, size) * 2.0 ** rng.integers(info.minexp - info.nmant, info.maxexp, size)).astype(dtype)
        quotients = rng.uniform(-1, 1, size) * 2.0 ** rng.integers(-3, info.nmant + 5, size)
        multiples = (np.round(quotients) * b).astype(dtype)
        neighbours = [np.nextafter(multiples, side) for side in (-info.max, info.max)]
        for a in (multiples, *neighbours, (quotients * b).astype(dtype), b[::-1]):
            np.testing.assert_array_equal(lanewise.evaluate("a % b", a=a, b=b), a % b, strict=True)


def test_warnings_reach_the_caller():
    for _ in range(2):
        with pytest.warns(lanewise.CompileWarning, match="does not fit u8") as caught:
            assert lanewise.evaluate("u8(200) + u8(100)") == 44
        assert caught[0].filename == __file__


def test_pandas_labels_must_match():
    a = pd.Series([1, 2], index=["x", "y"])
    table = pd.DataFrame({"u": a, "v": a})
    assert lanewise.evaluate("a + b + c", a=a, b=a * 2, c=[1, 1], unused=a[::-1]).tolist() == [4, 7]
    for first, second in [(a, a[::-1]), (table, table[["v", "u"]]), (table, table[::-1])]:
        with pytest.raises(lanewise.ArgumentError, match="labels of 'a' and 'b'"):
            lanewise.evaluate("a + b", a=first, b=second)


def test_xarray_labels_must_match():
    bare = xr.DataArray([[1, 2], [3, 4]], dims=("y", "x"))
    labelled = bare.assign_coords(x=[10, 20])
    assert lanewise.evaluate("sum(a + b)", a=bare, b=labelled) == 20
    for other in (bare.T, bare.assign_coords(x=[20, 10])):
        with pytest.raises(lanewise.ArgumentError, match="labels"):
            lanewise.evaluate("a + b + c", a=bare, b=labelled, c=other)


def test_nested_guards_stay_small():
    formula = "0"
    for limit in range(25):
        formula = f"where(100 // d == {limit}, {limit}, {formula})"
    assert lanewise.evaluate(f"where(d != 0, {formula}, -1)", d=[5, 0, 50]).tolist() == [20, -1, 2]


def test_guards_in_conditions_stay_small():
    formula = "d"
    for _ in range(25):
        formula = f"where({formula} != 0, 100 // d, 0)"
    assert lanewise.evaluate(formula, d=[5, 0, 50]).tolist() == [20, 0, 2]


@pytest.mark.parametrize(
    ("formula", "expected"), [("x" + " + x" * 1000, 1001), ("abs(" * 120 + "x" + ")" * 120, 1)], ids=["long", "nested"]
)
def test_a_deep_formula_fits_a_small_stack(formula, expected):
    results = []
    usual = threading.stack_size(512 * 1024)
    try:
        thread = threading.Thread(target=lambda: results.extend(lanewise.evaluate(formula, x=[1])))
        thread.start()
    finally:
        threading.stack_size(usual)
    thread.join()
    assert results == [expected]
