"""Array expressions, typed by their arguments."""

import functools
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from . import _core
from ._arrays import DTYPES, TYPE_NUMBERS, as_array
from ._errors import ArgumentError
from ._options import Option, Options, build_options

_I64, _F32, _F64 = (TYPE_NUMBERS[np.dtype(name)] for name in ("int64", "float32", "float64"))

# A name, a type, a rank, and the literal that stands for it, if any.
Operand = tuple[str, int, int, str | None]


def evaluate(expression: str, options: Mapping[str, Option] | None = None, /, **operands: Any) -> Any:
    """Evaluate an expression such as "2 * a + sin(b)" in one pass, giving a new array or a scalar.

    Arrays and NumPy scalars have their own types. Python's numbers take theirs from the expression, like literals.
    The code is cached by the expression, the options, the types and ranks, and the values of Python integers.
    """
    described: list[Operand] = []
    floats: list[str] = []
    for name, value in operands.items():
        if type(value) is float:
            floats.append(name)
        elif type(value) is int:
            described.append((name, _I64, 0, str(value)))
        else:
            array = operands[name] = value if type(value) is np.ndarray else as_array(value, name)
            if array.dtype not in TYPE_NUMBERS:
                supported = ", ".join(map(str, DTYPES))
                raise ArgumentError(f"argument '{name}' has dtype {array.dtype}; convert it to one of {supported}")
            described.append((name, TYPE_NUMBERS[array.dtype], array.ndim, None))
            if array.ndim == 0:
                operands[name] = array.item()
    if floats:
        shared = _only_float_type(expression, tuple(described))
        for name in floats:
            described.append((name, _F64, 0, repr(operands[name])) if shared is None else (name, shared, 0, None))

    kernel, names = _compile(expression, tuple(described), tuple(options.items()) if options else ())
    return kernel(*[operands[name] for name in names])


@functools.lru_cache(maxsize=512)
def _only_float_type(expression: str, operands: tuple[Operand, ...]) -> int | None:
    """The one float type in play, if so. Python floats can then be parameters of it, so new values need no compile."""
    types = {type_number for _, type_number, _, _ in operands if type_number in (_F32, _F64)}
    return types.pop() if len(types) == 1 and not re.search(r"\b(f32|f64|from_bits)\b", expression) else None


@functools.lru_cache(maxsize=512)
def _compile(expression: str, operands: tuple[Operand, ...], options: Options) -> tuple[_core.Kernel, list[str]]:
    kernel = _core.compile_expression(expression, operands, build_options(options))
    return kernel, [name for name, _, _, literal in operands if literal is None]
