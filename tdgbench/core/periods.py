"""Periods of time. Each has a whole number, and the numbers run on beyond the table at both ends."""

from dataclasses import dataclass

import numpy as np

from tdgbench.core.dates import DAY, moments_of, seconds_of

EVERY = ("day", "week", "month", "quarter", "year")
_DAYS = {"day": (1, 0), "week": (7, 3)}  # the length, and the days from a period's start to 1970: weeks start on Monday
_SEASONS = {"day": 7, "week": 52, "month": 12, "quarter": 4}
_MONTHS = {"month": 1, "quarter": 3, "year": 12}


@dataclass(frozen=True)
class Periods:
    """How time is cut into periods: by the calendar, or at given times."""

    every: str = ""  #: a calendar unit, such as "month"; empty if there are `edges`
    edges: tuple[float, ...] = ()  #: each period's start, and the end of the last
    calendar: bool = True  #: times are seconds since 1970, and not plain numbers

    def __post_init__(self) -> None:
        if self.every not in EVERY and (self.every or len(self.edges) < 2 or not min(np.diff(self.edges)) > 0):
            raise ValueError(f"periods need a unit among {', '.join(EVERY)}, or edges that increase")

    def numbers(self, times: np.ndarray) -> np.ndarray:
        if self.every in _DAYS:
            length, lead = _DAYS[self.every]
            return ((times // DAY + lead) // length).astype(np.int64)
        if self.every:
            return _months_of(times) // _MONTHS[self.every]
        beyond = times - np.clip(times, self.edges[0], self.edges[-1])
        inside = np.maximum(np.searchsorted(self.edges, times, side="right") - 1, 0)
        return inside + np.clip(np.floor(beyond / self._width), -1e15, 1e15).astype(np.int64)

    def start(self, number: int) -> float:
        if self.every in _DAYS:
            length, lead = _DAYS[self.every]
            return float(number * length - lead) * DAY
        if self.every:
            return float(seconds_of(np.array(number * _MONTHS[self.every]).astype("datetime64[M]")))
        inside = min(max(number, 0), len(self.edges) - 1)
        return float(self.edges[inside] + (number - inside) * self._width)

    def middle(self, number: int) -> float:
        return (self.start(number) + self.start(number + 1)) / 2

    @property
    def season(self) -> int:
        """The periods in one turn of the calendar: a week of days, or else a year. 0 where there is none."""
        return _SEASONS.get(self.every, 0)

    def phase(self, number: int) -> int:
        """A period's place in the season. Weeks are counted through the year, whose 53rd shares the 52nd's place."""
        if self.every != "week":
            return number % (self.season or 1)
        middle = moments_of(np.array(self.middle(number)))
        return min(int((middle - middle.astype("datetime64[Y]")) // np.timedelta64(7, "D")), self.season - 1)

    def label(self, number: int) -> str:
        start = self.start(number)
        if not self.calendar:
            return f"from {start:.10g}"
        moment = str(moments_of(np.array(start)))
        day = moment.partition("T")[0]
        if not self.every:
            return f"from {day if self._width >= 7 * DAY else moment.replace('T', ' ')}"
        quarter = f"{day[:-6]}-Q{number % 4 + 1}"
        names = {"day": day, "week": f"week of {day}", "month": day[:-3], "quarter": quarter, "year": day[:-6]}
        return names[self.every]

    @property
    def _width(self) -> float:
        return (self.edges[-1] - self.edges[0]) / (len(self.edges) - 1)


def _months_of(times: np.ndarray) -> np.ndarray:
    """Return the months since 1970. That is slow to work out, so a long run of equal times is converted once."""
    if times.size < 1000:
        return moments_of(times).astype("datetime64[M]").astype(np.int64)
    starts = np.flatnonzero(np.append(True, times[1:] != times[:-1]))
    months = moments_of(times[starts]).astype("datetime64[M]").astype(np.int64)
    return months.repeat(np.diff(starts, append=len(times)))
