"""`report`: everything that is drawn from a folder's records."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from rich.console import Console

from tdgbench.console import warn
from tdgbench.errors import TdgError
from tdgbench.experiments.records import read_records
from tdgbench.reports.contents import SUB_FOLDERS, Part, parts_of
from tdgbench.reports.latex import latex
from tdgbench.reports.markdown import markdown
from tdgbench.reports.runs import write_csv, write_runs
from tdgbench.reports.sections import Figure, Paragraph, Section
from tdgbench.reports.terminal import terminal_text
from tdgbench.storage import write_atomically


@dataclass(frozen=True)
class Report:
    """What was written to `folder`. Print it for the table."""

    folder: Path
    damaged: list[str]  # a message for each record that was left out
    _sections: Sequence[Section] = field(repr=False, compare=False)

    def __str__(self) -> str:
        output = Console()
        return terminal_text(self._sections, ansi=output.is_terminal and not output.is_dumb_terminal)


def report(folder: str | Path, *, with_reference: bool = False) -> Report:
    """Write the tables, the figures, runs.csv and report.html from the records in `folder` and its studies.

    Args:
        with_reference: Add the shipped results of the other methods to the tables and the statistics.
    """
    root = Path(folder)
    folders, damaged = {}, []
    for place in (root, *(found for pattern in SUB_FOLDERS for found in sorted(root.glob(pattern)))):
        records, faults = read_records(place)
        damaged += faults
        if records:
            folders[place] = records
    for message in damaged:
        warn(f"{message}; it is left out")
    if not folders:
        raise TdgError(f"there are no run records in {root}; make some with `tdgbench run --out {root}`")
    if all(record.oracle for records in folders.values() for record in records):
        raise TdgError(f"{root} holds oracle runs alone; name the folder of the runs that they are compared with")
    for place, records in folders.items():
        write_runs(place, records)

    parts = parts_of(root, folders, with_reference=with_reference)
    for part in parts:
        _write_tables(root, part)
    sections = [part.section for part in parts]
    left_out = [Paragraph(message.removeprefix(f"{root}{os.sep}")) for message in damaged]
    _write_page(root, [*sections, Section("Damaged records, left out", left_out)] if damaged else sections)
    return Report(root, damaged, [part.section for part in parts if part.in_terminal] or sections)


def _write_tables(root: Path, part: Part) -> None:
    if part.stem:
        write_atomically(root / f"{part.stem}.md", markdown(part.section).encode())
    if part.csv:
        write_atomically(root / f"{part.stem}.tex", latex(part.section).encode())
        write_csv(root / f"{part.stem}.csv", part.csv)


def _write_page(root: Path, sections: Sequence[Section]) -> None:
    from tdgbench.reports.drawing import draw  # matplotlib and Jinja are slow to import
    from tdgbench.reports.page import page

    figures = {block.name: draw(block) for section in sections for block in section.blocks if isinstance(block, Figure)}
    for name, files in figures.items():
        for suffix, content in files.items():
            write_atomically(root / "figures" / f"{name}.{suffix}", content)
    html = page(sections, {name: files["png"] for name, files in figures.items()})
    write_atomically(root / "report.html", html.encode())
