"""Studies of one setting: CTOT's sensitivity, its sampled share, and the stage at which it loses accuracy."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from tdgbench.console import warn
from tdgbench.experiments.records import Record
from tdgbench.reports.grid import Column, Entry, Grid, entries_of, grouped, method_label
from tdgbench.reports.plots import score_axis
from tdgbench.reports.scores import score_table
from tdgbench.reports.sections import Block, Figure, Paragraph, Section
from tdgbench.reports.standings import standings_of
from tdgbench.reports.style import COLOURS, short
from tdgbench.reports.times import median_seconds

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure as Canvas

Folders = Mapping[Path, Sequence[Record]]

SYMBOLS = {"kl_weight": "λ_kl", "interp_weight": "λ_itp", "interp_position": "ε"}
READ_OUTS = {
    "last-head": "The last source’s trained head",
    "real-rows": "Read-out on the last source’s real rows",
    "reconstruction": "Read-out on virtual points at the last source’s time",
    "extrapolation": "Read-out on virtual points at the target’s time (CTOT)",
}


def stages_section(folders: Folders) -> Section:
    found = _entries(folders, "read_out")
    grid = Grid(
        [replace(entry, label=label) for name, label in READ_OUTS.items() for entry in found if entry.row == name],
        "read_out",
    )
    lead = (
        "Each row adds one part of CTOT to the row above: the read-out, then the learned dynamics, then the step into "
        "the future. A rise from one row to the next shows the part that loses accuracy."
    )
    blocks: list[Block] = []
    if grid.entries:
        blocks = [Paragraph(lead), score_table(grid, standings_of(grid), corner="Prediction from")]
    return Section("Where CTOT gains and loses accuracy", blocks)


def sensitivity_section(folders: Folders) -> Section:
    by_setting = grouped(folders, lambda folder: folder.parent.name)
    settings = [*(name for name in SYMBOLS if name in by_setting), *(n for n in by_setting if n not in SYMBOLS)]
    grids = [_sweep({folder: folders[folder] for folder in by_setting[name]}, name) for name in settings]
    panels = [(grid, column) for grid in grids for column in grid.scored_columns]

    def draw(canvas: "Canvas") -> None:
        one_scale = len({column.name for _, column in panels}) == 1  # so that a flat curve looks flat
        row = canvas.subplots(1, len(panels), sharey=one_scale, squeeze=False)[0]
        for axes, (grid, column) in zip(row, panels, strict=True):
            _score_curve(axes, column)
            axes.set(xlabel=_setting_label(grid), title=short(f"{method_label(grid.records[0])} on {column.label}"))

    blocks: list[Block] = []
    if panels:
        caption = "Error as one setting varies: every seed (dots) and their mean (line). Values stand at equal steps."
        blocks.append(Figure("sensitivity", caption, draw, (1 + 3.0 * len(panels), 2.9)))
    blocks += [score_table(grid, standings_of(grid), corner=_setting_label(grid)) for grid in grids if grid.entries]
    return Section("Sensitivity to CTOT’s settings", blocks)


def sample_share_section(folders: Folders) -> Section:
    grid = _sweep(folders, "sample_share")
    columns = grid.scored_columns

    def draw(canvas: "Canvas") -> None:
        panels = canvas.subplots(2, len(columns), sharex="col", squeeze=False)
        for (above, below), column in zip(panels.T, columns, strict=True):
            _score_curve(above, column)
            above.set_title(short(column.label))
            below.plot([median_seconds(entry, "trajectories") for entry in column.scored], "s-", color=COLOURS[3], ms=4)
            below.set(xlabel="share of rows sampled", ylabel="seconds to mine trajectories", ylim=(0, None))
            below.locator_params(axis="y", nbins=4)
            below.grid(axis="y", color="0.92")

    blocks: list[Block] = []
    if columns:
        caption = "Error (every seed, and their mean) and median processor time, by the share of rows sampled."
        blocks.append(Figure("sample-share", caption, draw, (1 + 3.0 * len(columns), 4.8)))
    if grid.entries:
        blocks.append(score_table(grid, standings_of(grid), corner="Share"))
    return Section("Sampling before optimal transport", blocks)


def _entries(folders: Folders, setting: str) -> list[Entry]:
    """Cells whose rows are the values that the records give to `setting`."""
    entries = []
    for folder, records in folders.items():
        for value, group in grouped(records, lambda record: _value_text(record, setting)).items():
            if value is None:
                warn(f"records in {folder} have no setting {setting!r}; they are left out")
            else:
                entries += [replace(entry, row=value, label=value) for entry in entries_of(folder, group)]
    return entries


def _value_text(record: Record, setting: str) -> str | None:
    value = record.settings.get(setting)
    return None if value is None else f"{value:g}" if isinstance(value, float) else str(value)


def _sweep(folders: Folders, setting: str) -> Grid:
    return Grid(sorted(_entries(folders, setting), key=lambda entry: entry.first.settings[setting]), setting)


def _setting_label(grid: Grid) -> str:
    return f"{SYMBOLS[grid.varied]} ({grid.varied})" if grid.varied in SYMBOLS else grid.varied


def _score_curve(axes: "Axes", column: Column) -> None:
    entries = column.scored
    places = [place for place, entry in enumerate(entries) for _ in entry.scores]
    scores = [score for entry in entries for score in entry.scores]
    axes.plot(places, scores, "o", color=COLOURS[0], alpha=0.35, ms=4, mew=0)
    axes.plot([entry.mean for entry in entries], "o-", color=COLOURS[0], ms=5)
    axes.set_xticks(range(len(entries)), [entry.label for entry in entries])
    score_axis(axes, column)
