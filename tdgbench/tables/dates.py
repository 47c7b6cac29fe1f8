"""Dates and times of day, as seconds since 1970 on the clock as written. One order of day and month fits a column."""

import contextlib
import datetime
import functools
import math
import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from tdgbench.errors import TdgError
from tdgbench.tables.cells import TEXT, RawTable, by_value, first_of, means_missing, missing

DAY = 86_400.0
_EPOCH = datetime.date(1970, 1, 1)
_MONTH_NAMES = (  # English, German, French, Spanish; any beginning of three letters or more will do
    "january januar janvier enero",
    "february februar février febrero",
    "march märz mrz mars marzo",
    "april avril abril",
    "may mai mayo",
    "june juni juin junio",
    "july juli juillet julio",
    "august août agosto",
    "september septembre septiembre",
    "october oktober octobre octubre",
    "november novembre noviembre",
    "december dezember décembre diciembre",
)
MONTHS = {
    name[:end]: month
    for month, names in enumerate(_MONTH_NAMES, 1)
    for name in names.split()
    for end in range(3, len(name) + 1)
    if name[:end] != "jui"
}
_FILLER = re.compile(r"(mon|tues?|wed(nes)?|thu(rs?)?|fri|sat(ur)?|sun)(day)?|st|nd|rd|th|of|de|at|t|m|年|月|日")
_ZONE = r"(?: ?(?:z|utc|gmt|[a-z]{1,3}[sde]t)\b)?(?: ?[-+]\d\d(?::?\d\d)?)?"
_HALF = r"(?: ?(?P<half>[ap])\.?m\b\.?)"
_CLOCK = rf"(?P<hour>\d\d?)[:.h](?P<minute>\d\d)(?:[:.](?P<second>\d\d(?:[.,]\d+)?))?{_HALF}?{_ZONE}"
_WHOLE_CLOCK = re.compile(_CLOCK)
_BARE_HOUR = re.compile(rf"(?P<hour>\d\d?)(?P<minute>)(?P<second>){_HALF}")
# After a date, a clock is known by its colon or by standing last.
_CLOCK_IN_DATE = re.compile(rf"(?<=[ t_:])(?=\d\d?(?::|[.h]\d\d(?:\.\d\d)?$)){_CLOCK}")


@dataclass(frozen=True, eq=False)
class Dates:
    seconds: np.ndarray  # NaN where missing
    order: str = ""  # of day, month and year, where it makes a difference
    spelling: str = "dates"
    zone: str = ""  # whose clock the seconds are on, if the cells have offsets
    bare: bool = False  # known to have no offsets
    offsets: np.ndarray | float = 0  # of that clock from UTC


def read_dates(table: RawTable, cells: pd.Series, usual_order: str = "") -> Dates:
    """Dates written as text. `usual_order` settles a column that fits two orders."""
    if cells.dtype.kind == "M":
        return Dates(seconds_of(cells.dt.tz_localize(None).to_numpy()))
    if (seconds := _bare_iso(cells)) is not None:
        return Dates(seconds, bare=True)
    given, present = table.conventions.date_order, ~missing(cells)
    if not present.any():
        return Dates(np.full(len(cells), np.nan))
    readings = _readings(cells, [given] if given else ["dmy", "mdy", "ymd"])
    unread = {order: np.isnan(seconds) & present for order, seconds in readings.items()}
    fitting = {order: readings[order] for order in readings if not unread[order].any()}
    if not fitting:
        closest = min(unread.values(), key=np.sum)
        raise TdgError(
            f"{first_of(cells, closest)} is not a date {f'in the order {given}' if given else 'like the others'}; "
            "correct it, or give it to --na-values"
        )
    if len(fitting) > 1 and not _differ(*fitting.values()).any():
        return Dates(next(iter(fitting.values())))
    order = usual_order if usual_order in fitting else _only_order(cells, fitting)
    _require_unswapped(cells, readings[order])
    if usual_order and not given and order != usual_order:
        table.warnings.append(f"column {cells.name!r} fits the order {order} and not {usual_order}, and was read so")
    return Dates(readings[order], order, f"dates in the order {order}")


