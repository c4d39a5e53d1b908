"""`//` in kernels gives NumPy's values."""

import numpy as np
import pytest

import lanewise

TARGETS = [target for target in ("interp", "scalar", "avx2", "avx512") if lanewise.host_supports(target)]


def floor_divide(a, b, target, fast=""):
    name = f"{a.dtype.kind}{8 * a.itemsize}"
    source = f"{fast} kernel k(a: {name}[n], b: {name}[n], y: out {name}[n]) {{ y = a; y //= b }}"
    return lanewise.compile(source, target=target).k(a, b)


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("fast", ["", "fast"])
def test_floats(dtype, target, fast):
    limits = np.finfo(dtype)
    special = np.array([0, 0.1, 1, 3, np.inf, np.nan, limits.max, limits.tiny, limits.smallest_subnormal], dtype)
    special = np.concatenate([special, -special])
    random = np.random.default_rng(0)
    divisors = random.standard_normal(20_000).astype(dtype)
    quotients = np.round(random.standard_normal(20_000) * 2.0 ** random.integers(0, limits.nmant + 4, 20_000))
    a = np.concatenate([np.repeat(special, special.size), (quotients * divisors).astype(dtype)])
    b = np.concatenate([np.tile(special, special.size), divisors])
    with np.errstate(all="ignore"):
        expected = a // b
    found = floor_divide(a, b, target, fast)
    np.testing.assert_array_equal(found, expected)
    if not fast:
        np.testing.assert_array_equal(np.signbit(found[expected == 0]), np.signbit(expected[expected == 0]))


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("dtype", ["i1", "u1", "i4", "i8"])
def test_integers(dtype, target):
    a = np.repeat(np.arange(-20, 21), 4).astype(dtype)
    b = np.tile([-7, -1, 2, 5], 41).astype(dtype)
    np.testing.assert_array_equal(floor_divide(a, b, target), a // b)
    with pytest.raises(lanewise.Error, match="zero"):
        floor_divide(a, 0 * b, target)


def test_it_binds_as_a_product_does():
    assert lanewise.compile("kernel k() -> (i64, f64) { return 1 + -7 // 2 * 3, 1 // 0.1 }").k() == (-11, 9)
