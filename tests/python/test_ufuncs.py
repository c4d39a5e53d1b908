"""`kernel.ufunc`, alone and in the libraries that take ufuncs."""

import ctypes
import gc
import inspect
import pickle
import signal
import threading
import warnings
import weakref

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal

import lanewise

MODULE = lanewise.compile("""
kernel gcd(p: i64, q: i64) -> i64 { var a = p; var b = q; while b != 0 { a, b = b, a % b }; return a }
kernel escape(re: f32, im: f32, limit: i32) -> i32 {
  var x: f32 = 0; var y: f32 = 0; var steps: i32 = 0
  while steps < limit && x * x + y * y <= 4 { x, y = x * x - y * y + re, 2 * x * y + im; steps += 1 }
  return steps
}
kernel both(a: i32, b: i32) -> (i32, i32) { return a / b, a % b }
kernel root(x: f64) -> f64 { return x > 0 ? sqrt(x) : 0 }
kernel twice<T>(x: T) -> T { return x + x }
kernel ones<T>(x: T) -> T { return popcount(x) }
kernel spread(x: f64[n]) -> f64 { return max(x) - min(x) }
kernel steps(x: f64[n], d: out f64[n - 1]) { d = x[1:] - x[:-1] }
kernel flip(x: f64[n], y: out f64[n]) { for i in 0..n { y[i] = x[n - 1 - i] } }
kernel tally(x: i64[n], counts: out i64[4]) -> i64 { for i in 0..n { counts[x[i]] += 1 }; return n }
kernel apply(m: f64[r, c], scale: f64, x: f64[c], y: out f64[r]) { y = scale * (m @ x) }
kernel spin(x: i64) -> i64 { var k = x; while k != 0 { k |= 1 }; return k }
kernel bump(x: mut f64[n]) { x += 1 }
kernel drop(x: f64) {}
""")
M = np.random.default_rng(0).standard_normal((37, 5))
K = np.random.default_rng(1).integers(1, 500, (40, 33))


def test_element_wise_with_broadcasting_and_keywords():
    gcd = MODULE.gcd.ufunc
    assert isinstance(gcd, np.ufunc)
    assert (gcd.__name__, gcd.nin, gcd.nout, gcd.signature) == ("lanewise.gcd", 2, 1, None)
    assert_array_equal(gcd(K[::2, ::-1], K[0]), np.gcd(K[::2, ::-1], K[0]), strict=True)
    assert_array_equal(gcd(K.astype("i2"), 12), np.gcd(K, 12), strict=True)
    assert gcd(12, 18) == 6
    out = K.copy()
    gcd(out, 6, out=out, where=K > 100)
    assert_array_equal(out, np.where(K > 100, np.gcd(K, 6), K))


def test_the_methods_of_a_ufunc():
    gcd, multiples = MODULE.gcd.ufunc, K * 6
    for axis in (0, 1):
        assert_array_equal(gcd.reduce(multiples, axis), np.gcd.reduce(multiples, axis))
        assert_array_equal(gcd.accumulate(multiples, axis), np.gcd.accumulate(multiples, axis))
    assert_array_equal(gcd.outer(K[0], K[1]), np.gcd.outer(K[0], K[1]))


def test_it_gives_what_single_calls_give():
    re, im = np.linspace(-2, 1, 41, dtype="f4"), np.linspace(-1, 1, 7, dtype="f4")[:, None]
    expected = [[MODULE.escape(x, y, 50) for x in re] for y in im[:, 0]]
    assert MODULE.escape.ufunc(re, im, 50).tolist() == expected


def test_several_results():
    quotients, remainders = MODULE.both.ufunc(K.astype("i4"), np.int32(7))
    assert_array_equal(quotients * 7 + remainders, K)


@pytest.mark.parametrize("count", [3, 100_000])
@pytest.mark.parametrize("dtype", ["i4", "i2"])
def test_a_failure_raises_and_leaves_it_usable(count, dtype):
    divisors = np.ones(count, dtype)
    divisors[1] = 0
    with pytest.raises(lanewise.Error, match="division by zero"):
        MODULE.both.ufunc(divisors, divisors)
    assert MODULE.both.ufunc(divisors, np.int32(1))[0].sum() == count - 1


def test_a_failure_raises_from_a_generalised_ufunc_and_from_reduce():
    with pytest.raises(lanewise.Error, match="index 7"):
        MODULE.tally.ufunc(np.full((3, 2000, 2), 7)[:, ::2])
    divide = lanewise.compile("kernel k(a: i64, b: i64) -> i64 { return a / b }").k.ufunc
    for method in (divide.reduce, divide.accumulate):
        with pytest.raises(lanewise.Error, match="division by zero"):
            method(np.zeros(5000, int))


def test_lanes_that_are_off_cause_no_warning():
    with warnings.catch_warnings(), np.errstate(all="raise"):
        warnings.simplefilter("error")
        assert_array_equal(MODULE.root.ufunc(M), np.sqrt(np.maximum(M, 0)))


@pytest.mark.parametrize("dtype", ["i1", "u2", "i8", "f2", "f4", "f8"])
def test_a_generic_kernel_has_a_loop_for_each_type(dtype):
    x = np.arange(50).astype(dtype)
    assert_array_equal(MODULE.twice.ufunc(x), x + x, strict=True)


def test_it_has_no_loop_for_a_type_that_the_body_cannot_take():
    assert MODULE.ones.ufunc(np.uint8([7, 255])).tolist() == [3, 8]
    with pytest.raises(TypeError):
        MODULE.ones.ufunc(M)


