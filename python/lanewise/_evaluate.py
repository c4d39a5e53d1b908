"""Formulas, typed by their operands."""

import functools
import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arrays import DTYPES, TYPE_NUMBERS, as_array
from ._errors import ArgumentError, CompileWarning, Error
from ._labels import require_same_labels
from ._options import Option, Options, build_options

_F64 = TYPE_NUMBERS[np.dtype("float64")]
_PYTHON_DTYPES = (np.dtype(bool), np.dtype(int), np.dtype(float))
_WEAK_SCALAR = -1  # LW_WEAK_SCALAR

# A name, a type, a rank, and the literal that stands for it, if any.
Operand = tuple[str, int, int, str | None]


def evaluate(expression: str, options: Mapping[str, Option] | None = None, /, **operands: Any) -> Any:
    """Evaluate a formula such as "2 * a + sin(b)" in one pass, giving a new array or a scalar.

    The values and the result's type are those of NumPy 2. Operands that the formula does not mention are ignored.
    The code is cached by the formula, the options, the types and ranks, and the values of Python's ints and bools.
    """
    described: list[Operand] = []
    arguments: list[Any] = []
    foreign: dict[str, Any] = {}
    for name in _used_names(expression, tuple(operands)):
        value = operands[name]
        kind = type(value)
        if kind is float:
            described.append((name, _F64, _WEAK_SCALAR, None))
            arguments.append(value)
        elif kind is int:
            described.append((name, 0, 0, hex(value)))  # `str` refuses a very long one.
        elif kind is bool:
            described.append((name, 0, 0, "true" if value else "false"))
        else:
            if kind is not np.ndarray:
                foreign[name] = value
                value = as_array(value, name)
            type_number = TYPE_NUMBERS.get(value.dtype)
            if type_number is None:
                raise _unsupported(name, value)
            described.append((name, type_number, value.ndim, None))
            arguments.append(value if value.ndim else value.item())
    if len(foreign) > 1:
        require_same_labels(foreign)

    try:
        kernel, reports = _compile(expression, tuple(described), tuple(options.items()) if options else ())
    except Error as error:
        raise _knowing_all_names(error, expression, described, operands) from None
    for report in reports:
        warnings.warn(report.rstrip(), CompileWarning, stacklevel=2)
    return kernel(*arguments)


@functools.lru_cache(maxsize=512)
def _used_names(expression: str, names: tuple[str, ...]) -> list[str]:
    if not isinstance(expression, str):
        raise TypeError(f"the formula must be a str, not {type(expression).__name__}")
    return [name for name in names if name.isidentifier() and _core.expression_uses(expression, name)]


@functools.lru_cache(maxsize=512)
def _compile(expression: str, operands: tuple[Operand, ...], options: Options) -> tuple[Callable[..., Any], list[str]]:
    """The function to call, and the reports of the checker's warnings."""
    kernel, result_types, reports = _core.compile_expression(expression, operands, build_options(options))
    if not result_types or DTYPES[result_types[0]] in _PYTHON_DTYPES:
        return kernel, reports
    # A Python number would lose this type.
    scalar_type = DTYPES[result_types[0]].type
    return lambda *arguments: scalar_type(kernel(*arguments)), reports


def _unsupported(name: str, array: NDArray[Any]) -> ArgumentError:
    supported = ", ".join(map(str, DTYPES))
    return ArgumentError(f"argument '{name}' has dtype {array.dtype}; convert it to one of {supported}")


def _knowing_all_names(error: Error, expression: str, used: list[Operand], names: Iterable[str]) -> Error:
    """The error again, but with the unused operands in sight, since a misspelt name was meant for one of them."""
    unused = {name for name in names if name.isidentifier()} - {name for name, _, _, _ in used}
    if error.kind == "program" and unused:
        try:
            _compile(expression, (*used, *((name, 0, 0, "0") for name in unused)), ())
        except Error as better:
            return better
    return error
