"""Every decision about a user's table, as data."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Format:
    """How a column is written. A model keeps it, for new rows that are too few to show it."""

    #: A number's decimal mark; a date's order, "years" or "year.month"; an hour's "hhmm"; or a kind of weeks.
    style: str = ""
    zone: str = ""  #: the clock that dates with an offset are put on
    fiscal: str = ""  #: of named quarters or years: a frequency such as Q-MAR, which their text does not show
    delimiter: str = ""  #: of the file, which tells whether another file is likely to have the same decimal mark
