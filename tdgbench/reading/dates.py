"""Dates written as text, as seconds since 1970 on the clock as written. One order of day and month fits a column."""

import contextlib
import functools
import math
import re
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from tdgbench.core.dates import moments_of, seconds_of
from tdgbench.core.table_spec import Format
from tdgbench.errors import TdgError
from tdgbench.options import option
from tdgbench.reading.cells import TEXT, cast, first_of, means_missing, missing
from tdgbench.reading.raw_table import RawTable

ORDERS = {"dmy": "%d %m %y", "mdy": "%m %d %y", "ymd": "%y %m %d"}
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
# By the shape of a day's words: Y is a year, n a small number, M a month's name, 8 eight digits, and w a week's sign.
_FORMATS = {"Ynn": "%Y %m %d", "YMn": "%Y %m %d", "nMY": "%d %m %Y", "MnY": "%m %d %Y", "8": "%Y%m%d"}
_FORMATS |= {"nMn": ORDERS["dmy"], "Mnn": ORDERS["mdy"], "Yn": "%Y %m", "YM": "%Y %m", "nY": "%m %Y", "MY": "%m %Y"}
_CLOCK = (
    r"(?P<hour>\d\d?)(?:[:.h](?P<minute>\d\d)(?:[:.](?P<second>\d\d(?:[.,]\d+)?))?|(?= ?[ap]\.?m))"
    r"(?: ?(?P<half>[ap])\.?m\b\.?)?"
    r"(?: ?(?:(?P<utc>z|utc|gmt)|[a-z]{1,3}[sde]t)\b)?(?: ?(?P<offset>[-+][01][0-9](?::?[0-5][0-9])?))?"
)
# After a date, a clock is known by its colon or by standing last.
_CLOCK_IN_DATE = re.compile(rf"(?<=[ t_:])(?=\d\d?(?::|[.h]\d\d(?:\.\d\d)?$)){_CLOCK}")
_UNSEPARATED = re.compile(r"^(\d{8})[t _-](\d\d)(\d\d)(\d\d)")  # 20240131T183000


@dataclass(frozen=True, eq=False)
class Dates:
    seconds: np.ndarray  # NaN where missing
    offsets: np.ndarray | float = math.nan  # of their clock from UTC, where the cells give one
    spelling: Format = field(default_factory=Format)
    meaning: str = "dates"


def read_dates(table: RawTable, cells: pd.Series, usual_order: str = "") -> Dates:
    """`usual_order` settles a column that fits two orders."""
    if cells.dtype.kind == "M":
        seconds = seconds_of(cells.dt.tz_localize(None).to_numpy())
        instants = seconds_of(cells.dt.tz_convert(None).to_numpy()) if cells.dt.tz else math.nan
        return Dates(seconds, np.round(seconds - instants))
    if iso := _iso_dates(cells):
        return iso
    given, (codes, distinct) = table.conventions.date_order, pd.factorize(cells)
    days, clocks, offsets = zip(*map(_split, [*distinct.tolist(), None]), strict=True)
    readings = {o: np.add([_midnight(day, o) for day in days], clocks)[codes] for o in ([given] if given else ORDERS)}
    present = ~missing(cells)
    unread = {order: np.isnan(seconds) & present for order, seconds in readings.items()}
    if not (fitting := {order: readings[order] for order in readings if not unread[order].any()}):
        raise TdgError(
            f"{first_of(cells, min(unread.values(), key=np.sum))} is not a date "
            f"{f'in the order {given}' if given else 'like the others'}; "
            f"correct it, or give it to {option('na_values')}"
        )
    if len(fitting) > 1 and not _differ(*fitting.values()).any():
        return Dates(next(iter(fitting.values())), np.array(offsets)[codes])
    order = usual_order if usual_order in fitting else _only_order(cells, fitting)
    _require_unswapped(cells, readings[order])
    if usual_order in ORDERS and not given and order != usual_order:
        table.warn(
            "other-date-order", f"column {cells.name!r} fits the order {order} and not {usual_order}, and was read so"
        )
    return Dates(readings[order], np.array(offsets)[codes], Format(order), f"dates in the order {order}")


