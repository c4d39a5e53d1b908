"""Element types, and the rare arguments that are not already plain arrays."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._errors import ArgumentError
from ._lists import from_list

# In the order of lw_type.
DTYPES = tuple(np.dtype(code) for code in ("?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f4", "f8"))
TYPE_NUMBERS = {dtype: number for number, dtype in enumerate(DTYPES)}


def as_array(value: Any, name: str) -> NDArray[Any]:
    """View `value` as a NumPy array of numbers, or copy it if it is a list."""
    return _convert(value, name, None, is_written=False)


def as_argument(value: Any, name: str, dtype: str, is_written: bool) -> NDArray[Any]:
    """The array to pass for a parameter. A list has no dtype of its own, so it takes the parameter's."""
    return _convert(value, name, np.dtype(dtype), is_written)


def _convert(value: Any, name: str, list_dtype: np.dtype[Any] | None, is_written: bool) -> NDArray[Any]:
    if isinstance(value, np.ndarray) and np.ma.isMaskedArray(value):
        raise ArgumentError(f"argument '{name}' is a masked array, whose mask a kernel cannot see; pass .filled()")
    try:
        array = _view(value)
        if array is None and is_written:
            raise ArgumentError(f"argument '{name}' is written, so it must be an array, not {type(value).__name__}")
        if array is None:
            is_list = isinstance(value, Sequence) and not isinstance(value, str)
            array = from_list(value, name, list_dtype) if is_list else np.asanyarray(value)
    except ArgumentError:
        raise
    except (BufferError, RuntimeError, TypeError, ValueError) as cause:
        raise ArgumentError(f"argument '{name}' is not an array in this CPU's memory: {cause}") from cause
    if array.dtype.kind not in "biuf":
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
