"""Keyword options, as the library takes them."""

import ctypes
from collections.abc import Iterable
from typing import Any

import numpy as np

from . import _core
from ._callbacks import guarded
from ._dtypes import TYPE_NUMBERS
from ._errors import Error

Option = str | int | bool
Options = tuple[tuple[str, Option], ...]


def build_options(options: Iterable[tuple[str, Option]], functions: Iterable[tuple[str, Any]] = ()) -> _core.Options:
    built = _core.Options()
    built.set("threads", "0")
    built.set("cancellable", "true")  # For Ctrl-C.
    for name, value in options:
        built.set(name.replace("_", "-"), str(value).lower() if isinstance(value, bool) else str(value))
    for name, function in functions:
        _add_function(built, name, function)
    return built


def _add_function(options: _core.Options, name: str, function: Any) -> None:
    try:
        result, *parameters = (TYPE_NUMBERS[np.dtype(each._type_)] for each in (function.restype, *function.argtypes))
        address = ctypes.cast(guarded(function), ctypes.c_void_p).value or 0
    except (AttributeError, KeyError, TypeError, ctypes.ArgumentError) as cause:
        raise Error(f"'{name}' must be a ctypes function of numbers, with its restype and argtypes set") from cause
    options.add_function(name, address, result, parameters)
