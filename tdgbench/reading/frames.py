"""Reading tables whose columns have types already: pandas, Polars and Arrow frames, and single rows."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
import pyarrow as pa

from tdgbench.encoders.inline import with_inline_images
from tdgbench.errors import TdgError
from tdgbench.reading.cells import key_of, tidy, tidy_column
from tdgbench.reading.headers import distinct_names
from tdgbench.reading.limits import readable_as, require_size
from tdgbench.reading.raw_table import RawTable

# Beside a null, Arrow would turn these into floats, which merges long identifiers.
_NULLABLE_INTEGERS = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}


def as_pandas(frame: Any) -> pd.DataFrame:
    """Return a pandas frame of any kind of frame, of one row, or of a dictionary of columns."""
    if isinstance(frame, pd.DataFrame):
        return frame
    if isinstance(frame, pd.Series):
        return pd.DataFrame([frame.astype(object)]).infer_objects()
    if isinstance(frame, Mapping):
        return _from_dictionary(dict(frame))
    if not hasattr(frame, "__arrow_c_stream__"):
        raise TdgError(f"a table is a file's path or a pandas, Polars or Arrow frame, not {type(frame).__name__}")
    with readable_as(f"the {type(frame).__name__}", "table"):
        return _from_arrow(frame.to_arrow() if hasattr(frame, "to_arrow") else pa.table(frame))


def _from_dictionary(cells: dict[Any, Any]) -> pd.DataFrame:
    holds_columns = any(pd.api.types.is_list_like(value) for value in cells.values())
    with readable_as("the dictionary", "table"):
        return pd.DataFrame(cells if holds_columns else [cells])


def _from_arrow(table: pa.Table) -> pd.DataFrame:
    for place, field in enumerate(table.schema):
        if pa.types.is_dictionary(field.type):  # Polars' codes are unsigned, which Arrow 15 cannot hand to pandas
            signed = pa.dictionary(pa.int32(), field.type.value_type, field.type.ordered)
            table = table.set_column(place, field.name, table[place].cast(signed))
    dtypes = {column.type: _NULLABLE_INTEGERS.get(column.type) for column in table.columns if column.null_count}
    return table.to_pandas(types_mapper=dtypes.get)


def from_frame(name: str, frame: pd.DataFrame, wanted: Sequence[str], keeps_every_row: bool) -> RawTable:
    """Return the table of a frame's columns and useful index levels, with its rows numbered from 1."""
    require_size(name, *frame.shape)
    rows = pd.RangeIndex(1, len(frame) + 1)
    headings = [tidy(str(heading)) for heading in frame.columns]
    columns = [cells for _, cells in frame.set_axis(rows).items()]
    unnamed_levels = []
    for level in _levels_that_are_columns(frame, wanted):
        headings.append(_heading_of(level))
        columns.append(level.to_series(rows))
        if level.name is None:
            unnamed_levels.append("index")

    names, unnamed, repeated = distinct_names(headings)
    written = dict(zip(names, columns, strict=True))
    dtypes = {heading: cells.dtype for heading, cells in written.items()}
    table = RawTable(
        name=name,
        cells=pd.DataFrame(
            {heading: tidy_column(with_inline_images(cells)) for heading, cells in written.items()}, rows
        ),
        unnamed=(*unnamed, *unnamed_levels),
        dtypes=dtypes,
        units={heading: "days" for heading, dtype in dtypes.items() if dtype.kind == "m"},
        written=pd.DataFrame(written, rows, copy=False) if keeps_every_row else pd.DataFrame(),
    )
    for warning in repeated:
        table.warn("repeated-name", warning)
    return table


def _levels_that_are_columns(frame: pd.DataFrame, wanted: Sequence[str]) -> list[pd.Index]:
    """Return the index levels that have a name, hold dates or are wanted as `index`, unless a column has the name."""
    is_index_wanted = any(key_of(name) == "index" for name in wanted)
    taken = {key_of(heading) for heading in frame.columns}
    levels = []
    for number in range(frame.index.nlevels):
        level = frame.index.get_level_values(number)
        is_useful = level.name is not None or is_index_wanted or isinstance(level, pd.DatetimeIndex | pd.PeriodIndex)
        if is_useful and key_of(_heading_of(level)) not in taken:
            levels.append(level)
    return levels


def _heading_of(level: pd.Index) -> str | None:
    return "index" if level.name is None else tidy(str(level.name))
