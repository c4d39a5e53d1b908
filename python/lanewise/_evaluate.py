"""Formulas, typed by their operands."""

import functools
import re
import sys
import unicodedata
import warnings
from collections.abc import Iterable, Mapping
from types import FrameType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arrays import as_array, as_written, type_number_for
from ._dtypes import BF16, DTYPES, TYPE_NUMBERS, type_number_of
from ._errors import ArgumentError, CompileWarning, Error
from ._labels import require_same_labels
from ._options import Option, Options, build_options
from ._storage import as_bits, bfloat16, is_bfloat16, unpack_half

_NAMESPACE_FUNCTIONS = frozenset(("locals", "globals", "vars"))
_F64 = TYPE_NUMBERS[np.dtype("float64")]
_WEAK_SCALAR = -1  # LW_WEAK_SCALAR

# A name, a type, a rank, and the literal that stands for it, if any.
Operand = tuple[str, int, int, str | None]


class _Formula(NamedTuple):
    kernel: _core.Kernel
    warnings: list[str]
    type_number: int  # Of the result.
    rank: int

    def compute(self, arguments: list[Any]) -> Any:
        result = self.kernel(*arguments)
        if self.rank:
            return result
        if self.type_number == BF16:
            return bfloat16().type(result) if is_bfloat16(bfloat16()) else np.float32(result)
        return DTYPES[self.type_number].type(result)


def evaluate(expression: str, options: Mapping[str, Option] | None = None, /, **operands: Any) -> Any:
    """Evaluate a formula such as "2 * a + sin(b)" in one pass, giving a new array or a NumPy scalar.

    The values and the result's type are those of NumPy 2. Operands that the formula does not mention are ignored,
    except `out`, which receives the result and is returned.
    The code is cached by the formula, the options, the types and ranks, and the values of Python's ints and bools.
    """
    expression, used = _read_names(expression, tuple(operands))
    described: list[Operand] = []
    arguments: list[Any] = []
    foreign: dict[str, Any] = {}
    for key, name in used.items():
        value = operands[key]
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
            described.append(
                (name, type_number_for(value, name) if type_number is None else type_number, value.ndim, None)
            )
            arguments.append(value if value.ndim else _number_in(value))
    if len(foreign) > 1:
        require_same_labels(expression, foreign)

    try:
        formula = _compile(expression, tuple(described), tuple(options.items()) if options else ())
    except Error as error:
        raise _knowing_all_names(error, expression, described, operands) from None
    for report in formula.warnings:
        warnings.warn(report.rstrip(), CompileWarning, stacklevel=2)
    if operands.get("out") is not None and "out" not in used and not _is_callers_namespace(operands, used):
        return _write_to(operands["out"], formula, arguments)
    return formula.compute(arguments)


@functools.lru_cache(maxsize=512)
def _read_names(expression: str, keys: tuple[str, ...]) -> tuple[str, dict[str, str]]:
    """The formula, and the name in it of each operand that it uses. Names are normalised as Python's own are."""
    if not isinstance(expression, str):
        raise TypeError(f"the formula must be a str, not {type(expression).__name__}")
    if not expression.isascii():
        expression = re.sub(r"[\w\x80-\U0010FFFF]+", lambda word: _normalised(word[0]), expression)
    names = {key: _normalised(key) for key in keys if key.isidentifier()}
    return expression, {key: name for key, name in names.items() if _core.expression_uses(expression, name)}


def _normalised(word: str) -> str:
    return unicodedata.normalize("NFKC", word) if word.isidentifier() else word


@functools.lru_cache(maxsize=512)
def _compile(expression: str, operands: tuple[Operand, ...], options: Options) -> _Formula:
    kernel, reports = _core.compile_expression(expression, operands, build_options(options))
    if scalar_types := kernel._result_types():
        return _Formula(kernel, reports, scalar_types[0], 0)
    _, type_number, dimensions, _ = kernel._parameters()[-1]
    return _Formula(kernel, reports, type_number, len(dimensions))


def _number_in(scalar: NDArray[Any]) -> Any:
    return unpack_half(int(as_bits(scalar)), True) if is_bfloat16(scalar.dtype) else scalar.item()


def _is_callers_namespace(operands: dict[str, Any], used: dict[str, str]) -> bool:
    """In `evaluate(text, **locals())`, a variable that happens to be called `out` must not be overwritten."""
    unused = operands.keys() - used.keys() - {"out"}
    frame: FrameType | None = sys._getframe(2)
    while frame is not None:
        if not _NAMESPACE_FUNCTIONS.isdisjoint(frame.f_code.co_names):
            for names in (frame.f_locals, frame.f_globals):
                are_its_own = unused <= names.keys() if unused else names.keys() <= operands.keys()
                if are_its_own and names.get("out") is operands["out"]:
                    return True
        frame = frame.f_back if unused else None  # A wrapper may have passed them on.
    return False


def _write_to(out: Any, formula: _Formula, arguments: list[Any]) -> Any:
    target = as_written(out, "out")
    is_alike = target.ndim == formula.rank != 0 and type_number_of(target.dtype) == formula.type_number
    if is_alike and target.flags.aligned and target.flags.writeable and target.dtype.isnative:
        formula.kernel(*arguments, target)
        return out
    result = formula.compute(arguments)
    try:
        np.copyto(target, result, casting="same_kind")
    except (TypeError, ValueError) as cause:
        raise ArgumentError(f"argument 'out' cannot take the result: {cause}") from None
    return out


def _knowing_all_names(error: Error, expression: str, used: list[Operand], names: Iterable[str]) -> Error:
    """The error again, but with the unused operands in sight, since a misspelt name was meant for one of them."""
    unused = {name for name in names if name.isidentifier()} - {name for name, _, _, _ in used}
    if error.kind == "program" and unused:
        try:
            _compile(expression, (*used, *((name, 0, 0, "0") for name in unused)), ())
        except Error as better:
            return better
    return error
