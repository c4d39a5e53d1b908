"""Compiled modules and their kernels."""

from __future__ import annotations

import functools
import inspect
import keyword
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from . import _core
from ._dtypes import FIRST_VARIABLE, TYPE_NAMES, dtype_of
from ._errors import ArgumentError, CompileWarning, Error
from ._explanation import Explanation, Loop
from ._generics import named_type
from ._options import Option, Options, build_options
from ._ufunc import make_ufunc, require_suitable

Bindings = tuple[tuple[str, Any], ...]

_PICKLE_VERSION = 2


@dataclass(frozen=True)
class Parameter:
    name: str
    dtype: np.dtype[Any] | None
    """None for a type variable."""
    dimensions: tuple[str, ...]
    """As written, such as ("n - 2",). Empty for a scalar."""
    mode: str
    """One of "in", "mut" and "out"."""
    type: str = field(default="", compare=False)
    """As written, such as "f32" or "T"."""


@dataclass(frozen=True)
class _Recipe:
    """All that it takes to compile a module again, on any machine."""

    source: str
    options: Options
    functions: tuple[tuple[str, Any], ...]

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "version": _PICKLE_VERSION}

    def __setstate__(self, state: dict[str, Any]) -> None:
        fields = dict(state)
        version = fields.pop("version", 1)
        if version > _PICKLE_VERSION:
            raise Error(f"this pickle has format version {version}, which needs a later release of lanewise")
        if version == 1:  # Its source was checked before traps were errors, and must give the results that it gave.
            fields["options"] = (*fields["options"], ("traps", "warn"))
        vars(self).update(fields)


class Kernel(_core.Kernel):
    """A compiled kernel. Call it with positional or keyword arguments, leaving out any `out` array to have it made.

    A call returns the results and then the `out` arrays: None if there are none, and a tuple if there are several.
    """

    __module__ = "lanewise"

    def __init__(
        self,
        compiled: _core.Kernel,
        recipe: _Recipe,
        bindings: Bindings = (),
        cancel: _core.Cancel | None = None,
        general: _core.Kernel | None = None,
    ) -> None:
        """`general` is the kernel with the types among its `bindings`, but not the values."""
        super().__init__(compiled, cancel)
        self.__name__ = self.name
        self._recipe = recipe
        self._bindings = bindings
        self._cancel = cancel
        self._general = compiled if general is None else general

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        parameters = []
        for name, number, dimensions, mode in self._parameters():
            is_variable = number >= FIRST_VARIABLE
            written = self._type_variables()[number - FIRST_VARIABLE] if is_variable else TYPE_NAMES[number]
            dtype = None if is_variable else dtype_of(number)
            parameters.append(Parameter(name, dtype, tuple(dimensions), ("in", "mut", "out")[mode], written))
        return tuple(parameters)

    @functools.cached_property
    def ufunc(self) -> np.ufunc:
        """The kernel as a `numpy.ufunc`: element-wise if it has only scalars, and otherwise generalised."""
        return make_ufunc(_core.Kernel(self._general, self._cancel), self.__reduce__())

    # A property would also be found on the class, whose signature is another.
    def __getattr__(self, name: str) -> inspect.Signature:
        if name == "ufunc":  # Python comes here if the property raises, and drops its error.
            require_suitable(self)
        if name != "__signature__":
            raise AttributeError(f"'Kernel' object has no attribute '{name}'")
        return _signature_of(self.parameters)

    def explain(self) -> Explanation:
        """How each loop and array statement was vectorized, or why it was not."""
        return Explanation((Loop(*fields) for fields in self._loops()), self._recipe.source)

    def emit(self, stage: str) -> str:
        """A stage of the compiler's work, as text: "ssa", "analysis", "vplan", "dot", "asm" or "after:PASS"."""
        return self._emit(stage)

    def asm(self) -> str:
        """The machine code for dense arrays, as assembly."""
        return self._emit("asm")

    def specialize(self, /, **values: Any) -> Kernel:
        """Compile again with scalar parameters or dimensions fixed, which leaves the signature as it is.

        A generic kernel needs all its types too: a dtype or a name such as "f32" for each.
        """
        variables = self._type_variables()
        if missing := [name for name in variables if name not in values]:
            raise ArgumentError(f"specializing {self.signature} needs a type for '{missing[0]}'")
        types = [named_type(values.pop(name), name) for name in variables]
        type_names = zip(variables, (TYPE_NAMES[number] for number in types), strict=True)
        bindings = (*self._bindings, *type_names, *values.items())
        special = self._instantiate(types)._specialize(values)
        return Kernel(special, self._recipe, bindings, self._cancel, self._general._instantiate(types))

    def cancellable(self, cancel: _core.Cancel) -> Kernel:
        """The same kernel, whose calls fail once `cancel.request()` is called from any thread."""
        return Kernel(self, self._recipe, self._bindings, cancel, self._general)

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore_kernel, (self._recipe, self.name, self._bindings)

    def __repr__(self) -> str:
        return f"<lanewise.Kernel {self.signature}>"


