"""Numbers as people write them: 1,234.5 and 1.234,5, (12) and 12-, $5 and 5 kg, and durations."""

import contextlib
import functools
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tdgbench.core.table_spec import Format
from tdgbench.errors import TdgError
from tdgbench.options import option
from tdgbench.reading.cells import TEXT, cast, first_of, matching, missing
from tdgbench.reading.dates import share_of_dates
from tdgbench.reading.raw_table import RawTable

_SIGNS = str.maketrans("−–－．，’", "---.,'")
_CURRENCY = r"(?:[A-Z]{0,2}[$€£¥₹₩₽]|USD|EUR|GBP|CHF|JPY) ?"
_UNIT = r" ?(?:[%‰$€£¥₹₩₽]|(?:°|[^\W\d_])(?:[^\W\d_]|[/°·.]){0,9}[23]?)"
_CLOCK_DURATION = r"[-+]?(\d+ days?,? \+?)?\d+:[0-5]\d(:[0-5]\d([.,]\d+)?)?"
_DURATION = re.compile(rf"{_CLOCK_DURATION}|-?P(\d+D)?T(\d+H)?(\d+M)?([\d.]+S)?(?<!T)")
_WORTH_A_LOOK = rf"[^ -~]|^(?:[-+(]|{_CURRENCY})*[\d.,' ]+(?:[eE][-+]?\d+)?\D*[23]?\)?$|^[-+]?(\d+:|\d+ day|P\d*D?T)"


@dataclass(frozen=True, eq=False)
class Numbers:
    """One way to read a column."""

    values: np.ndarray  # NaN where missing or unread
    unread: np.ndarray
    mark: str = ""  # the decimal mark, where it makes a difference
    unit: str = ""
    mixes_marks: bool = False  # the other mark reads all that this one does not


def read_numbers(table: RawTable, name: str, readings: list[Numbers], usual: Format | None = None) -> Numbers:
    """One of a column's `readings_of`, with its unit and less the `na_values`. `usual` is a model's spelling."""
    chosen = readings[0]
    if readings[1:]:
        chosen = readings[".,".index(_settled_mark(table, name, readings[0], readings[1], usual or Format()))]
    values, unit = chosen.values, chosen.unit or table.units.get(name, "")
    if unit == "%" and not chosen.unit:
        values = np.round(100 * values, 12)
    if table.conventions.na_values:
        values = np.where(np.isin(values, table.conventions.na_numbers), np.nan, values)
    return replace(chosen, values=values, unit=unit)


def _settled_mark(table: RawTable, name: str, point: Numbers, comma: Numbers, usual: Format) -> str:
    """Where 1,234 could be read in two ways, the other columns may settle it."""
    written = "." if (np.abs(point.values) < np.abs(comma.values)).any() else ","
    if mark := table.conventions.decimal or _mark_shown(table):
        return mark
    if usual.style and (usual.style == written or usual.delimiter == table.delimiter):
        return usual.style
    if written == "." and table.delimiter == ",":
        return "."
    raise TdgError(
        f"{first_of(table.cells[name], np.abs(point.values - comma.values) > 0)} may hold a decimal mark or a "
        "thousands separator; "
        f"give {option('decimal', '.')} or {option('decimal', ',')} to say which sign is the decimal mark"
    )


def _mark_shown(table: RawTable) -> str:
    if "mark" not in table.found:
        columns = (readings_of(cells) for cells in map(table.column, table.cells) if share_of_dates(cells) < 1)
        table.found["mark"] = only_mark(own.mark for own, *other in columns if not other and not own.unread.any())
    return table.found["mark"]


def not_a_number(cells: pd.Series, reading: Numbers, cure: str = "") -> TdgError:
    """Return the error for the first cell that `reading` could not read. `cure` replaces the usual advice."""
    fault = "has another decimal mark than the rest" if reading.mixes_marks else "is not a number like the others"
    cure = cure or f"correct it, or give it to {option('na_values')}"
    return TdgError(f"{first_of(cells, reading.unread)} {fault}; {cure}")


def only_mark(marks: Iterable[str]) -> str:
    return found.pop() if len(found := set(marks) - {""}) == 1 else ""


