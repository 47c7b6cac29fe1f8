"""The sections of a backtest's report: the advice first, then its evidence, then what was understood of the table."""

from collections.abc import Sequence
from pathlib import Path

from tdgbench.errors import TdgError
from tdgbench.reports.backtest.advice import advice, recommend
from tdgbench.reports.backtest.drift import columns_table, drift_blocks, periods_table
from tdgbench.reports.backtest.periods import error_blocks
from tdgbench.reports.backtest.predicted import predicted_blocks
from tdgbench.reports.board import Board, Entry
from tdgbench.reports.sections import Section, Table
from tdgbench.store.backtests import FILE, read_overview


def sections(folder: Path, board: Board, older: Sequence[Entry]) -> list[Section]:
    """`board` has the shortest horizon, and `older` the cells of every one."""
    overview, records = read_overview(folder), board.records
    summary, tested = overview.summary, sorted({record.target for record in records})
    if len({record.data_checksum for record in records if record.ok}) > 1 or tested[-1] >= len(summary.periods):
        raise TdgError(f"{folder} holds records that are not of the table in its {FILE}; run the backtest again")
    choice = recommend(board, overview.simplest_first)
    chosen = [entry for entry in board.entries if choice and entry.row == choice.method]
    return [
        Section("Recommendation", advice(overview, board, choice, older)),
        *(Section("Predicted against actual", predicted_blocks(entry, summary)) for entry in chosen),
        Section("Error by period", error_blocks(overview, board, tested)),
        Section("How much the data drifts", drift_blocks(overview, tested)),
        Section("What was understood", [Table(["The table"], [[line] for line in summary.sentences + summary.notes])]),
        Section("Columns", [columns_table(overview)], folded=True),
        Section("Periods", [periods_table(overview, tested)], folded=True),
    ]
