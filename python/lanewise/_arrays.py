"""The rare arguments that are not already plain arrays."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._dtypes import BF16, BIT, DTYPES, type_number_of
from ._errors import ArgumentError
from ._lists import from_list
from ._storage import as_bits, bits_of_bfloat16, is_bfloat16, round_to_bfloat16


def as_array(value: Any, name: str) -> NDArray[Any]:
    """View `value` as a NumPy array of numbers, or copy it if it is a list."""
    return _convert(value, name, None, is_written=False)


def as_written(value: Any, name: str) -> NDArray[Any]:
    """The same for one that must share its memory."""
    return _convert(value, name, None, is_written=True)


def as_argument(value: Any, name: str, type_number: int, is_written: bool) -> NDArray[Any]:
    """The array to pass for a parameter. A list has no dtype of its own, so it takes the parameter's."""
    if type_number == BF16:
        return _as_bfloat16_bits(value, name, is_written)
    if type_number == BIT:
        return _as_bytes_of_bits(value, name, is_written)
    return _convert(value, name, DTYPES[type_number], is_written)


def is_list(value: Any) -> bool:
    """Whether it is a sequence that offers no memory."""
    return isinstance(value, Sequence) and not isinstance(value, str) and _view(value) is None


def type_number_for(array: NDArray[Any], name: str) -> int:
    type_number = type_number_of(array.dtype)
    if type_number is None:
        supported = ", ".join(map(str, DTYPES))
        raise ArgumentError(f"argument '{name}' has dtype {array.dtype}; convert it to one of {supported}")
    return type_number


def _as_bfloat16_bits(value: Any, name: str, is_written: bool) -> NDArray[Any]:
    array = _convert(value, name, np.dtype("f8"), is_written)
    if not is_list(value):
        return as_bits(array) if is_bfloat16(array.dtype) else array
    rounded = round_to_bfloat16(array)
    if not np.array_equal(np.isinf(rounded), np.isinf(array)):
        raise ArgumentError(f"argument '{name}' holds a value that bfloat16 cannot")
    return bits_of_bfloat16(rounded)


def _as_bytes_of_bits(value: Any, name: str, is_written: bool) -> NDArray[Any]:
    array = _convert(value, name, None, is_written)
    if is_list(value) or array.dtype.kind not in "iu" or array.itemsize != 1:
        raise ArgumentError(
            f"argument '{name}' holds bits, so pass their bytes, as numpy.packbits(flags, bitorder='little') gives them"
        )
    return array.view("u1")


def _convert(value: Any, name: str, list_dtype: np.dtype[Any] | None, is_written: bool) -> NDArray[Any]:
    if isinstance(value, np.ndarray) and np.ma.isMaskedArray(value):
        raise ArgumentError(f"argument '{name}' is a masked array, whose mask a kernel cannot see; pass .filled()")
    try:
        array = _view(value)
        if array is None and is_written:
            raise ArgumentError(f"argument '{name}' is written, so it must be an array, not {type(value).__name__}")
        if array is None:
            array = from_list(value, name, list_dtype) if is_list(value) else np.asanyarray(value)
    except ArgumentError:
        raise
    except (BufferError, RuntimeError, TypeError, ValueError) as cause:
        raise ArgumentError(f"argument '{name}' is not an array in this CPU's memory: {cause}") from cause
    if array.dtype.kind not in "biuf" and not is_bfloat16(array.dtype):
        found = f"dtype {array.dtype}" if array.ndim else type(value).__name__
        raise ArgumentError(f"argument '{name}' must hold real numbers, not {found}")
    return array


def _view(value: Any) -> NDArray[Any] | None:
    """An array that shares the memory of `value`, if that offers its memory."""
    if isinstance(value, np.ndarray):
        return value
    if isinstance(value, np.generic):
        return None
    if hasattr(value, "__dlpack__"):
        return _core.view_tensor(_export_tensor(value))
    if type(value).__name__ == "PyCapsule":
        return _core.view_tensor(value)
    try:
        buffer = memoryview(value)
    except TypeError:
        return None
    return np.asarray(buffer)


def _export_tensor(tensor: Any) -> object:
    """Only the versioned form can say whether the tensor may be written."""
    try:
        return tensor.__dlpack__(max_version=(1, 0))
    except TypeError:
        return tensor.__dlpack__()
