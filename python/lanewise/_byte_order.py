"""Calls with arrays in the other byte order, as FITS and netCDF files hold them. The kernel runs on copies."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arrays import as_array, is_list
from ._dtypes import IN
from ._errors import ArgumentError


def call_on_copies(kernel: _core.Kernel, args: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    parameters = kernel._parameters()
    given = dict(zip((name for name, _, _, _ in parameters), args, strict=False), **keywords)
    written = {name for name, _, _, mode in parameters if mode != IN}
    arrays = {
        name: as_array(given[name], name)
        for name, _, dimensions, _ in parameters
        if dimensions and given.get(name) is not None and not is_list(given[name])
    }

    # An array that is passed twice gets one copy, so that the kernel still sees its own writes.
    copies: dict[str, NDArray[Any]] = {}
    for name, array in arrays.items():
        if array.dtype.isnative:
            continue
        copies[name] = array.astype(array.dtype.newbyteorder("="))
        for other, theirs in arrays.items():
            if theirs.__array_interface__ == array.__array_interface__:
                copies[name] = copies.get(other, copies[name])
            elif written & {name, other} and np.shares_memory(array, theirs):
                raise ArgumentError(
                    f"arguments '{name}' and '{other}' overlap in part, so they need this CPU's byte order"
                )
        copies[name].flags.writeable = array.flags.writeable

    returned = kernel(**(given | copies))
    for name in written & copies.keys():
        arrays[name][...] = copies[name]
    originals = {id(copy): given[name] for name, copy in copies.items()}
    if isinstance(returned, tuple):
        return tuple(originals.get(id(each), each) for each in returned)
    return originals.get(id(returned), returned)
