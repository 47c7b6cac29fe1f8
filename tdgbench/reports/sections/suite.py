"""The drift suite's question, in plain words: does a published method beat trees that know the time, and where?"""

from collections.abc import Mapping, Sequence

from tdgbench.analysis.score_table import Board, Contest
from tdgbench.analysis.standings import differences_to, ratio_of, shared_tests
from tdgbench.grouping import grouped
from tdgbench.lineup import PUBLISHED_GROUPS, SUITE_BASELINE
from tdgbench.reports.blocks import Block, Cell, Paragraph, Table
from tdgbench.reports.sections.overall import Line, estimate_text
from tdgbench.reports.sections.scores import NOT_RUN
from tdgbench.wording import counted


def is_suite(board: Board, drifts: Mapping[str, str]) -> bool:
    """`drifts` has the kind of drift of each data set that declares one."""
    in_suite = all(column.name in drifts for column in board.columns)
    is_paper = any(record.protocol == "paper" for record in board.records)
    return in_suite and len(board.columns) > 1 and SUITE_BASELINE in board.rows and not is_paper


def answer(board: Board, lines: Sequence[Line], drifts: Mapping[str, str]) -> list[Block]:
    """`lines` has the ratios to `SUITE_BASELINE`, in the order of `overall_lines`."""
    published = {entry.row for entry in board.entries if entry.first.method_group in PUBLISHED_GROUPS}
    rated = [line for line in lines if line.ratio and line.row != SUITE_BASELINE]
    theirs, others = ([line for line in rated if (line.row in published) == kind] for kind in (True, False))
    blocks: list[Block] = []
    if theirs:
        question = "Does any published method for temporal domain generalization beat trees that know the time?"
        blocks += [Paragraph(question, bold=True), Paragraph(_verdict(theirs))]
    if others:
        lead = "Of the other methods" if theirs else "Against trees that know the time"
        clear = ", ".join(line.label for line in _ahead(others))
        ahead = f" Clearly better than the trees: {clear}." if clear else ""
        blocks.append(Paragraph(f"{lead}, the least error ratio is that of {_named(others[0])}.{ahead}"))
    return [*blocks, _by_drift(board, [line.row for line in theirs], drifts)] if theirs else blocks


def _verdict(lines: Sequence[Line]) -> str:
    behind = [line for line in lines if line.ratio and line.ratio.low is not None and line.ratio.low > 1]
    rest = f" Clearly worse: {', '.join(line.label for line in behind)}." if behind else ""
    if ahead := _ahead(lines):
        winners = "; ".join(map(_named, ahead))
        return f"Yes. Over all the data sets, the error ratio is clearly below 1 for {winners}.{rest}"
    word = "Not clearly" if lines[0].ratio and lines[0].ratio.value < 1 else "No"
    nearest = f"Of the {sum(line.wins.datasets == lines[0].wins.datasets for line in lines)} with the most data sets"
    lead = nearest if lines[-1].wins.datasets < lines[0].wins.datasets else f"Of {len(lines)}"
    return f"{word}, over all the data sets. {lead}, the least error ratio is that of {_named(lines[0])}.{rest}"


def _ahead(lines: Sequence[Line]) -> list[Line]:
    return [line for line in lines if line.ratio and line.ratio.high is not None and line.ratio.high < 1]


def _named(line: Line) -> str:
    return f"{line.label}, {' '.join(estimate_text(line.ratio).split())}"


def _by_drift(board: Board, published: Sequence[str], drifts: Mapping[str, str]) -> Table:
    rows: list[list[Cell | str]] = []
    for kind, columns in grouped(board.scored_columns, lambda column: drifts[column.name]).items():
        part = Board([entry for column in columns for entry in column.entries.values()])
        pairs = {row: shared_tests(part, row, SUITE_BASELINE) for row in published}
        ratios = {
            row: ratio.value for row, own in pairs.items() if len(own) == len(columns) and (ratio := ratio_of(own))
        }
        best = min(ratios, key=ratios.__getitem__, default=None)
        leader = [board.rows[best], f"{ratios[best]:.2f}"] if best else [NOT_RUN, NOT_RUN]
        wins = "; ".join(filter(None, (_wins(column, published) for column in columns))) or "none"
        rows.append([Cell(f"{kind.capitalize()}\n({', '.join(column.label for column in columns)})"), *leader, wins])
    note = (
        f"The best of {counted(len(published), 'method')} is picked after the fact, so its ratio flatters it. "
        "The last column is corrected for their number."
    )
    header = ["Kind of drift", "Best published method", "Its error ratio", "Clearly ahead of the trees"]
    return Table(header, rows, [note], text_columns=(0, 1, 3))


def _wins(column: Contest, published: Sequence[str]) -> str:
    gaps = differences_to(SUITE_BASELINE, [column])
    ahead = [entry.label for entry, gap in gaps.items() if entry.row in published and gap.high < 0]
    return f"on {column.label}: {', '.join(ahead)}" if ahead else ""
