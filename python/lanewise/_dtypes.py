"""The language's element types, and NumPy's dtypes for them."""

from typing import Any

import numpy as np

from ._storage import bfloat16, is_bfloat16

# In the order of lw_type.
TYPE_NAMES = ("bool", "i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64", "f32", "f64", "f16", "bf16", "bit")
DTYPES = tuple(np.dtype(code) for code in ("?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f4", "f8", "f2"))
TYPE_NUMBERS = {dtype: number for number, dtype in enumerate(DTYPES)}
BF16, BIT = TYPE_NAMES.index("bf16"), TYPE_NAMES.index("bit")
FIRST_VARIABLE = 64  # LW_TYPE_VARIABLE
IN, MUT, OUT = range(3)  # lw_mode


def dtype_of(type_number: int) -> np.dtype[Any]:
    """That of the arrays which hold the type."""
    if type_number == BF16:
        return bfloat16()
    return np.dtype("u1") if type_number == BIT else DTYPES[type_number]


def type_number_of(dtype: np.dtype[Any]) -> int | None:
    """In either byte order."""
    return BF16 if is_bfloat16(dtype) else TYPE_NUMBERS.get(dtype.newbyteorder("="))
