"""What a reader chooses of a report: its rows, its columns, the baseline of its error ratios, and its question."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from tdgbench.analysis.questions import Question
from tdgbench.analysis.score_table import Entry
from tdgbench.errors import unknown

Names = str | Iterable[str]


@dataclass(frozen=True)
class Choices:
    with_reference: bool = False
    methods: Sequence[str] = ()  # names or groups, in the order of the rows; none for all
    datasets: Sequence[str] = ()
    baseline: str | None = None
    question: Question = field(default_factory=Question)
    names_methods: bool = False  # the rows were asked for, if only as "all", so the report leaves none of them out

    def require_among(self, entries: Sequence[Entry]) -> None:
        known = {
            "method": (self.methods, [name for entry in entries for name in _method_names(entry)]),
            "data set": (self.datasets, [entry.first.dataset for entry in entries]),
            "baseline": ([self.baseline] if self.baseline else [], [entry.row for entry in self.applied(entries)]),
        }
        for kind, (names, valid) in known.items():
            for name in (name for name in names if name not in valid):
                raise unknown(f"{kind} of this report", name, valid)

    def applied(self, entries: Iterable[Entry]) -> list[Entry]:
        """The chosen cells, each in the place of the name that chose it."""
        kept = []
        for entry in entries:
            row = _place(self.methods, *_method_names(entry))
            column = _place(self.datasets, entry.first.dataset)
            if row is not None and column is not None:
                kept.append(replace(entry, place=(row, column)))
        return kept


def names_in(names: Names | None) -> list[str]:
    items = [] if names is None else [names] if isinstance(names, str) else names
    words = [word.strip() for item in items for word in item.split(",") if word.strip()]
    return [] if "all" in words else words


def _method_names(entry: Entry) -> tuple[str, ...]:
    """Returns the words that choose a row: its own name, its method's, and its group's."""
    return entry.row, entry.first.base_method, entry.first.method_group


def _place(chosen: Sequence[str], *names: str) -> int | None:
    return next((chosen.index(name) for name in names if name in chosen), None) if chosen else 0