def readings_of(cells: pd.Series) -> list[Numbers]:
    """The reading that fits most cells; or both, point first, if they fit the same cells and give other values."""
    if cells.dtype.kind in "iuf":
        return [Numbers(_finite(cells.to_numpy(float)), np.zeros(len(cells), bool))]
    if cells.dtype.kind == "M":
        return [Numbers(np.full(len(cells), np.nan), cells.notna().to_numpy())]
    if len(cells) > 50_000 and cells.iloc[:20_000].nunique() < 10_000:  # values repeat, so read each once
        found = readings_of(pd.Series(cells.unique(), dtype=cells.dtype))
        if found[0].unread.all():
            return [replace(found[0], values=np.broadcast_to(np.nan, len(cells)), unread=np.ones(len(cells), bool))]
        codes = pd.factorize(cells, use_na_sentinel=False)[0]
        return [replace(one, values=one.values[codes], unread=one.unread[codes]) for one in found]
    head, reading = cells.iloc[:200].tolist(), functools.cache(lambda mark: _reading(cells, mark))
    for mark, other in ((".", ","), (",", ".")):
        if any(_parse(cell, mark) and not _parse(cell, other) for cell in head) and not reading(mark).unread.any():
            return [reading(mark)]
    if cells.dtype == TEXT and not matching(cells, "[.,．，]").any():
        return [replace(reading("."), mark="")]
    point, comma = reading("."), reading(",")
    if np.array_equal(point.unread, comma.unread):
        same = np.array_equal(point.values, comma.values, equal_nan=True)
        return [replace(point, mark="")] if same else [point, comma]
    best = min(point, comma, key=lambda reading: reading.unread.sum())
    return [replace(best, mixes_marks=bool(best.unread.any() and not (point.unread & comma.unread).any()))]


def is_number(cell: Any) -> bool:
    return any(_parse(cell, mark) for mark in ".,")


def _reading(cells: pd.Series, mark: str) -> Numbers:
    """Arrow converts the plain cells, and the rest are parsed once for each value."""
    if cells.dtype == TEXT and mark == ".":
        with contextlib.suppress(pa.ArrowInvalid):
            return Numbers(_finite(np.asarray(cast(cells, pa.float64()))), np.zeros(len(cells), bool), mark)
    values, group = np.full(len(cells), np.nan), "," if mark == "." else "."
    plain = matching(cells, rf"^-?(\d+|[1-9]\d?\d?([{group}]\d{{3}})+)([{mark}]\d+)?([eE][-+]?\d\d?)?$")
    if plain.any():
        text = pc.replace_substring(pa.array(cells if plain.all() else cells[plain]), group, "")
        values[plain] = np.asarray((text if mark == "." else pc.replace_substring(text, mark, ".")).cast(pa.float64()))

    unread = ~plain
    unread[~plain] = ~missing(cells[~plain])
    odd = unread & matching(cells, _WORTH_A_LOOK) if cells.dtype == TEXT and unread.any() else unread
    codes, distinct = pd.factorize(cells[odd])
    parsed = [_parse(cell, mark) for cell in distinct.tolist()]
    units = Counter(number[1] for number in parsed if number)
    units[""] += len(np.unique(values[plain])) if any(units) else 0
    if unit := max(("", *units), key=units.__getitem__):  # the commonest holds for all, so 5k beside 500 is not 5
        values, unread = np.full(len(cells), np.nan), unread | plain
    values[odd] = np.array([number[0] if number and number[1] == unit else np.nan for number in parsed])[codes]
    return Numbers(_finite(values), unread & np.isnan(values), mark, unit)


def _finite(values: np.ndarray) -> np.ndarray:
    """Infinity is missing, and so is a number too large to be squared."""
    return np.where(np.abs(values) < 1e100, values, np.nan)


def _parse(cell: Any, mark: str) -> tuple[float, str] | None:
    """A cell's value and unit."""
    if not isinstance(cell, str):
        return (float(min(max(cell, -1e300), 1e300)), "") if type(cell) in (int, float) else None
    if _DURATION.fullmatch(cell):
        with contextlib.suppress(ValueError, OverflowError):  # pandas wants seconds, and a point before their fraction
            whole = cell + ":00" if cell.count(":") == 1 else cell.replace(", ", " ").replace(",", ".")
            return pd.Timedelta(whole) / pd.Timedelta(days=1), "days"
    bracketed = cell.startswith("(") and cell.endswith(")")
    match = _pattern(mark).fullmatch((cell[1:-1] if bracketed else cell).translate(_SIGNS))
    if not match or not (match["whole"] or match["fraction"]):
        return None
    whole = re.sub(r"\D", "", match["whole"] or "0")
    value = float(f"{whole}.{match['fraction'] or 0}{match['exponent'] or ''}")
    negative = bracketed or "-" in (match["sign"], match["inner"], match["trailing"])
    return -value if negative else value, (match["currency"] or match["unit"] or "").strip()


@functools.cache
def _pattern(mark: str) -> re.Pattern[str]:
    groups = r"(?:,\d\d)*(?:[, ']\d{3})+" if mark == "." else r"(?:[. ']\d{3})+"  # India writes 12,34,567
    return re.compile(
        rf"(?P<sign>[-+])?(?P<currency>{_CURRENCY})?(?P<inner>-)?(?P<whole>[1-9]\d?\d?{groups}|\d+)?"
        rf"(?:[{mark}](?P<fraction>\d*))?(?P<exponent>[eE][-+]?\d+)?(?P<trailing>-)?(?P<unit>{_UNIT})?"
    )
