import itertools

import numpy as np
import pytest

import lanewise

pytestmark = pytest.mark.usefixtures("each_fusion")

ORDERS = list(itertools.permutations(range(3)))


def laid_out(array, order):
    """The same elements, with `order` as the axes from the largest stride to the smallest."""
    return np.ascontiguousarray(array.transpose(order)).transpose(np.argsort(order))


@pytest.mark.parametrize("order", ORDERS)
def test_a_result_takes_the_layout_of_its_operands(order):
    a = laid_out(np.arange(60.0).reshape(3, 4, 5), order)
    result = lanewise.evaluate("2 * a + 1", a=a)
    np.testing.assert_array_equal(result, 2 * a + 1)
    assert result.strides == a.strides
    assert result.flags.owndata


def test_a_broadcast_operand_gives_a_row_major_result():
    a = np.broadcast_to(np.arange(4.0), (3, 4))
    assert lanewise.evaluate("a + 1", a=a).flags.c_contiguous


@pytest.mark.parametrize(("first", "second"), list(itertools.product(ORDERS[::2], ORDERS)))
def test_mixed_layouts(first, second):
    a, b = np.random.default_rng(1).random((2, 3, 270, 261))
    np.testing.assert_array_equal(lanewise.evaluate("a - b", a=laid_out(a, first), b=laid_out(b, second)), a - b)


@pytest.mark.parametrize("shape", [(5000, 3), (300, 255), (64, 256), (63, 300), (1100, 700), (8, 9, 260)])
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_a_sum_has_the_same_bits_in_every_layout(shape, dtype):
    a = np.random.default_rng(2).normal(size=shape).astype(dtype)
    expected = lanewise.evaluate("sum(a)", {"target": "interp"}, a=a)
    for array, threads in itertools.product((a, np.asfortranarray(a)), (1, 2)):
        assert lanewise.evaluate("sum(a)", {"threads": threads}, a=array) == expected


def test_many_long_rows_are_summed_one_by_one():
    a = np.random.default_rng(3).normal(size=(70, 300)).astype("f4")
    of_rows = np.float32([lanewise.evaluate("sum(row)", row=row) for row in a])
    assert lanewise.evaluate("sum(a)", a=a) == lanewise.evaluate("sum(r)", r=of_rows)


@pytest.mark.parametrize("first", [0.0, -0.0])
def test_the_extreme_is_the_first_zero_by_rows_in_any_layout(first):
    a = np.asfortranarray([[-1.0, first], [-first, -1.0]])
    assert np.signbit(lanewise.evaluate("max(a)", a=a)) == np.signbit(first)


def test_an_output_that_is_not_overwritten_starts_as_zeros():
    kernel = lanewise.compile("kernel k(x: f64[n], y: out f64[n]) { for i in 1..n { y[i] += x[i] } }").k
    for _ in range(3):
        np.full(100, 7.0)  # NumPy hands the freed block out again.
        np.testing.assert_array_equal(kernel(np.ones(100)), [0] + [1] * 99)
