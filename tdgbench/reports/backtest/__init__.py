"""The sections of a backtest's report: the advice first, then its evidence, then what was understood of the table."""

from collections.abc import Sequence
from pathlib import Path

from tdgbench.analysis.advice import advise
from tdgbench.analysis.score_table import Board, Entry
from tdgbench.errors import TdgError
from tdgbench.lineup import NAIVE, PRIORS
from tdgbench.reports.backtest.advice import advice_blocks
from tdgbench.reports.backtest.drift import columns_table, drift_blocks, periods_table
from tdgbench.reports.backtest.errors import error_blocks
from tdgbench.reports.backtest.predictions import predicted_blocks
from tdgbench.reports.backtest.series import series_figures
from tdgbench.reports.blocks import Section, Table
from tdgbench.reports.importance import importance_table
from tdgbench.store.backtests import FILE, read_overview


def sections(folder: Path, board: Board, older: Sequence[Entry]) -> list[Section]:
    """`board` has the judged horizon, and `older` the cells of every one."""
    overview, records = read_overview(folder), board.records
    summary, tested = overview.summary, sorted({record.target for record in records})
    if len({record.data_checksum for record in records if record.ok}) > 1 or tested[-1] >= len(summary.periods):
        raise TdgError(f"{folder} holds records that are not of the table in its {FILE}; run the backtest again")
    advice = advise(board, older, overview.simplest_first, PRIORS)
    drawn = [] if advice is None else [e for e in board.entries if e.row in (advice.chosen.row, advice.best_of(NAIVE))]
    importance = overview.importance.get(advice.chosen.row) if advice else None
    drawn.sort(key=lambda entry: entry.row in NAIVE)
    return [
        Section("Recommendation", advice_blocks(overview, board, advice)),
        Section("A few series", series_figures(overview, drawn) if drawn else []),
        Section("Predicted against actual", predicted_blocks(advice.chosen, overview) if advice else []),
        Section("What drives it", [importance_table(importance)] if importance else []),
        Section("Error by period", error_blocks(overview, board, tested)),
        Section("How much the data drifts", drift_blocks(overview, tested)),
        Section("What was understood", [Table(["The table"], [[line] for line in summary.sentences + summary.notes])]),
        Section("Columns", [columns_table(overview)], folded=True),
        Section("Periods", [periods_table(overview, tested)], folded=True),
    ]
