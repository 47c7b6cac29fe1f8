"""`report`: everything that is drawn from a folder's records."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from rich.console import Console

from tdgbench.analysis.folder_scores import folders_in, read_cells
from tdgbench.analysis.questions import Question
from tdgbench.analysis.selection import Choices, Names, names_in
from tdgbench.catalog.registry import Metrics, Plugins, Registry
from tdgbench.disk import write_atomically
from tdgbench.reports.blocks import Figure, Output, Paragraph, Section
from tdgbench.reports.contents import SUB_FOLDERS, outputs_of
from tdgbench.reports.render.csv_files import write_csv, write_runs
from tdgbench.reports.render.latex import latex
from tdgbench.reports.render.markdown import markdown
from tdgbench.reports.render.terminal import terminal_text
from tdgbench.store.locks import locked


@dataclass(frozen=True)
class Report:
    """What was written to `folder`. Print it for the table."""

    folder: Path
    damaged: list[str]  #: a message for each record that was left out
    _sections: Sequence[Section] = field(repr=False, compare=False)

    def __str__(self) -> str:
        output = Console()
        return terminal_text(self._sections, ansi=output.is_terminal and not output.is_dumb_terminal)


def report(
    folder: str | Path,
    *,
    with_reference: bool = False,
    metric: Metrics | None = None,
    methods: Names | None = None,
    datasets: Names | None = None,
    baseline: str | None = None,
    horizon: int | None = None,
    over: str = "mean",
    plugins: Plugins = (),
) -> Report:
    """Write the tables, the figures, runs.csv and report.html from the records in `folder` and its studies.

    Args:
        with_reference: Add the shipped results of the other methods to the tables and the statistics.
        metric: What to show, by name or as a `Metric`; one for each kind of task at most. By default, what the runs
            were trained for.
        methods: The rows of the tables of methods, by name or group, in this order. The statistics are of these alone.
        datasets: Their columns, likewise.
        baseline: The method that error ratios are taken to; by default `inc-finetune`, or on the drift suite
            `recent-trees`.
        horizon: The one that the methods are judged at; by default the shortest. From a fixed origin it picks one
            period, in place of all.
        over: Whether a seed's score is its "mean" over the tested periods, or its "worst".
        plugins: Files that define metrics.

    Example:
        >>> results = tdgbench.run("constant,linear", "moons", protocol="validation", seeds=1, out="mine", jobs=1)
        >>> print(tdgbench.report("mine", metric="log_loss"))
        Table 1: Error on future data
        ...log loss...
    """
    choices = Choices(with_reference, names_in(methods), names_in(datasets), baseline, Question.given(horizon, over))
    return write_report(Path(folder), Registry(plugins), metric, choices)


def write_report(root: Path, registry: Registry, metric: Metrics | None, choices: Choices) -> Report:
    with locked(*(place for place in folders_in(root, SUB_FOLDERS) if place.is_dir())):
        return _written_report(root, registry, metric, choices)


def _written_report(root: Path, registry: Registry, metric: Metrics | None, choices: Choices) -> Report:
    reading = read_cells(root, SUB_FOLDERS, registry, metric)
    outputs, damaged = outputs_of(root, reading.entries, choices, registry.datasets), reading.damaged
    for place, records in reading.records.items():
        write_runs(place, records)
    for output in outputs:
        _write_tables(root, output)
    sections = [output.section for output in outputs]
    left_out = [Paragraph(message.removeprefix(f"{root}{os.sep}")) for message in damaged]
    write_page(
        root / "report.html", [*sections, Section("Damaged records, left out", left_out)] if damaged else sections
    )
    return Report(root, damaged, [output.section for output in outputs if output.in_terminal] or sections)


def _write_tables(root: Path, output: Output) -> None:
    if output.stem:
        write_atomically(root / f"{output.stem}.md", markdown(output.section).encode())
    if output.csv:
        write_atomically(
            root / f"{output.stem}.tex", latex(output.section, f"{root.resolve().name}-{output.stem}").encode()
        )
        write_csv(root / f"{output.stem}.csv", output.csv)


def write_page(path: Path, sections: Sequence[Section]) -> None:
    from tdgbench.reports.render.html import page
    from tdgbench.reports.render.images import draw  # matplotlib and Jinja are slow to import

    figures = {block.name: draw(block) for section in sections for block in section.blocks if isinstance(block, Figure)}
    for name, files in figures.items():
        for suffix, content in files.items():
            write_atomically(path.parent / "figures" / f"{name}.{suffix}", content)
    html = page(sections, {name: files["png"] for name, files in figures.items()})
    write_atomically(path, html.encode())
