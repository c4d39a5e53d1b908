"""Lists of numbers as arrays, with no value changed on the way.

NumPy guesses one dtype for a whole list, and where that is float64 it rounds the large integers. So its guess is taken
only if all numbers are small. Otherwise they are converted one by one.
"""

import itertools
import math
import numbers
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import ArgumentError

_MAX_RANK = 8
_FIRST_ROUNDED_INTEGER = 2.0**53


def from_list(items: Sequence[Any], name: str, dtype: np.dtype[Any] | None) -> NDArray[Any]:
    """Without a `dtype`, it is the one that NumPy would choose, except that integers stay integers."""
    _refuse_masks(items, name)
    guess: NDArray[Any] = np.asarray(items)
    try:
        if _may_have_rounded(guess) and not (dtype is not None and dtype.kind == guess.dtype.kind == "f"):
            cells = [_python_number(cell) for cell in np.array(items, dtype=object).flat]
            if all(isinstance(cell, numbers.Real) for cell in cells):
                dtype = _dtype_for(cells) if dtype is None else dtype
                return _convert_each(cells, dtype).reshape(guess.shape)
        return guess if dtype is None or guess.dtype.kind not in "biuf" else _cast(guess, dtype)
    except OverflowError:
        raise ArgumentError(f"argument '{name}' holds a value that {dtype} cannot") from None


def _refuse_masks(items: Sequence[Any], name: str) -> None:
    rows: list[Sequence[Any]] = [items]
    for _ in range(_MAX_RANK):
        types = set(map(type, itertools.chain.from_iterable(rows)))
        if any(issubclass(each, np.ndarray) and issubclass(each, np.ma.MaskedArray) for each in types):
            raise ArgumentError(
                f"argument '{name}' holds a masked array, whose mask a kernel cannot see; use .filled()"
            )
        nested = {each for each in types if issubclass(each, Sequence) and not issubclass(each, str | memoryview)}
        if not nested:
            return
        rows = [item for row in rows for item in row if type(item) in nested]
    raise ArgumentError(f"argument '{name}' has more than {_MAX_RANK} dimensions")


def _may_have_rounded(guess: NDArray[Any]) -> bool:
    if guess.dtype == np.float64:
        return bool((np.isfinite(guess) & (np.abs(guess) >= _FIRST_ROUNDED_INTEGER)).any())
    return guess.dtype.kind == "O"


def _python_number(cell: Any) -> Any:
    return cell.item() if isinstance(cell, np.generic | np.ndarray) else cell


def _dtype_for(cells: list[Any]) -> np.dtype[Any]:
    if not all(isinstance(cell, int) for cell in cells):
        return np.dtype("float64")
    return np.dtype("uint64" if min(cells) >= 0 and max(cells) >= 2**63 else "int64")


def _convert_each(cells: list[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
    """Raises OverflowError unless an integer dtype holds each number exactly, or a float dtype holds it rounded."""
    if dtype.kind == "f":
        return _cast(np.array([float(cell) for cell in cells]), dtype)
    least, greatest = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    if not all(least <= cell <= greatest and cell == math.floor(cell) for cell in cells):
        raise OverflowError
    return np.array([int(cell) for cell in cells], dtype)


def _cast(array: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
    """Raises OverflowError as `_convert_each` does."""
    with np.errstate(all="ignore"):
        converted = array.astype(dtype)
    rounds = dtype.kind == "f"
    if not np.array_equal(np.isinf(converted), np.isinf(array)) or not (rounds or np.array_equal(converted, array)):
        raise OverflowError
    return converted
