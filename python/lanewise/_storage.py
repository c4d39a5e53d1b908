"""The 16-bit floats. NumPy has no bfloat16 of its own: that comes from ml_dtypes, or is held as its bits."""

import functools
import importlib
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

# What a DLPack tensor of bfloat16 is viewed as.
TENSOR_BFLOAT16 = np.dtype([("bfloat16", "u2")])


def is_bfloat16(dtype: np.dtype[Any]) -> bool:
    return dtype.kind == "V" and (dtype.name == "bfloat16" or dtype == TENSOR_BFLOAT16)


@functools.cache
def bfloat16() -> np.dtype[Any]:
    try:
        return np.dtype(importlib.import_module("ml_dtypes").bfloat16)  # type: ignore[no-any-return]
    except ImportError:
        return np.dtype("u2")


def bfloat16_like(arguments: Iterable[Any]) -> np.dtype[Any]:
    """The dtype of a new array. A caller who passes bits gets bits."""
    passes_bits = any(isinstance(each, np.ndarray) and each.dtype.kind == "u" for each in arguments)
    return np.dtype("u2") if passes_bits else bfloat16()


def as_bits(array: NDArray[Any]) -> NDArray[np.uint16]:
    """A view of an array of bfloat16, in its byte order."""
    return array.view("u2" if array.dtype.isnative else np.dtype("u2").newbyteorder())


def round_to_bfloat16(values: NDArray[np.float64]) -> NDArray[np.float32]:
    with np.errstate(all="ignore"):
        unit = np.maximum(np.frexp(values)[1], -125) - 8
        return np.asarray(np.ldexp(np.rint(np.ldexp(values, -unit)), unit), np.float32)


def bits_of_bfloat16(rounded: NDArray[np.float32]) -> NDArray[np.uint16]:
    return np.asarray(rounded.view("u4") >> 16, np.uint16)


def pack_half(value: float, is_brain_float: bool) -> int | None:
    """The bits of the nearest, or None if `value` is too large."""
    with np.errstate(all="ignore"):
        rounded: NDArray[Any] = round_to_bfloat16(np.asarray(value)) if is_brain_float else np.asarray(value, "f2")
    if np.isinf(rounded) and np.isfinite(value):
        return None
    return int(bits_of_bfloat16(rounded) if is_brain_float else rounded.view("u2"))


def unpack_half(bits: int, is_brain_float: bool) -> float:
    return float(np.uint32(bits << 16).view("f4") if is_brain_float else np.uint16(bits).view("f2"))
