"""A table and plots for `run --sweep` and for `run --sources`."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from tdgbench.analysis.score_table import FIT, Board
from tdgbench.analysis.standings import standings_of
from tdgbench.analysis.sweeps import Sweep, setting_sweeps, source_sweep
from tdgbench.options import option
from tdgbench.reports.blocks import Block, Output, Section, Table
from tdgbench.reports.figures.style import Looks
from tdgbench.reports.figures.sweeps import sweep_figure
from tdgbench.reports.sections.provenance import brief_conditions, conditions
from tdgbench.reports.sections.scores import NOT_RUN, score_rows, score_table, to_best
from tdgbench.reports.sections.times import seconds_text


def settings_output(board: Board, looks: Looks) -> Output:
    sweeps = setting_sweeps(board)
    swept = Board([entry for entry in board.entries if entry.first.swept])
    title = f"Sweep of {' and '.join(str(sweep.setting) for sweep in sweeps)}"
    return _output(title, "sweep", swept, sweeps, looks)


def sources_output(board: Board, looks: Looks) -> Output:
    sweep = source_sweep(board)
    return _output("Error by the number of sources", "sources", sweep.board, [sweep], looks)


def _output(title: str, stem: str, board: Board, sweeps: Sequence[Sweep], looks: Looks) -> Output:
    """The marks and the CSV file's differences are among these rows alone."""
    if not board.entries:
        return Output(Section(title, []))
    standings = standings_of(board)
    blocks: list[Block] = [sweep_figure(sweep, looks) for sweep in sweeps if sweep.board.scored_columns]
    blocks.append(_with_cost(score_table(board, standings), board))
    return Output(Section(title, blocks), stem, score_rows(board, standings, to_best(standings)), in_terminal=True)


def _with_cost(table: Table, board: Board) -> Table:
    costs = []
    for row in board.rows:
        medians = [entry.median_seconds(FIT) for entry in board.entries if entry.row == row]
        known = [seconds for seconds in medians if seconds is not None]
        costs.append(seconds_text(fmean(known)) if known else NOT_RUN)
    remarks = ["The marks compare these rows alone. Fit: processor time, as a mean over the data sets."]
    if any("validation" not in record.protocol for record in board.records):
        remarks.append(
            "These are final periods, so a value that is chosen by this table has a flattered score; choose with "
            f"{option('protocol', 'validation')}."
        )
    in_table1 = conditions(board)
    return replace(
        table,
        header=[*table.header, "Fit\nseconds"],
        rows=[[*cells, cost] for cells, cost in zip(table.rows, costs, strict=True)],
        notes=[*remarks, *(note for note in table.notes if note not in in_table1), *brief_conditions(board)],
        caption=[*table.caption, *remarks[:1]],
    )
