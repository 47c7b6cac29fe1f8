"""Reading one date or time of day that is written as text."""

import functools
import math
import re
from datetime import UTC, datetime
from typing import Any

ORDERS = ("dmy", "mdy", "ymd")
_MONTH_NAMES = (  # English, German, French and Spanish; any beginning of three letters or more will do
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
    if name[:end] != "jui"  # it may be juin or juillet
}
_FIRST_MONTH_OF_QUARTER = {"1": "jan", "2": "apr", "3": "jul", "4": "oct"}
_FILLER = re.compile(r"(mon|tues?|wed(nes)?|thu(rs?)?|fri|sat(ur)?|sun)(day)?|st|nd|rd|th|of|de|at|t|m|年|月|日")

# A day's shape has a letter for each word: Y for a year, n for a small number, M for a month's name, 8 for eight
# digits, and w for the sign of a week. Most shapes have one meaning, and two depend on the order of the column.
_FORMAT_OF_SHAPE = {
    "Ynn": "%Y %m %d",
    "YMn": "%Y %m %d",
    "nMY": "%d %m %Y",
    "MnY": "%m %d %Y",
    "nMn": "%d %m %y",
    "Mnn": "%m %d %y",
    "8": "%Y%m%d",
    "Yn": "%Y %m",
    "YM": "%Y %m",
    "nY": "%m %Y",
    "MY": "%m %Y",
}
_FORMAT_IN_ORDER = {
    ("nnn", "dmy"): "%d %m %y",
    ("nnn", "mdy"): "%m %d %y",
    ("nnn", "ymd"): "%y %m %d",
    ("nnY", "dmy"): "%d %m %Y",
    ("nnY", "mdy"): "%m %d %Y",
}

_CLOCK = re.compile(
    r"(?P<hour>\d\d?)(?:[:.h](?P<minute>\d\d)(?:[:.](?P<second>\d\d(?:[.,]\d+)?))?|(?= ?[ap]\.?m))"
    r"(?: ?(?P<half>[ap])\.?m\b\.?)?"
    r"(?: ?(?:(?P<utc>z|utc|gmt)|(?P<zone_name>[a-z]{1,3}[sde]t))\b)?"
    r"(?: ?(?P<offset>[-+][01][0-9](?::?[0-5][0-9])?))?"
)
# After a date, a clock is known by its colon or by standing last.
_CLOCK_IN_DATE = re.compile(rf"(?<=[ t_:])(?=\d\d?(?::|[.h]\d\d(?:\.\d\d)?$)){_CLOCK.pattern}")
_UNSEPARATED = re.compile(r"^(\d{8})[t _-](\d\d)(\d\d)(\d\d)")  # 20240131T183000
_EIGHT_DIGITS = re.compile(r"\d{8}")
_LONGEST_DATE = 59
_NO_CLOCK = (math.nan, math.nan, "")


def is_date(cell: Any) -> bool:
    """Return whether a cell is text that is a date in some order of day, month and year."""
    day, seconds, _, _ = split_date(cell)
    return not math.isnan(seconds) and any(not math.isnan(read_day(day, order)) for order in ORDERS)


def split_date(cell: Any) -> tuple[str, float, float, str]:
    """Return the text of a date's day, followed by what `read_clock` gives for its time of day."""
    if not isinstance(cell, str) or len(cell) > _LONGEST_DATE:
        return "", 0.0, math.nan, ""
    text = _UNSEPARATED.sub(r"\1 \2:\3:\4", cell.lower())
    clock = _CLOCK_IN_DATE.search(text)
    if clock:
        day = f"{text[: clock.start()]} {text[clock.end() :]}"
        return day, *read_clock(clock[0])
    day = "" if _EIGHT_DIGITS.search(text) else text  # with no clock after them, eight digits are a number
    return day, 0.0, math.nan, ""


@functools.lru_cache(maxsize=100_000)
def read_clock(text: str) -> tuple[float, float, str]:
    """Return the seconds since midnight of a time such as 18:30, 18.30.00 or 6 pm, its offset, and its zone's name.

    The seconds are NaN for other text. The offset from UTC is in seconds, or NaN if there is none. A name such as CET
    is returned only where no offset stands beside it.
    """
    clock = _CLOCK.fullmatch(text.lower())
    if not clock:
        return _NO_CLOCK
    hour = int(clock["hour"])
    minute = int(clock["minute"] or 0)
    second = float((clock["second"] or "0").replace(",", "."))
    last_hour = 12 if clock["half"] else 24
    if hour > last_hour or minute > 59 or second >= 61:
        return _NO_CLOCK
    if clock["half"] == "a":
        hour = hour % 12
    elif clock["half"] == "p":
        hour = hour % 12 + 12
    seconds = 3600 * hour + 60 * minute + second

    if clock["offset"]:
        return seconds, _offset_seconds(clock["offset"]), ""
    if clock["utc"]:
        return seconds, 0.0, ""
    return seconds, math.nan, (clock["zone_name"] or "").upper()


def _offset_seconds(offset: str) -> float:
    """Return the seconds in +01, +0100 or +01:00."""
    digits = offset[1:].replace(":", "")
    seconds = 3600.0 * int(digits[:2]) + 60 * int(digits[2:] or 0)
    return -seconds if offset.startswith("-") else seconds


@functools.lru_cache(maxsize=100_000)
def read_day(text: str, order: str) -> float:
    """Return the seconds from 1970 to the start of a day, week, month or quarter in lower case, or else NaN."""
    words = _words_of(text)
    shape = "".join(_letter_for(word) for word in words)
    date_format = _FORMAT_OF_SHAPE.get(shape) or _FORMAT_IN_ORDER.get((shape, order))
    try:
        if shape == "Ywn":
            day = datetime.fromisocalendar(int(words[0]), int(words[2]), 1)
        elif date_format:
            numbers = [str(MONTHS.get(word, word)) for word in words]
            day = datetime.strptime(" ".join(numbers), date_format)
        else:
            return math.nan
    except ValueError:
        return math.nan
    return day.replace(tzinfo=UTC).timestamp()


@functools.lru_cache(maxsize=16)  # each order asks for the same text in turn
def _words_of(text: str) -> tuple[str, ...]:
    """Return a day's numbers and words, without those that say nothing, such as a weekday or "of"."""
    text = re.sub(r"^(\d{4}-\d\d-\d\d)/\d{4}-\d\d-\d\d$", r"\1", text)  # pandas writes a week as its first and last day
    text = re.sub(r"q ?([1-4])(?!\d)", lambda quarter: f" {_FIRST_MONTH_OF_QUARTER[quarter[1]]} ", text)
    text = re.sub(r"^([^\W\d_]+)-(\d\d)$", r"1 \1 \2", text)  # spreadsheets show a month as Jan-24
    return tuple(word for word in re.findall(r"\d+|[^\W\d_]+", text) if not _FILLER.fullmatch(word))


def _letter_for(word: str) -> str:
    """Return a word's letter in the shape of a day, or "?" if no date has such a word."""
    if word in MONTHS:
        return "M"
    if word == "w":
        return "w"
    if not word.isdecimal():
        return "?"
    if len(word) <= 2:
        return "n"
    if len(word) == 4 and word[0] in "12":
        return "Y"
    return "8" if len(word) == 8 else "?"
