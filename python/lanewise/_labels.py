"""The labels of pandas and xarray objects, which pair elements by label where a formula pairs them by place."""

import functools
import re
import sys
from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

from ._errors import ArgumentError

_REDUCTION = r"(nan)?(sum|prod|mean|var|std|(a|arg)?(min|max)|any|all|len)"


class _Axis(NamedTuple):
    dimension: Hashable | None  # xarray's name for it.
    labels: Any  # A pandas.Index, or None.


def require_same_labels(expression: str, operands: Mapping[str, Any]) -> None:
    """Refuse operands that name or label an axis differently, where a formula may pair the two."""
    dimensions: dict[Hashable, tuple[str, Hashable]] = {}
    indexes: dict[Hashable, tuple[str, Any]] = {}
    for name, value in operands.items():
        axes = _axes_of(value)
        may_broadcast = _may_broadcast(name, expression)
        for number, axis in enumerate(axes):
            places = [("rank", len(axes), number)]
            if may_broadcast:  # That pairs axes of one size that are as far from the last.
                places.append(("size", value.shape[number], len(axes) - number))
            for place in places:
                if axis.dimension is not None:
                    other, dimension = dimensions.setdefault(place, (name, axis.dimension))
                    if dimension != axis.dimension:
                        difference = f"axis {number} is {dimension!r} in one and {axis.dimension!r} in the other"
                        raise _mismatch(other, name, difference)
                if axis.labels is not None:
                    other, labels = indexes.setdefault(place, (name, axis.labels))
                    if not labels.equals(axis.labels):
                        raise _mismatch(other, name, f"they differ along axis {number}")


@functools.lru_cache(maxsize=512)
def _may_broadcast(name: str, expression: str) -> bool:
    """False if the operand is only ever reduced or indexed."""
    reduced = rf"\b{_REDUCTION}\(\s*{name}\s*(\)|,\s*\w+\s*=(?!=))|\b{name}\.{_REDUCTION}\("
    indexed = rf"\b{name}\[[^]:.]*\]"
    return re.search(rf"\b{name}\b", re.sub(f"{reduced}|{indexed}", " ", expression)) is not None


def _axes_of(value: Any) -> list[_Axis]:
    # Neither library is imported here: if the user has not done so, the value cannot be theirs.
    pandas, xarray = sys.modules.get("pandas"), sys.modules.get("xarray")
    if pandas is not None and isinstance(value, pandas.Series | pandas.DataFrame):
        return [_Axis(None, labels) for labels in value.axes]
    if xarray is not None and isinstance(value, xarray.DataArray):
        indexes = value.indexes
        return [_Axis(dimension, indexes.get(dimension)) for dimension in value.dims]
    if xarray is not None and isinstance(value, xarray.Variable):
        return [_Axis(dimension, None) for dimension in value.dims]
    return []


def _mismatch(first: str, second: str, difference: str) -> ArgumentError:
    return ArgumentError(
        f"the labels of '{first}' and '{second}' do not match: {difference}; align the operands first, "
        "or pass .to_numpy() to pair their elements by position"
    )
