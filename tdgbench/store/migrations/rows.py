"""The rows that a model of format 3 held itself, as the cells that a file of rows holds today."""

from typing import TYPE_CHECKING, Any

import numpy as np

from tdgbench.core.dates import DAY, YEAR
from tdgbench.core.stages import Arrays
from tdgbench.store.cells import packed_cells
from tdgbench.store.migrations import Stored

if TYPE_CHECKING:
    import pandas as pd

_SECONDS = {"year": YEAR, "quarter": YEAR / 4, "month": YEAR / 12, "week": 7 * DAY, "day": DAY, "hour": 3600}
_SECONDS |= {"minute": 60, "second": 1}
_COUNTED_FROM_1 = ("quarter", "month", "day")


def rows_within(stored: Stored, arrays: Arrays, version: int) -> tuple[Stored, Arrays] | None:
    """Return the description and the arrays of a file of rows, or None if the model holds no rows."""
    import pandas as pd

    kept = stored.get("kept")
    if version != 3 or not kept:
        return None
    schema = stored["table"]
    layout = schema["layout"]
    times = arrays[kept["times"]]
    y = arrays[kept["y"]]
    is_dated = layout["timeline"]["calendar"]
    cells = _time_cells(layout["timeline"]["parts"], times, is_dated)
    classes = stored["task"]["classes"]
    cells[schema["target"]] = pd.Series(np.array(classes, object)[y], dtype=object) if classes else y
    units = {schema["target"]: schema["unit"]}
    for column, values in zip(layout["columns"], arrays[kept["x"]].T, strict=True):
        if column["kind"] == "category":
            levels = np.array([level or None for level in column["levels"]], object)
            values = pd.Series(levels[values.astype(np.int64)], dtype=object)
        elif column["kind"] == "date":
            values = _moments(values * DAY + (times if is_dated else 0))
        cells[column["name"]] = values
        units[column["name"]] = column["unit"]
    for name in (name for name, unit in units.items() if unit == "%"):
        cells[name] = cells[name] / 100
    for column in layout["contents"]:
        texts = kept["texts"].get(column["name"], ["image"] * len(y))
        cells[column["name"]] = pd.Series([text or None for text in texts], dtype=object)
    images = [column["name"] for column in layout["contents"] if column["kind"] == "image"]
    description = {
        "units": {name: unit for name, unit in units.items() if unit},
        "label_type": schema["label_type"] or None,
        "vectors": images,
    }
    vectors = {f"vectors/{place}": arrays[kept["vectors"][name]] for place, name in enumerate(images)}
    return description, {"cells": packed_cells(pd.DataFrame(cells)), **vectors}


def _time_cells(parts: list[Stored], times: np.ndarray, is_dated: bool) -> dict[str, Any]:
    """Return the cells of the time's columns, which are read as these times again."""
    name_of = {part["role"]: part["name"] for part in parts}
    if "number" in name_of:
        return {name_of["number"]: times}
    if len(parts) <= 1:
        return {name: _moments(times) for name in name_of.values()}
    values: dict[str, Any] = {}
    if is_dated:
        days = _moments(times // DAY * DAY)
        values = {"date": days, "year": days.year, "quarter": days.quarter, "month": days.month}
        values["day"] = days.day if "month" in name_of else days.day_of_year
        if "week" in name_of:
            calendar = next(part["spelling"]["style"] for part in parts if part["role"] == "week")
            values["year"], values["week"] = _weeks(days, calendar)
            values["day"] = days.day_of_week + 1
        units = [role for role in ("hour", "minute", "second") if role in name_of]
        left = times % DAY
    else:
        units = [role for role in _SECONDS if role in name_of]
        values[units[0]] = np.floor(times + 1e-9)
        left = np.round((times - values[units[0]]) * _SECONDS[units.pop(0)], 2)
    for role in units:
        count = left / _SECONDS[role] if role == units[-1] else left // _SECONDS[role]
        left = left - count * _SECONDS[role]
        values[role] = count + (role in _COUNTED_FROM_1)
    if any(part["spelling"]["style"] == "hhmm" for part in parts):
        values["hour"] = np.round(values["hour"] // 1 * 100 + values["hour"] % 1 * 60)
    return {name: np.asarray(values[role]) for role, name in name_of.items()}


def _weeks(days: "pd.DatetimeIndex", calendar: str) -> tuple[np.ndarray, np.ndarray]:
    """Return the year and the week of each day, in one of the four calendars of weeks."""
    if calendar in ("monday", "sunday"):
        return days.year, np.array(days.strftime("%W" if calendar == "monday" else "%U"), int)
    # A week belongs to the year of its fourth day, which is Wednesday in the US and else Thursday.
    fourth = days + ((2 if calendar == "us" else 3) - days.day_of_week.to_numpy()).astype("timedelta64[D]")
    return fourth.year, (fourth.day_of_year - 1) // 7 + 1


def _moments(seconds: np.ndarray) -> "pd.DatetimeIndex":
    import pandas as pd

    return pd.DatetimeIndex((np.round(seconds * 1e3)).astype("datetime64[ms]"))
