"""What `status` found, and its form as text."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from tabulate import tabulate

from tdgbench.grouping import grouped
from tdgbench.options import option
from tdgbench.wording import counted

State = Literal["current", "stale", "unknown"]
WORDS: dict[State, str] = {"current": "current", "stale": "stale", "unknown": "not known"}
MOST_NAMES = 6


@dataclass(frozen=True)
class CellStatus:
    """Whether today's code would still give the runs of one method on one data set."""

    folder: Path
    method: str
    dataset: str
    state: State  #: "current" if all its runs are, "stale" if any is, and else "unknown"
    reason: str
    runs: int
    probe_seconds: float  #: what the probes that are still needed should cost


@dataclass(frozen=True)
class Status:
    """The state of each cell of a folder. Print it for a summary."""

    folder: Path
    cells: list[CellStatus]
    damaged: list[str]  #: a message for each record that was left out

    def __str__(self) -> str:
        return "\n\n".join([self._counts(), *self._reasons(), *self._next_step()])

    def table(self) -> str:
        """Return a table with a line for each cell."""
        rows = [(self._name(c.folder), c.method, c.dataset, c.runs, WORDS[c.state], c.reason) for c in self.cells]
        return tabulate(rows, ["folder", "method", "data set", "runs", "state", "reason"], disable_numparse=True)

    def _counts(self) -> str:
        folders = {cell.folder for cell in self.cells}

        def line_of(cell: CellStatus) -> str:
            """The many small folders of a study share the line of the folder that holds them."""
            top = self.folder.joinpath(*cell.folder.relative_to(self.folder).parts[:1])
            return self._name(cell.folder if top in folders else top)

        by_folder = grouped(self.cells, line_of)
        if len(by_folder) > 1:
            by_folder["in all"] = self.cells
        rows = []
        for name, cells in by_folder.items():
            counts = Counter(cell.state for cell in cells)
            rows.append([name, len(cells), *(counts[state] for state in WORDS)])
        return tabulate(rows, ["folder", "cells", *WORDS.values()], disable_numparse=[0])

    def _reasons(self) -> list[str]:
        paragraphs = []
        for state, word in WORDS.items():
            in_state = [cell for cell in self.cells if cell.state == state]
            for reason, cells in grouped(in_state, lambda cell: cell.reason).items():
                heading = f"{counted(len(cells), 'cell')} {'is' if len(cells) == 1 else 'are'} {word}: {reason}."
                paragraphs.append(heading if state == "current" else f"{heading}\n  {_which(cells)}")
        return paragraphs

    def _next_step(self) -> list[str]:
        seconds = sum(cell.probe_seconds for cell in self.cells)
        if not seconds:
            return []
        return [
            f"The probes that are left should take {seconds:,.0f} processor seconds. {option('probe', 600)} spends "
            "ten minutes on them, and what they find is remembered."
        ]

    def _name(self, folder: Path) -> str:
        return str(self.folder if folder == self.folder else folder.relative_to(self.folder))


def _which(cells: Sequence[CellStatus]) -> str:
    """Name the cells if they are few, and otherwise the methods that have most of them."""
    by_method = grouped(cells, lambda cell: cell.method)
    names = []
    for method, of_method in sorted(by_method.items(), key=lambda item: -len(item[1]))[:MOST_NAMES]:
        if len(cells) <= MOST_NAMES:
            names.append(f"{method} on {', '.join(dict.fromkeys(cell.dataset for cell in of_method))}")
        else:
            names.append(f"{method} ({len(of_method)})")
    if len(by_method) > MOST_NAMES:
        names.append(f"and {counted(len(by_method) - MOST_NAMES, 'other method')}")
    return "; ".join(names)