def _signature_of(parameters: tuple[Parameter, ...]) -> inspect.Signature:
    described = []
    kind: Any = inspect.Parameter.POSITIONAL_OR_KEYWORD
    for each in reversed(parameters):
        if keyword.iskeyword(each.name):  # Python allows such a name only before the `/`.
            kind = inspect.Parameter.POSITIONAL_ONLY
        mode = "" if each.mode == "in" else f"{each.mode} "
        dimensions = f"[{', '.join(each.dimensions)}]" if each.dimensions else ""
        default = None if each.mode == "out" else inspect.Parameter.empty
        described.append(inspect.Parameter(each.name, kind, default=default, annotation=mode + each.type + dimensions))
    # An `out` array may be left out even if a required parameter follows.
    return inspect.Signature(described[::-1], __validate_parameters__=False)


class Module:
    """The kernels of one source text, as attributes or by `module["name"]`."""

    __module__ = "lanewise"

    def __init__(self, recipe: _Recipe) -> None:
        self.__recipe = recipe
        self.__compiled = _core.compile(recipe.source, build_options(recipe.options, recipe.functions))
        self.__kernels = {kernel.name: Kernel(kernel, recipe) for kernel in self.__compiled.kernels()}
        vars(self).update(self.__kernels)

    # These are cached properties so that a kernel of the same name hides them.
    @functools.cached_property
    def target(self) -> str:
        """The target in use, never "auto"."""
        return self.__compiled.target

    @functools.cached_property
    def source(self) -> str:
        return self.__recipe.source

    def _warn(self) -> None:
        for report in self.__compiled.warnings():
            warnings.warn(report.rstrip(), CompileWarning, stacklevel=3)

    def __getattr__(self, name: str) -> Kernel:
        raise AttributeError(f"there is no kernel '{name}' in {self!r}" if vars(self) else name)

    def __getitem__(self, name: str) -> Kernel:
        return self.__kernels[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.__kernels)

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore_module, (self.__recipe,)

    def __repr__(self) -> str:
        return f"<lanewise.Module of {', '.join(self) or 'no kernels'}>"


def compile(source: str, *, functions: Mapping[str, Any] | None = None, **options: Option) -> Module:
    """Compile every kernel in `source`, or raise `Error`.

    The options are those of the command line, with `_` for `-`: `target`, `threads`, `verify`, `timeout_ms` and more.
    `functions` gives a ctypes function for each `extern fn`.
    """
    if not isinstance(source, str):
        raise TypeError(f"the source must be a str, not {type(source).__name__}; read a file with Path.read_text()")
    module = Module(_Recipe(source, tuple(sorted(options.items())), tuple((functions or {}).items())))
    module._warn()
    return module


# A worker unpickles the same kernel for each task, and compiles it once.
@functools.lru_cache(maxsize=128)
def _compile_once(recipe: _Recipe) -> Module:
    return Module(recipe)


def _restore_module(recipe: _Recipe) -> Module:
    module = _compile_once(recipe)
    module._warn()
    return module


def _restore_kernel(recipe: _Recipe, name: str, bindings: Bindings) -> Kernel:
    module = _compile_once(recipe)
    module._warn()
    kernel = module[name]
    return kernel.specialize(**dict(bindings)) if bindings else kernel
