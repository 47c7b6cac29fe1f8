"""What was understood of a table, in words and counts; and backtest.json, which keeps it for the report."""

import dataclasses
import json
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from tdgbench.console import say, warn
from tdgbench.errors import TdgError
from tdgbench.storage import require_known_format, write_json
from tdgbench.wording import counted, some

FILE = "backtest.json"
FORMAT = 1
AGEING_FOLDER = "ageing"  # the records of the same fits on later periods, which say how often to retrain


@dataclass(frozen=True)
class ColumnLine:
    name: str
    use: str  # "time", "target", "number", "category", "date", "from the time" or "left out"
    detail: str = ""
    missing: int = 0


@dataclass(frozen=True)
class PeriodLine:
    label: str
    rows: int


@dataclass(frozen=True)
class Summary:
    table: str
    task: str
    time: str
    columns: list[ColumnLine]
    periods: list[PeriodLine]
    notes: list[str]
    warnings: list[str]

    @property
    def sentences(self) -> list[str]:
        sizes = sorted(period.rows for period in self.periods)
        size = f"{sizes[0]:,} to {sizes[-1]:,} rows" if sizes[0] < sizes[-1] else counted(sizes[0], "row")
        return [
            f"{self.table}: {counted(sum(sizes), 'row')} used",
            f"task: {self.task}",
            f"time: {self.time}",
            f"periods: {len(sizes):,} of {size} each; first {self.periods[0].label}, last {self.periods[-1].label}",
        ]

    def announce(self) -> None:
        """Said before any training, so that a user who meant something else can stop it."""
        by_use = defaultdict(list)
        for column in self.columns:
            by_use[column.use].append(f"{column.name} ({column.detail})" if column.use == "left out" else column.name)
        uses = [f"{use}: {some(names, 30)}" for use, names in by_use.items() if use not in ("time", "target")]
        say("\n  ".join([*self.sentences, *uses, *self.notes]))
        for message in self.warnings:
            warn(message)


@dataclass(frozen=True)
class Drift:
    """Shifts from 0 to 1 between a period and all before it. Lists have an entry for each period but the first."""

    inputs: list[float]  # the mean over the columns
    target: list[float]
    columns: dict[str, float]  # the mean over the tested periods
    level: list[float]  # for every period, the first too: the target's mean, or one class's share
    level_name: str


@dataclass(frozen=True)
class Overview:
    summary: Summary
    drift: Drift
    simplest_first: list[str]  # the methods
    fit_arguments: list[str]  # what `tdgbench fit` needs to read the table in the same way
    method_arguments: dict[str, list[str]]  # and to make each method as it was tested


def write_overview(folder: Path, overview: Overview) -> None:
    write_json(folder / FILE, {"format": FORMAT, **dataclasses.asdict(overview)})


def read_overview(folder: Path) -> Overview:
    path = folder / FILE
    try:
        stored = json.loads(path.read_bytes())
        require_known_format(path, stored.pop("format"), FORMAT)
        summary = stored["summary"]
        summary["columns"] = [ColumnLine(**line) for line in summary["columns"]]
        summary["periods"] = [PeriodLine(**line) for line in summary["periods"]]
        return Overview(**stored | {"summary": Summary(**summary), "drift": Drift(**stored["drift"])})
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise TdgError(f"{path} is damaged ({type(error).__name__}: {error}); run the backtest again") from None
