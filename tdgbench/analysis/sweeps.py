"""The rows of `run --sweep` and `run --sources`, arranged as series along what was varied."""

from collections.abc import Iterable
from dataclasses import dataclass

from tdgbench.analysis.score_table import Board, Entry, value_order, value_text
from tdgbench.grouping import grouped
from tdgbench.store.records import Record

ALL_SOURCES = "all"


@dataclass(frozen=True)
class Sweep:
    """The cells that differ in one setting or, where `setting` is None, in their number of sources."""

    setting: str | None
    board: Board

    def value_of(self, entry: Entry) -> object:
        if self.setting is None:
            return entry.first.sources or ALL_SOURCES
        return entry.first.settings.get(self.setting)

    @property
    def ticks(self) -> list[str]:
        """Returns the distinct values as text, from the least."""
        values = sorted(map(self.value_of, self.board.entries), key=value_order)
        return list(dict.fromkeys(map(value_text, values)))

    def series(self, entries: Iterable[Entry]) -> dict[str, list[Entry]]:
        """Returns the cells that have all else in common, in the order of the values, under a label for each group."""
        in_order = sorted(entries, key=lambda entry: value_order(self.value_of(entry)))
        return grouped(in_order, lambda entry: _series_label(entry.first, self.setting))


def setting_sweeps(board: Board) -> list[Sweep]:
    """Returns a sweep for each setting that was swept. A row of a grid is in several."""
    settings = dict.fromkeys(name for entry in board.entries for name in entry.first.swept)
    return [Sweep(name, Board([entry for entry in board.entries if name in entry.first.swept])) for name in settings]


def source_sweep(board: Board) -> Sweep:
    """Returns the rows with a limit on their sources, and the same methods' rows with none."""
    limited = {_series_label(entry.first, None) for entry in board.entries if entry.first.sources is not None}
    return Sweep(None, Board([entry for entry in board.entries if _series_label(entry.first, None) in limited]))


def _series_label(record: Record, varied: str | None) -> str:
    """Returns the method's label with all that was chosen by hand, except for what the sweep varies."""
    parts = [f"{name}={value_text(record.settings.get(name))}" for name in sorted(record.overrides) if name != varied]
    if record.sources is not None and varied is not None:
        parts.append(f"sources={record.sources}")
    if record.ignores_tuned:
        parts.append("defaults")
    return f"{record.base_label} ({', '.join(parts)})" if parts else record.base_label
