"""Element types, and the rare arguments that are not already plain arrays."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import ArgumentError

# In the order of lw_type.
DTYPES = tuple(np.dtype(code) for code in ("?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f4", "f8"))
TYPE_NUMBERS = {dtype: number for number, dtype in enumerate(DTYPES)}


def as_array(value: Any, name: str) -> NDArray[Any]:
    """View `value` as a NumPy array of numbers, or copy it if it is a list."""
    if isinstance(value, np.ndarray) and np.ma.isMaskedArray(value):
        raise ArgumentError(f"argument '{name}' is a masked array, whose mask a kernel cannot see; pass .filled()")
    try:
        is_tensor = hasattr(value, "__dlpack__") and not isinstance(value, np.ndarray)
        array: NDArray[Any] = np.from_dlpack(value) if is_tensor else np.asanyarray(value)
    except (BufferError, RuntimeError, TypeError, ValueError) as cause:
        raise ArgumentError(f"argument '{name}' is not an array in this CPU's memory: {cause}") from cause
    if array.dtype.kind not in "biuf":
        found = f"dtype {array.dtype}" if array.ndim else type(value).__name__
        raise ArgumentError(f"argument '{name}' must hold real numbers, not {found}")
    return array


def as_argument(value: Any, name: str, dtype: str, is_written: bool) -> NDArray[Any]:
    """The array to pass for a parameter. A list has no dtype of its own, so it takes the parameter's."""
    if is_written and not isinstance(value, np.ndarray):
        raise ArgumentError(f"argument '{name}' is written, so it must be an array, not {type(value).__name__}")
    array = as_array(value, name)
    if not isinstance(value, list | tuple | range):
        return array
    with np.errstate(invalid="ignore", over="ignore"):
        converted = array.astype(dtype)
    rounds = converted.dtype.kind == "f"
    if not np.array_equal(np.isinf(converted), np.isinf(array)) or not (rounds or np.array_equal(converted, array)):
        raise ArgumentError(f"argument '{name}' holds a value that {dtype} cannot")
    return converted
