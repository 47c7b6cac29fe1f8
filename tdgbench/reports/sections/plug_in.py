"""Where a user's own method stands among all the others."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from tdgbench.analysis.score_table import Board, Contest, Entry
from tdgbench.analysis.standings import Standing, Standings, standings_by_row
from tdgbench.options import option
from tdgbench.reports.blocks import Cell, Paragraph, Section, Table
from tdgbench.reports.sections.scores import NOT_RUN, score_text
from tdgbench.stats.comparison import CONFIDENCE
from tdgbench.wording import counted

ALL_METHODS = "All the methods"
NOTE = (
    f"The verdict is by multiple comparisons with the best at {CONFIDENCE:.0%}, over the tested rows and the seeds. "
    "The best rival is picked on each data set from all the methods."
)


def standing_section(board: Board, standings: Standings) -> Section:
    """Returns a sentence on the best of the featured rows, and a line for each of them on each data set."""
    featured = [entry for entry in board.entries if entry.featured]
    names = dict.fromkeys(entry.first.method_label or entry.first.method for entry in featured)
    title = f"How {' and '.join(names)} {'does' if len(names) == 1 else 'do'}"
    lines = [
        _line(entry, column, standings)
        for column in board.columns
        for entry in column.entries.values()
        if entry.featured and entry in standings
    ]
    if not lines:
        return Section(title, [])
    header = ["Data set", "Method", "Score", "Rank", "Verdict", "Best rival", "Its score"]
    table = Table(header, lines, [NOTE], text_columns=(0, 1, 4, 5))
    return Section(title, [Paragraph(_summary(board, standings), bold=True), table])


def with_hidden_rows_noted(table: Table, count: int) -> Table:
    """`count` is the number of all the rows, the hidden ones included."""
    brief = f"Only a few rivals are shown, but the marks and ranks are among all {count} methods."
    note = f"{brief} {option('methods', 'all')} on `report` shows them all."
    return replace(table, notes=[note, *table.notes], caption=[*table.caption, brief])


def _summary(board: Board, standings: Standings) -> str:
    by_row = standings_by_row(standings)
    featured = {entry.row for entry in standings if entry.featured}
    row = min(sorted(featured), key=lambda row: (-len(by_row[row]), fmean(standing.rank for standing in by_row[row])))
    results = by_row[row]
    name = board.rows[row] + (f", the best of {len(featured)} plug-in rows," if len(featured) > 1 else "")
    if len(results) == 1:
        [entry] = (entry for entry in standings if entry.row == row)
        [column] = (column for column in board.columns if column.name == entry.first.dataset)
        return f"{name} ranks {_rank(results[0])} on {column.label}."
    among_best = sum(standing.best or standing.tied for standing in results)
    return (
        f"{name} has a mean rank of {fmean(standing.rank for standing in results):.1f} among "
        f"{max(standing.rivals for standing in results)} methods. It is or may be the best on {among_best} of "
        f"{counted(len(results), 'data set')}."
    )


def _line(entry: Entry, column: Contest, standings: Standings) -> list[Cell | str]:
    ranked = [other for other in column.scored if other in standings]
    rival = min((other for other in ranked if not other.featured), key=lambda other: other.loss, default=None)
    others = [standings[other] for other in ranked if other is not entry]
    return [
        f"{column.label}, {column.unit}",
        entry.label,
        score_text(entry, column),
        _rank(standings[entry]),
        _verdict(standings[entry], others),
        rival.label if rival else NOT_RUN,
        score_text(rival, column) if rival else NOT_RUN,
    ]


def _rank(standing: Standing) -> str:
    return f"{standing.rank:g} of {standing.rivals}"


def _verdict(standing: Standing, others: Sequence[Standing]) -> str:
    if standing.best:
        is_clear = all(other.to_best is not None and other.to_best.ruled_out for other in others)
        return "clearly the best" if is_clear else "best, not clearly"
    if standing.to_best is None:
        return "not tested"
    if standing.tied:
        return "may be the best"
    return "clearly behind" if standing.to_best.ruled_out else "behind in every period"
