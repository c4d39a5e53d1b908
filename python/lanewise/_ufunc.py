"""Kernels as NumPy's universal functions."""

import contextlib
import copyreg
import itertools
import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from . import _core
from ._dtypes import BF16, BIT, IN, MUT, OUT, TYPE_NAMES
from ._errors import Error

# NumPy takes the first loop to which the inputs cast safely, so the small types come first.
_LOOP_TYPES = [
    TYPE_NAMES.index(name)
    for name in ("bool", "i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64", "f16", "f32", "f64")
]
_MOST_VARIABLES = 2
_MOST_OPERANDS = 32
_HIGHEST_RANK = 7  # The loop over the outer elements takes one more.


class NoUfuncError(Error, AttributeError):
    """So `hasattr(kernel, "ufunc")` works."""


def make_ufunc(kernel: _core.Kernel, recipe: tuple[Any, ...]) -> np.ufunc:
    """`recipe` is the kernel's `__reduce__`."""
    require_suitable(kernel)
    parameters = kernel._parameters()
    scalars = {name for name, _, dimensions, _ in parameters if not dimensions}
    names_in_sizes = {name for _, _, dimensions, _ in parameters for name in re.findall(r"\w+", " ".join(dimensions))}
    infers_sizes = not scalars & names_in_sizes
    _teach_pickle()
    return _core.make_ufunc(kernel, _instances_of(kernel), _core_signature(kernel), infers_sizes, recipe)


def require_suitable(kernel: _core.Kernel) -> None:
    parameters = kernel._parameters()
    modes = [mode for _, _, _, mode in parameters]
    input_types = {type_number for _, type_number, _, mode in parameters if mode == IN}
    types = [type_number for _, type_number, _, _ in parameters] + kernel._result_types()
    variables = kernel._type_variables()
    problems = {
        "a ufunc cannot change its inputs, so make the `mut` array an `out` array": MUT in modes,
        "it needs an input": IN not in modes,
        "it needs a result or an `out` array": OUT not in modes and not kernel._result_types(),
        "NumPy has no dtype for `bf16` or `bit`": BF16 in types or BIT in types,
        f"a ufunc has at most {_MOST_OPERANDS} inputs and outputs": len(types) > _MOST_OPERANDS,
        f"its arrays can have at most {_HIGHEST_RANK} dimensions": any(
            len(dimensions) > _HIGHEST_RANK for _, _, dimensions, _ in parameters
        ),
        f"the inputs must give all its types, and at most {_MOST_VARIABLES}; choose them with specialize()": (
            len(variables) > min(_MOST_VARIABLES, sum(each >= len(TYPE_NAMES) for each in input_types))
        ),
    }
    for problem, applies in problems.items():
        if applies:
            raise NoUfuncError(f"{kernel.signature} cannot be a ufunc: {problem}")


def _instances_of(kernel: _core.Kernel) -> list[_core.Kernel]:
    """For all the types that the kernel's body takes."""
    count = len(kernel._type_variables())
    instances = []
    for types in itertools.product(_LOOP_TYPES, repeat=count):
        with contextlib.suppress(Error):
            instances.append(kernel._instantiate(types))
    return instances or [kernel._instantiate(_LOOP_TYPES[-1:] * count)]  # That raises again.


def _core_signature(kernel: _core.Kernel) -> str:
    """Such as "(n),()->(n)", or "" for a kernel of scalars."""
    parameters = kernel._parameters()
    if not any(dimensions for _, _, dimensions, _ in parameters):
        return ""
    # NumPy takes only names and positive numbers, so any other size gets a name, and the kernel checks it.
    names: dict[str, str] = {}

    def group(dimensions: Iterable[str]) -> str:
        sizes = (
            size if re.fullmatch(r"[A-Za-z]\w*|[1-9][0-9]*", size) else names.setdefault(size, f"_{len(names)}")
            for size in dimensions
        )
        return f"({','.join(sizes)})"

    inputs = [group(dimensions) for _, _, dimensions, mode in parameters if mode == IN]
    outputs = [group(dimensions) for _, _, dimensions, mode in parameters if mode == OUT]
    return f"{','.join(inputs)}->{','.join(['()'] * len(kernel._result_types()) + outputs)}"


def _restore_ufunc(restore_kernel: Any, arguments: tuple[Any, ...]) -> np.ufunc:
    return restore_kernel(*arguments).ufunc  # type: ignore[no-any-return]


def _teach_pickle() -> None:
    """NumPy pickles a ufunc by its name in a module, which ours have not. Other ufuncs pickle as before."""
    previous = copyreg.dispatch_table.get(np.ufunc, np.ufunc.__reduce__)
    if getattr(previous, "__module__", None) == __name__:
        return

    def reduce(ufunc: np.ufunc) -> Any:
        recipe = _core.recipe_of_ufunc(ufunc)
        return previous(ufunc) if recipe is None else (_restore_ufunc, recipe)

    copyreg.pickle(np.ufunc, reduce)
