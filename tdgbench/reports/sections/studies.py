"""Drawing a study in the view that it names."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from tdgbench.analysis.score_table import Board, Contest, Entry, method_label
from tdgbench.analysis.standings import differences_to, standings_of
from tdgbench.console import warn
from tdgbench.grouping import grouped
from tdgbench.reports.blocks import Block, Figure, Output, Paragraph, Section
from tdgbench.reports.figures.boundaries import picture_figures
from tdgbench.reports.figures.panels import score_axis
from tdgbench.reports.figures.style import COLOURS, short
from tdgbench.reports.sections.scores import difference_table, score_rows, score_table
from tdgbench.stats.comparison import CONFIDENCE
from tdgbench.studies import Study

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure as Canvas


def study_output(study: Study, root: Path, folders: Mapping[Path, Sequence[Entry]], main: Board) -> Output:
    """`main` is the folder's own table, whose runs may have pictures too."""
    entries = [entry for place in sorted(root.glob(study.pattern)) for entry in folders.get(place, [])]
    if study.view == "pictures":
        return Output(Section(study.title, picture_figures([Board(entries), main])))
    if not entries:
        return Output(Section(study.title, []))
    if study.view == "ablations":
        return _ablations(study, Board(entries))
    if study.view == "table":
        return Output(Section(study.title, _table(study, root, entries)), study.name)
    return Output(Section(study.title, (_curves if study.view == "curves" else _cost)(study, entries)))


def _ablations(study: Study, board: Board) -> Output:
    """The first of the study's methods is the parent."""
    parent = study.arms[0].methods.partition(",")[0]
    standings, differences = standings_of(board), differences_to(parent, board.columns)
    blocks = [score_table(board, standings)]
    if differences:
        parents = {entry: "parent" for entry in board.entries if entry.row == parent and entry.seeds}
        explanation = f"How far each ablation is behind {board.rows[parent]}: above zero, the ablation is worse. "
        explanation += f"A column’s intervals hold together with {CONFIDENCE:.0%} confidence."
        blocks.append(difference_table(board, differences, parents, explanation, bold=True))
    return Output(Section(study.title, blocks), study.pattern, score_rows(board, standings, differences), True)


def _table(study: Study, root: Path, entries: Sequence[Entry]) -> list[Block]:
    """A row for each arm."""
    several = len({arm.methods for arm in study.arms}) > 1
    rows = [
        replace(entry, row=f"{entry.row} {arm.folder}", label=f"{entry.label}, {arm.label}" if several else arm.label)
        for arm in study.arms
        for entry in entries
        if (entry.folder, entry.row) == (root / arm.folder, arm.methods)
    ]
    board = Board(rows, (*study.varied, *(name for arm in study.arms for name in arm.settings)))
    corner = next(iter(study.varied.values()))
    return [Paragraph(study.lead), score_table(board, standings_of(board), corner=corner)] if rows else []


def _curves(study: Study, entries: Sequence[Entry]) -> list[Block]:
    """A panel and a table for each setting."""
    by_setting = grouped(entries, lambda entry: entry.folder.parent.name)
    boards = [
        _sweep(by_setting[name], name) for name in dict.fromkeys([*study.varied, *by_setting]) if name in by_setting
    ]
    panels = [(board, column) for board in boards for column in board.scored_columns]

    def draw(canvas: "Canvas") -> None:
        one_scale = len({column.name for _, column in panels}) == 1  # so that a flat curve looks flat
        row = canvas.subplots(1, len(panels), sharey=one_scale, squeeze=False)[0]
        for axes, (board, column) in zip(row, panels, strict=True):
            _score_curve(axes, column)
            axes.set(
                xlabel=_setting_label(study, board), title=short(f"{method_label(board.records[0])} on {column.label}")
            )

    blocks: list[Block] = []
    if panels:
        caption = "Error as one setting varies: every seed (dots) and their mean (line). Values stand at equal steps."
        blocks.append(Figure(study.name, caption, draw, (1 + 3.0 * len(panels), 2.9)))
    blocks += [
        score_table(board, standings_of(board), corner=_setting_label(study, board))
        for board in boards
        if board.entries
    ]
    return blocks


def _cost(study: Study, entries: Sequence[Entry]) -> list[Block]:
    """The score, and the time to mine trajectories."""
    [(setting, corner)] = study.varied.items()
    board = _sweep(entries, setting)
    columns = board.scored_columns

    def draw(canvas: "Canvas") -> None:
        panels = canvas.subplots(2, len(columns), sharex="col", squeeze=False)
        for (above, below), column in zip(panels.T, columns, strict=True):
            _score_curve(above, column)
            above.set_title(short(column.label))
            below.plot([entry.median_seconds("trajectories") for entry in column.scored], "s-", color=COLOURS[3], ms=4)
            below.set(xlabel="share of rows sampled", ylabel="seconds to mine trajectories", ylim=(0, None))
            below.locator_params(axis="y", nbins=4)
            below.grid(axis="y", color="0.92")

    blocks: list[Block] = []
    if columns:
        caption = "Error (every seed, and their mean) and median processor time, by the share of rows sampled."
        blocks.append(Figure(study.name, caption, draw, (1 + 3.0 * len(columns), 4.8)))
    if board.entries:
        blocks.append(score_table(board, standings_of(board), corner=corner))
    return blocks


def _sweep(entries: Sequence[Entry], setting: str) -> Board:
    """Cells whose rows are the values that their records give to `setting`, in order."""
    cells = []
    for entry in entries:
        for value, records in grouped(entry.records, lambda record: record.settings.get(setting)).items():
            if value is None:
                warn(f"records in {entry.folder} have no setting {setting!r}; they are left out")
            else:
                text = f"{value:g}" if isinstance(value, float) else str(value)
                cells.append(replace(entry, row=text, label=text, records=records))
    return Board(sorted(cells, key=lambda entry: entry.first.settings[setting]), (setting,))


def _setting_label(study: Study, board: Board) -> str:
    [setting] = board.varied
    return f"{study.varied[setting]} ({setting})" if setting in study.varied else setting


def _score_curve(axes: "Axes", column: Contest) -> None:
    entries = column.scored
    places = [place for place, entry in enumerate(entries) for _ in entry.scores]
    scores = [score for entry in entries for score in entry.scores]
    axes.plot(places, scores, "o", color=COLOURS[0], alpha=0.35, ms=4, mew=0)
    axes.plot([entry.mean for entry in entries], "o-", color=COLOURS[0], ms=5)
    axes.set_xticks(range(len(entries)), [entry.label for entry in entries])
    score_axis(axes, column)
