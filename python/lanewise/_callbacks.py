"""Python functions behind an `extern fn`.

ctypes prints what a callback raises and returns garbage. So the kernel gets another callback to the same function, one
that fails the call instead.
"""

import ctypes
import functools
import gc
from typing import Any

from . import _core


def guarded(function: Any) -> Any:
    """The ctypes function to call in place of `function`. It lives as long as that does."""
    target = _python_target(function)
    if target is None:
        return function
    prototype = ctypes.CFUNCTYPE(function.restype, *function.argtypes)
    stand_ins = vars(function).setdefault("_lanewise_stand_ins", {})
    return stand_ins.setdefault(prototype, prototype(functools.partial(_core.call_back, target, function.restype)))


def _python_target(function: Any) -> Any:
    """None for a C function. ctypes keeps the target in a thunk, which shows it only to the garbage collector."""
    kept = [function._objects]
    for each in kept:
        if type(each).__name__ == "CThunkObject":
            others = (type(each), function.restype)
            return next(part for part in gc.get_referents(each) if callable(part) and part not in others)
        if isinstance(each, dict):
            kept.extend(each.values())
    return None
