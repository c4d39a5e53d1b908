"""Arguments that are not NumPy arrays keep every bit, and are written only where their owner allows it."""

import array
import collections
import ctypes
import multiprocessing

import numpy as np
import pytest

import lanewise

BUMP = lanewise.compile("kernel k(x: mut f64[n]) { x += 1 }").k
TOTAL = lanewise.compile("kernel k(x: f64[h, w]) -> f64 { return sum(x) }").k


def copy(values, element):
    return lanewise.compile(f"kernel k(x: {element}[n], y: out {element}[n]) {{ y = x }}").k(values).tolist()


@pytest.mark.parametrize(
    "make",
    [
        lambda values: (ctypes.c_double * 3)(*values),
        lambda values: multiprocessing.RawArray("d", values),
        lambda values: array.array("d", values),
        lambda values: memoryview(array.array("d", values * 2))[:3],
    ],
)
def test_buffers_are_read_and_written_in_place(make):
    x = make([1, 2, 3])
    BUMP(x)
    assert list(x) == copy(x, "f64") == [2, 3, 4]
    assert lanewise.evaluate("sum(x)", x=x) == 9


def test_buffers_keep_their_shape_and_type():
    assert TOTAL(((ctypes.c_double * 2) * 2)((1, 2), (3, 4))) == 10
    assert copy(b"ab", "u8") == [97, 98]
    with pytest.raises(lanewise.ArgumentError, match="int32"):
        BUMP((ctypes.c_int32 * 2)())
    swapped = (ctypes.c_double.__ctype_be__ * 2)(1, 2)
    BUMP(swapped)
    assert list(swapped) == [2, 3]
    with pytest.raises(lanewise.ArgumentError, match="read-only"):
        BUMP(memoryview(bytes(8)).cast("d"))


def test_an_out_buffer_is_returned_as_it_was_given():
    given = array.array("d", [0])
    assert lanewise.compile("kernel k(y: out f64[1]) { y = 5 }").k(given) is given
    assert given[0] == 5


class OldTensor:
    def __init__(self, values):
        self.array = np.array(values)

    def __dlpack__(self, stream=None):
        return self.array.__dlpack__()


class CopyingTensor(OldTensor):
    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options, copy=True)


@pytest.mark.parametrize("kind", [OldTensor, CopyingTensor])
def test_a_tensor_that_cannot_promise_writes_is_only_read(kind):
    tensor = kind([1.0, 2.0])
    assert copy(tensor, "f64") == [1, 2]
    assert copy(kind(np.zeros(0)), "f64") == []
    with pytest.raises(lanewise.ArgumentError, match="read-only"):
        BUMP(tensor)
    assert tensor.array.tolist() == [1, 2]


@pytest.mark.parametrize(
    ("values", "element"),
    [
        ([14695981039346656037, 1, 2**64 - 1], "u64"),
        ([2**53 + 1, 1.0], "i64"),
        ([np.uint64(2**63 - 1), np.int64(-1)], "i64"),
        ([np.array(2**63 + 1), True], "u64"),
        (collections.deque([2**63 + 1, 0]), "u64"),
        (range(2**63 - 1, 2**63 + 2), "u64"),
        ([2**100, 0.5], "f64"),
        ([2**100, 1], "f32"),
    ],
)
def test_a_list_keeps_every_bit(values, element):
    assert copy(values, element) == [each.item() if hasattr(each, "item") else each for each in values]


@pytest.mark.parametrize(
    ("values", "element"),
    [
        ([2**64], "u64"),
        ([2.0**64], "u64"),
        ([2**63, -1], "u64"),
        ([2**63, -1], "i64"),
        ([2**60, 0.5], "i64"),
        ([2**60, float("nan")], "i64"),
        ([2**200], "f32"),
        ([10**400], "f64"),
        ([2], "bool"),
    ],
)
def test_a_list_that_does_not_fit_is_refused(values, element):
    with pytest.raises(lanewise.ArgumentError, match="holds a value"):
        copy(values, element)


def test_the_integers_of_a_formulas_list_stay_integers():
    assert lanewise.evaluate("x", x=[2**63 + 1, 1]).tolist() == [2**63 + 1, 1]
    with pytest.raises(lanewise.ArgumentError, match="holds a value"):
        lanewise.evaluate("x", x=[2**63 + 1, -1])


ROW = np.ma.array([1, 2, 1e9], mask=[0, 0, 1])


@pytest.mark.parametrize("rows", [[ROW, ROW], ([0, 0, 0], ROW), [list(ROW)]])
def test_masks_inside_lists_are_refused(rows):
    with pytest.raises(lanewise.ArgumentError, match="masked"):
        TOTAL(rows)
    with pytest.raises(lanewise.ArgumentError, match="masked"):
        lanewise.evaluate("sum(x)", x=rows)