def share_of_dates(cells: pd.Series) -> float:
    """Among a few hundred distinct values."""
    if cells.dtype.kind != "O":
        return float(cells.dtype.kind == "M")
    spread = cells.iloc[np.flatnonzero(cells.notna())[:: 1 + cells.count() // 5000]]
    values = [cell for cell in spread.unique()[:300].tolist() if not means_missing(cell)]
    return sum(map(is_date, values)) / max(len(values), 1)


def is_date(cell: Any) -> bool:
    day, clock, _ = _split(cell)
    return any(not math.isnan(_midnight(day, order) + clock) for order in ORDERS)


@functools.lru_cache(maxsize=100_000)
def read_clock(text: str) -> tuple[float, float]:
    """The seconds since midnight of 18:30, 18.30.00 or 6 pm, and those of its offset; NaN where there are none."""
    if not (clock := re.fullmatch(_CLOCK, text.lower())):
        return math.nan, math.nan
    hour, minute, second = (float((clock[part] or "0").replace(",", ".")) for part in ("hour", "minute", "second"))
    if hour > (12 if clock["half"] else 24) or minute > 59 or second >= 61:
        return math.nan, math.nan
    if clock["half"]:
        hour = hour % 12 + 12 * (clock["half"] == "p")
    offset = datetime.fromisoformat(f"1970-01-01T00:00{clock['offset'] or ('Z' if clock['utc'] else '')}").utcoffset()
    return 3600 * hour + 60 * minute + second, math.nan if offset is None else offset.total_seconds()


def _require_unswapped(cells: pd.Series, seconds: np.ndarray) -> None:
    """A spreadsheet set to the other order converts the dates that it can, wrongly, and leaves the rest as text."""
    known = ~np.isnan(seconds)
    converted = cells[known].str.match(r"\d{4}-").to_numpy(bool)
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
        flags = " or ".join(f"{option('date_order', order)}" for order in fitting)
        raise TdgError(f"{first_of(cells, doubtful)} can be read as more than one date, like the others; give {flags}")
    return next(iter(fitting))


def _iso_dates(cells: pd.Series) -> Dates | None:
    """Arrow's reading, if all cells are ISO dates of the years 1000 to 2999, and all or none have an offset."""
    for zone in (None, "UTC") if cells.dtype == TEXT else ():
        with contextlib.suppress(pa.ArrowInvalid):
            instants = clocks = cast(cells, pa.timestamp("us", zone)).cast(pa.timestamp("us"))
            if zone:
                clocks = cast(cells.str.replace(r"(Z|[-+]\d\d:?\d?\d?)$", "", regex=True), pa.timestamp("us"))
            seconds = seconds_of(np.asarray(clocks), "us")
            if not ((seconds < _midnight("1000 1 1", "")) | (seconds > _midnight("2999 12 31", ""))).any():
                return Dates(seconds, np.round(seconds - seconds_of(np.asarray(instants), "us")) if zone else math.nan)
    return None


def _split(cell: Any) -> tuple[str, float, float]:
    """The text of the day, the seconds into it, and the offset."""
    text = cell.lower() if isinstance(cell, str) and len(cell) < 60 else ""
    text = _UNSEPARATED.sub(r"\1 \2:\3:\4", text)
    if not (clock := _CLOCK_IN_DATE.search(text)):  # eight digits with no clock after them are a number
        return "" if re.search(r"\d{8}", text) else text, 0.0, math.nan
    return f"{text[: clock.start()]} {text[clock.end() :]}", *read_clock(clock[0])


@functools.lru_cache(maxsize=100_000)
def _midnight(text: str, order: str) -> float:
    """A month, quarter or week stands for its first day. NaN for what is not a date."""
    text = re.sub(r"^(\d{4}-\d\d-\d\d)/\d{4}-\d\d-\d\d$", r"\1", text)  # pandas writes a week so
    text = re.sub(r"q ?([1-4])(?!\d)", lambda quarter: f" {['jan', 'apr', 'jul', 'oct'][int(quarter[1]) - 1]} ", text)
    text = re.sub(r"^([^\W\d_]+)-(\d\d)$", r"1 \1 \2", text)  # spreadsheets show Jan-24
    words = [word for word in re.findall(r"\d+|[^\W\d_]+", text) if not _FILLER.fullmatch(word)]
    shape, written = "".join(map(_letter, words)), " ".join(str(MONTHS.get(word, word)) for word in words)
    formats = _FORMATS | {"nnn": ORDERS.get(order, "?"), "nnY": ORDERS.get(order, "?").replace(" %y", " %Y")}
    with contextlib.suppress(ValueError, KeyError):
        if shape == "Ywn":
            return datetime.fromisocalendar(int(words[0]), int(words[2]), 1).replace(tzinfo=UTC).timestamp()
        return datetime.strptime(written, formats[shape]).replace(tzinfo=UTC).timestamp()
    return math.nan


def _letter(word: str) -> str:
    if word.isdecimal():
        return {1: "n", 2: "n", 4: "Y" if word[0] in "12" else "?", 8: "8"}.get(len(word), "?")
    return "M" if word in MONTHS else "w" if word == "w" else "?"
