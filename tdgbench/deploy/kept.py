"""The columns that `predict` copies from its table into its result."""

import contextlib
from dataclasses import replace

import numpy as np
import pandas as pd

from tdgbench.deploy.models import Model
from tdgbench.errors import TdgError
from tdgbench.reading.cells import TEXT, matching, missing
from tdgbench.reading.numbers import read_numbers, readings_of
from tdgbench.reading.raw_table import Names, RawTable

# Not 007, +49, 1.2.3 or a whole number too long for a float, which are codes.
_PLAIN_NUMBER = r"^-?(0|[1-9]\d{0,14}|[1-9]\d?\d?([.,]\d{3}){1,4})([.,]\d+([eE][-+]?\d\d?)?|[eE][-+]\d\d?)?$"


def with_kept(
    result: pd.DataFrame, model: Model, table: RawTable, keep: Names | None
) -> tuple[pd.DataFrame, dict[str, pd.Series]]:
    """The result after the kept columns; and, for those that a text file holds as numbers, how it spells them."""
    layout, kept, spelt = model._schema.layout, {}, {}
    words = [column.name for column in layout.columns + layout.contents if column.kind != "number"]
    words += [part.name for part in layout.timeline.parts] + [model.target] * bool(model.classes)
    for name in table.named(keep):
        is_answer = name in ("period", "prediction", "lower", "upper") or name.startswith("probability_")
        heading = f"input_{name}" if is_answer and name in result else name
        kept[heading] = cells = table.written[name].reset_index(drop=True)
        if name not in map(table.find, words) and (numbers := _as_numbers(table, name)) is not None:
            kept[heading], spelt[heading] = numbers, cells
    others = {heading: cells for heading, cells in result.items() if heading not in kept}
    return pd.DataFrame(kept | others) if kept else result, spelt


def _as_numbers(table: RawTable, name: str) -> pd.Series | None:
    """A text file has no types, so its column is numbers if that loses nothing: 1.1 and 1.10 may be two versions."""
    cells = table.cells[name]
    if name in table.dtypes or cells.dtype != TEXT:
        return None
    plain = matching(cells, _PLAIN_NUMBER)
    if not plain.any() or not (plain | missing(cells)).all():
        return None
    with contextlib.suppress(TdgError):  # the decimal mark is in doubt
        bare = replace(table, conventions=replace(table.conventions, na_values=()))
        values = pd.Series(read_numbers(bare, name, readings_of(cells)).values)
        if values.count() == plain.sum() and values.nunique() == cells[plain].nunique():
            whole = not matching(cells[plain], "[.,eE]").any()
            return values.astype(np.int64 if plain.all() else "Int64") if whole else values
    return None
