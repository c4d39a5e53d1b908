"""The types that Python's values give to the type variables of a generic kernel."""

from typing import Any

import numpy as np

from ._arrays import as_array, is_list, type_number_for
from ._dtypes import TYPE_NAMES, type_number_of
from ._errors import ArgumentError

# Python's numbers have no dtype, so they yield to NumPy's scalars, and those to arrays.
_STRENGTH_OF_NUMBERS = {"b": 1, "i": 2, "u": 2, "f": 3}
_STRENGTH_OF_SCALAR = 4
_STRENGTH_OF_ARRAY = 5


def claim_of(value: Any, name: str, is_for_array: bool) -> tuple[int, int]:
    """How strongly an argument asks for a type, and the type."""
    array = as_array(value, name)
    type_number = type_number_for(array, name)
    if is_list(value) or (isinstance(value, int | float) and not isinstance(value, np.generic)):
        return _STRENGTH_OF_NUMBERS[array.dtype.kind], type_number
    return _STRENGTH_OF_ARRAY if is_for_array else _STRENGTH_OF_SCALAR, type_number


def named_type(given: Any, variable: str) -> int:
    """`given` is a type's name in the language, or a dtype."""
    number = None
    if isinstance(given, str):
        number = TYPE_NAMES.index(given) if given in TYPE_NAMES else None
    elif isinstance(given, type | np.dtype):
        number = type_number_of(np.dtype(given))
    if number is None:
        raise ArgumentError(f"the type '{variable}' must be a dtype or one of {', '.join(TYPE_NAMES)}, not {given!r}")
    return number
