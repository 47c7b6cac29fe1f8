"""A data set's rows as one pandas frame, with the columns' own names."""

from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from tdgbench.core.columns import Column, Role

if TYPE_CHECKING:
    import pandas as pd


def frame_of(
    columns: Sequence[Column],
    classes: Sequence[Any],
    *,
    domain: np.ndarray,
    times: np.ndarray,
    x: np.ndarray,
    y: np.ndarray,
    texts: Mapping[str, np.ndarray],
) -> "pd.DataFrame":
    """Returns each row's domain, its time, its inputs, its text and images, and its target, in that order.

    Every array has one entry for each row, and `times` holds dates or numbers.
    """
    import pandas as pd  # a worker process can do without it

    inputs = [column for column in columns if column.is_in_x]
    taken = {column.name for column in columns}
    time = _with_role(columns, "time", "date" if times.dtype.kind == "M" else "time")
    target = _with_role(columns, "target", "y")

    cells: list[tuple[str, Any]] = [(_free_name("domain", taken), domain), (time.name, times)]
    for column, values in zip(inputs, x.reshape(len(x), len(inputs)).T, strict=True):
        cells.append((column.name, _decoded(values, column.levels) if column.kind == "category" else values))
    cells += [(column.name, texts[column.name]) for column in columns if column.is_content]
    cells.append((target.name, _decoded(y, target.levels or classes) if len(classes) else y))

    frame = pd.DataFrame({place: values for place, (_, values) in enumerate(cells)})
    return frame.set_axis([name for name, _ in cells], axis="columns")


def _with_role(columns: Sequence[Column], role: Role, usual_name: str) -> Column:
    """Returns the one column with this role, or else a new one under a name that no other column has."""
    found = [column for column in columns if column.role == role]
    if len(found) == 1:
        return found[0]
    return Column(_free_name(usual_name, {column.name for column in columns}), role=role)


def _free_name(name: str, taken: Collection[str]) -> str:
    while name in taken:
        name += "_"
    return name


def _decoded(codes: np.ndarray, levels: Sequence[Any]) -> "pd.Categorical":
    """Returns the categories by name, or by code if they have no names. A gap stays missing."""
    import pandas as pd

    if not len(levels):
        return pd.Categorical(codes)
    return pd.Categorical.from_codes(np.nan_to_num(codes, nan=-1).astype(np.int64), list(levels))