def test_generalised():
    assert MODULE.apply.ufunc.signature == "(r,c),(),(c)->(r)"
    assert_array_equal(MODULE.spread.ufunc(M, axis=0), np.ptp(M, axis=0))
    assert_array_equal(MODULE.steps.ufunc(M), np.diff(M))
    stack = M[:36].reshape(4, 9, 5)
    assert_allclose(MODULE.apply.ufunc(stack, [1, 2, 3, 4], M[36]), (stack @ M[36]) * [[1], [2], [3], [4]])


def test_an_output_starts_as_zeros_and_may_be_an_input():
    sizes, counts = MODULE.tally.ufunc(K % 4, out=(None, np.full((40, 4), 99)))
    assert_array_equal(counts, [np.bincount(row, minlength=4) for row in K % 4])
    assert (sizes == 33).all()
    x = M.copy()
    assert_array_equal(MODULE.flip.ufunc(x, out=x), M[:, ::-1])


@pytest.mark.parametrize(("name", "why"), [("bump", "cannot change its inputs"), ("drop", "needs a result")])
def test_what_cannot_be_one(name, why):
    with pytest.raises(lanewise.Error, match=why):
        MODULE[name].ufunc  # noqa: B018
    assert "ufunc" not in dict(inspect.getmembers(MODULE[name]))


def test_a_name_of_numpys_means_nothing():
    add = lanewise.compile("kernel add(a: i32, b: i32) -> i32 { return 100 * a + b }").add.ufunc
    assert add(pd.Series([1, 2], dtype="i4"), np.int32(5)).tolist() == [105, 205]
    assert add.reduce(np.int32([1, 2, 3])) == 10203


def test_specialize_fixes_only_its_types():
    source = "kernel k<T>(x: T[n], s: T, d: out T[n - 1]) { if s > 0 { d = s * (x[1:] - x[:-1]) } }"
    steps = lanewise.compile(source).k.specialize(T="f32", s=2, n=9).ufunc
    assert steps.types == ["ff->f"]
    assert steps(np.float32([1, 2, 4]), np.float32(2)).tolist() == [2, 4]
    assert steps(np.float32([1, 2, 4]), np.float32(0), out=np.ones(2, "f4")).tolist() == [0, 0]


def test_threads_may_call_back_however_few_the_elements():
    same = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_double)(lambda x: x)
    source = "extern fn same(x: f64) -> f64\nkernel k(x: f64[n]) -> f64 { return sum(same(x)) }"
    total = lanewise.compile(source, functions={"same": same}, threads=2, force_split=True).k.ufunc
    assert total(np.ones((2, 40_000))).tolist() == [40_000, 40_000]


def test_another_thread_may_cancel_however_few_the_elements():
    cancel = lanewise.Cancel()
    threading.Timer(0.05, cancel.request).start()
    with pytest.raises(lanewise.Error, match="cancelled"):
        MODULE.spin.cancellable(cancel).ufunc([1, 2])


def test_a_cycle_through_it_is_collected():
    class Owner:
        def __init__(self):
            same = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_double)(self.same)
            source = "extern fn same(x: f64) -> f64\nkernel k(x: f64) -> f64 { return same(x) }"
            self.ufunc = lanewise.compile(source, functions={"same": same}).k.ufunc

        def same(self, x):
            return x

    owner = weakref.ref(Owner())
    gc.collect()
    assert owner() is None


def test_it_outlives_its_kernel_and_pickles():
    halve = lanewise.compile("kernel halve(x: f64) -> f64 { return x / 2 }").halve.ufunc
    gc.collect()
    assert pickle.loads(pickle.dumps(halve))([1, 3]).tolist() == halve([1, 3]).tolist() == [0.5, 1.5]
    assert pickle.loads(pickle.dumps(np.add)) is np.add


@pytest.mark.parametrize("spin", [MODULE.spin, MODULE.spin.cancellable(lanewise.Cancel())])
def test_a_signal_handler_can_end_it(spin):
    def interrupt(*_):
        raise KeyboardInterrupt

    previous = signal.signal(signal.SIGALRM, interrupt)
    signal.setitimer(signal.ITIMER_REAL, 0.05)
    try:
        with pytest.raises(KeyboardInterrupt):
            spin.ufunc(np.ones(10_000, int))
    finally:
        signal.signal(signal.SIGALRM, previous)


def test_xarray():
    data = xr.DataArray(M, dims=("day", "station"), coords={"station": list("abcde")})
    spread = xr.apply_ufunc(MODULE.spread.ufunc, data, input_core_dims=[["day"]])
    xr.testing.assert_equal(spread, data.max("day") - data.min("day"))
    xr.testing.assert_equal(MODULE.root.ufunc(data), np.sqrt(data.clip(0)))


def test_pandas_pairs_by_label():
    a, b = pd.Series([12, 35], ["x", "y"]), pd.Series([14, 8], ["y", "x"])
    pd.testing.assert_series_equal(MODULE.gcd.ufunc(a, b), pd.Series([4, 7], ["x", "y"]))


def test_polars_keeps_its_nulls():
    frame = pl.DataFrame({"a": [12, None, 35], "b": [8, 3, 14]})
    assert frame.select(MODULE.gcd.ufunc(pl.col("a"), pl.col("b"))).to_series().to_list() == [4, None, 7]
    assert MODULE.root.ufunc(pl.Series([4.0, None, 9.0])).to_list() == [2, None, 3]