def share_of_dates(cells: pd.Series) -> float:
    """Among a few hundred distinct values."""
    if cells.dtype.kind != "O":
        return float(cells.dtype.kind == "M")
    spread = cells.iloc[np.flatnonzero(cells.notna())[:: 1 + cells.count() // 5000]]
    values = [cell for cell in spread.unique()[:300].tolist() if not means_missing(cell)]
    return sum(map(is_date, values)) / max(len(values), 1)


def is_date(cell: Any) -> bool:
    day, clock = _split(cell)
    return not math.isnan(clock) and any(not math.isnan(_midnight(day, order)) for order in ("dmy", "mdy", "ymd"))


def clock_seconds(cell: Any) -> float:
    """Seconds since midnight of 18:30, 18.30.00 or 6 pm; NaN for anything else."""
    text = str(cell).lower()
    return _seconds_into_day(_WHOLE_CLOCK.fullmatch(text) or _BARE_HOUR.fullmatch(text))


def seconds_of(moments: np.ndarray, precision: str = "ms") -> np.ndarray:
    return (moments.astype(f"datetime64[{precision}]") - np.datetime64(0, "ms")) / np.timedelta64(1, "s")


def moments_of(seconds: np.ndarray) -> np.ndarray:
    return np.floor(seconds).astype(np.int64).astype("datetime64[s]")


def _require_unswapped(cells: pd.Series, seconds: np.ndarray) -> None:
    """A spreadsheet set to the other order converts the dates that it can, wrongly, and leaves the rest as text."""
    known = ~np.isnan(seconds)
    converted = by_value(cells, lambda cell: bool(re.match(r"\d{4}-", str(cell))), False)[known]
    early = pd.DatetimeIndex(moments_of(seconds[known])).day <= 12
    if 2 < early.sum() < len(early) - 2 and (converted == early).all():
        raise TdgError(
            f"{first_of(cells[known], converted)}: only the dates up to the 12th are written year first, so a "
            "spreadsheet may have swapped their day and month; use the file as it was before, or spell all dates alike"
        )


def _differ(*readings: np.ndarray) -> np.ndarray:
    return np.ptp(readings, axis=0) > 0


def _only_order(cells: pd.Series, fitting: dict[str, np.ndarray]) -> str:
    spans = {order: np.nanmax(seconds) - np.nanmin(seconds) for order, seconds in fitting.items()}
    if "ymd" in fitting and spans["ymd"] > 2 * min(spans.values()):  # it takes the days of 31/01/20 for years
        del fitting["ymd"]
    if "dmy" in fitting and re.match(r"\d+\. ?\d+\.", str(cells.dropna().iloc[0])):  # points follow a day
        fitting.pop("mdy", None)
    if (doubtful := _differ(*fitting.values())).any():
        flags = " or ".join(f"--date-order {order}" for order in fitting)
        raise TdgError(f"{first_of(cells, doubtful)} can be read as more than one date, like the others; give {flags}")
    return next(iter(fitting))


def _bare_iso(cells: pd.Series) -> np.ndarray | None:
    """Arrow's reading, if all cells are ISO dates of the years 1000 to 2999 with no offset."""
    if cells.dtype == TEXT:
        with contextlib.suppress(pa.ArrowInvalid):
            pa.array(cells.iloc[:200]).cast(pa.timestamp("us"))  # a cast that fails is slow, so try a few first
            moments = np.asarray(pa.array(cells).cast(pa.timestamp("us")))
            if not ((moments < np.datetime64("1000")) | (moments >= np.datetime64("3000"))).any():
                return seconds_of(moments, "us")
    return None


def _readings(cells: pd.Series, orders: list[str]) -> dict[str, np.ndarray]:
    if cells.dtype == TEXT:
        clocks = cells.mask(missing(cells)).str.replace(r"(:\d\d[.\d]*)(Z|[-+]\d\d:?\d\d)$", r"\1", regex=True)
        if (seconds := _bare_iso(clocks)) is not None:
            return dict.fromkeys(orders, seconds)
    codes, distinct = pd.factorize(cells)
    parts = [_split(cell) for cell in distinct.tolist()]
    return {
        order: np.array([*(_midnight(day, order) + clock for day, clock in parts), math.nan])[codes] for order in orders
    }


def _split(cell: Any) -> tuple[str, float]:
    """The text of the day, and the seconds into it."""
    text = cell.lower() if isinstance(cell, str) and len(cell) < 60 else ""
    text = re.sub(r"^(\d{8})[t _-](\d\d)(\d\d)(\d\d)", r"\1 \2:\3:\4", text)
    text = re.sub(r"^(\d{4}-\d\d-\d\d)/\d{4}-\d\d-\d\d$", r"\1", text)  # pandas writes a week so
    if clock := _CLOCK_IN_DATE.search(text):
        return f"{text[: clock.start()]} {text[clock.end() :]}", _seconds_into_day(clock)
    return text, 0.0


def _seconds_into_day(clock: re.Match[str] | None) -> float:
    if not clock:
        return math.nan
    hour, minute = int(clock["hour"]), int(clock["minute"] or 0)
    second = float((clock["second"] or "0").replace(",", "."))
    if hour > (12 if clock["half"] else 24) or minute > 59 or second >= 61:
        return math.nan
    if clock["half"]:
        hour = hour % 12 + 12 * (clock["half"] == "p")
    return 3600 * hour + 60 * minute + second


@functools.lru_cache(maxsize=100_000)
def _midnight(text: str, order: str) -> float:
    try:
        return (_day(text, order) - _EPOCH).days * DAY
    except (ValueError, OverflowError):
        return math.nan


def _day(text: str, order: str) -> datetime.date:
    """A month, quarter or week stands for its first day. Raises ValueError for what is not a date."""
    words = [word for word in re.findall(r"\d+|[^\W\d_]+", text) if not _FILLER.fullmatch(word)]
    shape = "".join(map(_letter, words))
    n = [int(word) if word.isdecimal() else MONTHS.get(word, 0) for word in words]
    if shape == "8" and text.endswith(" "):  # eight digits with no clock after them are a number
        return datetime.date(n[0] // 10_000, n[0] // 100 % 100, n[0] % 100)
    if shape in ("Yqn", "qnY"):
        return datetime.date(n[shape.index("Y")], 3 * n[shape.index("n")] - 2, 1)
    if shape == "Ywn":
        return datetime.date.fromisocalendar(n[0], n[2], 1)
    layouts = {"Ynn": "ymd", "YMn": "ymd", "nMY": "dmy", "nMn": "dmy", "MnY": "mdy", "Mnn": "mdy", "nnn": order}
    layouts |= {"nnY": "" if order == "ymd" else order, "Yn": "ym", "YM": "ym", "nY": "my", "MY": "my"}
    layout = "my" if shape == "Mn" and "-" in text else layouts.get(shape, "")  # spreadsheets show Jan-24
    if not layout or len(words[layout.index("y")]) == 1:
        raise ValueError(text)
    parts = dict(zip(layout, n, strict=True))
    century = 0 if "Y" in shape else 1900 if parts["y"] > 68 else 2000
    return datetime.date(century + parts["y"], parts["m"], parts.get("d", 1))


def _letter(word: str) -> str:
    """Y for a year, n for a small number, M for a month's name, q and w for themselves."""
    if word.isdecimal():
        return {1: "n", 2: "n", 4: "Y" if word[0] in "12" else "?", 8: "8"}.get(len(word), "?")
    return "M" if word in MONTHS else word if word in ("q", "w") else "?"
