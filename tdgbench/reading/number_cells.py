"""Reading one number as people write it: 1,234.5 or 1.234,5, (12) or 12-, $5 or 5 kg, or a duration."""

import re
from typing import Any

import pandas as pd

_OTHER_SIGNS = str.maketrans("−–－．，’", "---.,'")
_CURRENCY = r"(?:[A-Z]{0,2}[$€£¥₹₩₽]|USD|EUR|GBP|CHF|JPY) ?"
_UNIT = r" ?(?:[%‰$€£¥₹₩₽]|(?:°|[^\W\d_])(?:[^\W\d_]|[/°·.]){0,9}[23]?)"
_THOUSANDS = {".": r"(?:,\d\d)*(?:[, ']\d{3})+", ",": r"(?:[. ']\d{3})+"}  # by decimal mark; India writes 12,34,567
_NUMBERS = {
    mark: re.compile(
        rf"(?P<sign>[-+])?(?P<currency>{_CURRENCY})?(?P<inner_sign>-)?"
        rf"(?P<whole>[1-9]\d?\d?{thousands}|\d+)?(?:[{mark}](?P<fraction>\d*))?(?P<exponent>[eE][-+]?\d+)?"
        rf"(?P<trailing_sign>-)?(?P<unit>{_UNIT})?"
    )
    for mark, thousands in _THOUSANDS.items()
}
_DURATION = re.compile(
    r"[-+]?(\d+ days?,? \+?)?\d+:[0-5]\d(:[0-5]\d([.,]\d+)?)?"  # 1 day, 2:00:00
    r"|-?P(\d+D)?T(\d+H)?(\d+M)?([\d.]+S)?(?<!T)"  # P1DT2H
)
# A loose pattern for Arrow, which spares most text a look in Python. Whatever `parse_number` reads must match it.
MAY_BE_NUMBER = (
    r"[^ -~]"  # a sign or a digit that is not ASCII
    rf"|^(?:[-+(]|{_CURRENCY})*[\d.,' ]+(?:[eE][-+]?\d+)?\D*[23]?\)?$"
    r"|^[-+]?(\d+:|\d+ day|P\d*D?T)"
)


def is_number(cell: Any) -> bool:
    """Return whether a cell is a number with either decimal mark."""
    return parse_number(cell, ".") is not None or parse_number(cell, ",") is not None


def parse_number(cell: Any, mark: str) -> tuple[float, str] | None:
    """Return a cell's value and unit, or None if it is not a number with this decimal mark."""
    if type(cell) in (int, float):
        return float(min(max(cell, -1e300), 1e300)), ""  # a whole number may be too large for a float
    if not isinstance(cell, str):
        return None
    days = _days_in(cell)
    if days is not None:
        return days, "days"

    in_brackets = cell.startswith("(") and cell.endswith(")")
    text = cell[1:-1] if in_brackets else cell
    number = _NUMBERS[mark].fullmatch(text.translate(_OTHER_SIGNS))
    if not number or not (number["whole"] or number["fraction"]):
        return None
    whole = re.sub(r"\D", "", number["whole"] or "0")
    value = float(f"{whole}.{number['fraction'] or 0}{number['exponent'] or ''}")
    if in_brackets or "-" in (number["sign"], number["inner_sign"], number["trailing_sign"]):
        value = -value
    unit = number["currency"] or number["unit"] or ""
    return value, unit.strip()


def _days_in(text: str) -> float | None:
    """Return a duration in days, or None for any other text."""
    if not _DURATION.fullmatch(text):
        return None
    if text.count(":") == 1:
        text += ":00"  # pandas wants seconds
    else:
        text = text.replace(", ", " ").replace(",", ".")  # and a point before their fraction
    try:
        return pd.Timedelta(text) / pd.Timedelta(days=1)
    except (ValueError, OverflowError):
        return None
