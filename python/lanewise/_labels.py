"""The labels of pandas and xarray objects, which pair elements by label where a formula pairs them by place."""

import sys
from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

from ._errors import ArgumentError


class _Axis(NamedTuple):
    dimension: Hashable | None  # xarray's name for it.
    labels: Any  # A pandas.Index, or None.


def require_same_labels(operands: Mapping[str, Any]) -> None:
    """Refuse operands that name or label an axis differently, where a formula may pair the two."""
    dimensions: dict[Hashable, tuple[str, Hashable]] = {}
    indexes: dict[Hashable, tuple[str, Any]] = {}
    for name, value in operands.items():
        axes = _axes_of(value)
        for number, axis in enumerate(axes):
            # Between ranks, broadcasting pairs the axes of one size that are as far from the last.
            for place in (("rank", len(axes), number), ("size", value.shape[number], len(axes) - number)):
                if axis.dimension is not None:
                    other, dimension = dimensions.setdefault(place, (name, axis.dimension))
                    if dimension != axis.dimension:
                        difference = f"axis {number} is {dimension!r} in one and {axis.dimension!r} in the other"
                        raise _mismatch(other, name, difference)
                if axis.labels is not None:
                    other, labels = indexes.setdefault(place, (name, axis.labels))
                    if not labels.equals(axis.labels):
                        raise _mismatch(other, name, f"they differ along axis {number}")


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
