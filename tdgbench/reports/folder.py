"""`report`: everything that is drawn from a folder's records."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from rich.console import Console

from tdgbench.catalog.registry import Metrics, Plugins, Registry
from tdgbench.console import warn
from tdgbench.errors import TdgError
from tdgbench.grouping import grouped
from tdgbench.reports.board import Shown, entries_of
from tdgbench.reports.contents import SUB_FOLDERS, outputs_of
from tdgbench.reports.latex import latex
from tdgbench.reports.markdown import markdown
from tdgbench.reports.runs import write_csv, write_runs
from tdgbench.reports.sections import Figure, Output, Paragraph, Section
from tdgbench.reports.terminal import terminal_text
from tdgbench.storage import write_atomically
from tdgbench.store.folders import read_records
from tdgbench.store.predictions import scored
from tdgbench.store.records import Record


@dataclass(frozen=True)
class Report:
    """What was written to `folder`. Print it for the table."""

    folder: Path
    damaged: list[str]  # a message for each record that was left out
    _sections: Sequence[Section] = field(repr=False, compare=False)

    def __str__(self) -> str:
        output = Console()
        return terminal_text(self._sections, ansi=output.is_terminal and not output.is_dumb_terminal)


def report(
    folder: str | Path, *, with_reference: bool = False, metric: Metrics | None = None, plugins: Plugins = ()
) -> Report:
    """Write the tables, the figures, runs.csv and report.html from the records in `folder` and its studies.

    Args:
        with_reference: Add the shipped results of the other methods to the tables and the statistics.
        metric: What to show, by name or as a `Metric`; one for each kind of task at most. By default, what the runs
            were trained for.
        plugins: Files that define metrics.
    """
    return write_report(Path(folder), Registry(plugins), metric, with_reference)


def write_report(root: Path, registry: Registry, metric: Metrics | None, with_reference: bool = False) -> Report:
    folders, damaged = _read(root)
    asked = registry.select_metrics(metric, (record.kind for records in folders.values() for record in records))
    entries = {}
    for place, stored in folders.items():
        records = scored(place, stored, list(registry.metrics.values()))
        write_runs(place, records)
        entries[place] = entries_of(place, records, {**trained_for(records, registry), **asked})

    outputs = outputs_of(root, entries, with_reference=with_reference)
    for output in outputs:
        _write_tables(root, output)
    sections = [output.section for output in outputs]
    left_out = [Paragraph(message.removeprefix(f"{root}{os.sep}")) for message in damaged]
    _write_page(root, [*sections, Section("Damaged records, left out", left_out)] if damaged else sections)
    return Report(root, damaged, [output.section for output in outputs if output.in_terminal] or sections)


def trained_for(records: Sequence[Record], registry: Registry) -> Shown:
    """For each kind of task, the metric that all the records were trained for, if there is one and it is at hand."""
    shown = {}
    for kind, own in grouped(records, lambda record: record.kind).items():
        name, *others = {record.trained_for for record in own}
        if not others and name in registry.metrics:
            shown[kind] = registry.metrics[name]
    return shown


def _read(root: Path) -> tuple[dict[Path, list[Record]], list[str]]:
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
    return folders, damaged


def _write_tables(root: Path, output: Output) -> None:
    if output.stem:
        write_atomically(root / f"{output.stem}.md", markdown(output.section).encode())
    if output.csv:
        write_atomically(root / f"{output.stem}.tex", latex(output.section).encode())
        write_csv(root / f"{output.stem}.csv", output.csv)


def _write_page(root: Path, sections: Sequence[Section]) -> None:
    from tdgbench.reports.drawing import draw  # matplotlib and Jinja are slow to import
    from tdgbench.reports.page import page

    figures = {block.name: draw(block) for section in sections for block in section.blocks if isinstance(block, Figure)}
    for name, files in figures.items():
        for suffix, content in files.items():
            write_atomically(root / "figures" / f"{name}.{suffix}", content)
    html = page(sections, {name: files["png"] for name, files in figures.items()})
    write_atomically(root / "report.html", html.encode())
