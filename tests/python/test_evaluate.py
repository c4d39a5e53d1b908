import numpy as np
import pytest

import lanewise
from lanewise import _evaluate


@pytest.mark.parametrize("shape", [(0,), (100,), (3, 50), (2, 1, 3, 4, 5)])
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_any_rank(shape, dtype):
    a, b = np.random.default_rng(1).random((2, *shape)).astype(dtype)
    result = lanewise.evaluate("2 * a + sin(b)", a=a, b=b)
    assert (result.dtype, result.shape) == (a.dtype, shape)
    np.testing.assert_allclose(result, 2 * a + np.sin(b), rtol=4 * np.finfo(dtype).eps)


def test_reductions_give_python_scalars():
    assert lanewise.evaluate("sum(x > limit)", x=[1, 5, 9], limit=2) == 2
    assert lanewise.evaluate("any(x)", x=np.array([False, True])) is True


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
    with pytest.raises(lanewise.ArgumentError, match="`b`"):
        lanewise.evaluate("a + b", a=[1], b=[1, 2])
    with pytest.raises(lanewise.ArgumentError, match="float16"):
        lanewise.evaluate("a", a=np.float16([1]))
