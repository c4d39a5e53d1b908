"""Generic kernels, called from Python."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import lanewise

MODULE = lanewise.compile("""
fn lerp<T>(a: T, b: T, t: T) -> T { return a + (b - a) * t }
kernel axpy<T>(a: T, x: T[n], y: mut T[n]) { y += a * x }
kernel middle<T>(x: T[n], y: out T[n - 1]) { y = lerp(x[:-1], x[1:], 0.5) }
kernel pick<T, I>(table: T[m], index: I[n], y: out T[n]) { y = table[index] }
kernel largest<T>(x: T) -> T { return T.max }
kernel ramp<T>(n: i64, y: out T[n]) { for i in 0..n { y[i] = T(i) } }
""")


@pytest.mark.parametrize("dtype", ["i1", "u2", "i8", "f2", "f4", "f8", ">f4"])
def test_the_arrays_bind_the_type(dtype):
    y = np.ones(40, dtype)
    MODULE.axpy(2, np.arange(40).astype(dtype), y)
    assert y.tolist() == list(range(1, 81, 2))


def test_several_variables():
    assert_array_equal(MODULE.pick(np.float32([5, 6]), np.uint8([1, 1, 0])), np.float32([6, 6, 5]), strict=True)


def test_lists_and_numbers_yield_to_what_has_a_dtype():
    y = np.zeros(2, "f4")
    MODULE.axpy(0.5, [1, 3], y)
    assert y.tolist() == [0.5, 1.5]
    assert MODULE.middle([1.0, 2]).dtype == np.float64
    assert (MODULE.largest(np.uint8(0)), MODULE.largest(np.float16(0)), MODULE.largest(0)) == (255, 65504, 2**63 - 1)


def test_arrays_must_agree():
    with pytest.raises(lanewise.ArgumentError, match="'y' needs dtype float32"):
        MODULE.axpy(1, np.ones(2, "f4"), np.ones(2))


def test_an_error_names_the_type():
    with pytest.raises(lanewise.Error, match=r"is a float.*in `middle` with T = i32") as caught:
        MODULE.middle(np.int32([1, 2]))
    assert (caught.value.kind, caught.value.line) == ("program", 4)
    with pytest.raises(lanewise.Error, match="with T = f32, I = f64"):
        MODULE.pick(np.float32([1]), np.float64([0]))


def test_what_no_type_would_mend_is_found_at_once():
    with pytest.raises(lanewise.Error, match="unknown name `z`"):
        lanewise.compile("kernel k<T>(x: T[n]) -> T { return x[0] + z }")


def test_what_depends_on_a_type_waits_for_it():
    kernel = lanewise.compile("kernel k<T>(x: T[n]) -> i8 { let v: i8 = i8(var(x)); return v }").k
    assert kernel([1, 5]) == 4


def test_specialize_names_the_types():
    with pytest.raises(lanewise.ArgumentError, match="no argument gives the type 'T'"):
        MODULE.ramp(3)
    with pytest.raises(lanewise.Error, match="needs a type for `T`"):
        MODULE.ramp.explain()
    for given in ("i16", np.int16, np.dtype("i2")):
        ramp = pickle.loads(pickle.dumps(MODULE.ramp.specialize(T=given, n=3)))
        assert ramp.signature == "ramp(n: i64, y: out i16[n])"
        assert_array_equal(ramp(3), np.int16([0, 1, 2]), strict=True)


def test_the_signature_shows_the_variables():
    assert MODULE.pick.signature == "pick<T, I>(table: T[m], index: I[n], y: out T[n])"
    assert [(each.type, each.dtype) for each in MODULE.ramp.parameters] == [("i64", np.int64), ("T", None)]
