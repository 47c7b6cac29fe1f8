"""Headroom: how far an oracle, which has seen part of the target, is ahead of the best plain baseline."""

from collections.abc import Sequence
from dataclasses import dataclass

from tdgbench.analysis.score_table import Board, Contest, Entry
from tdgbench.analysis.standings import comparable, ratio_of
from tdgbench.reports.blocks import Block, Cell, Paragraph, Section, Table
from tdgbench.reports.digits import decimals_for, number
from tdgbench.reports.sections.overall import estimate_text
from tdgbench.reports.sections.provenance import conditions, mixed
from tdgbench.reports.sections.scores import NOT_RUN, ROWS_ONLY
from tdgbench.stats.comparison import CONFIDENCE, Difference, compare

READING = (
    "A gap clearly above zero is error that seeing the target period removes, so a method that foresees the drift has "
    "something to win there. Few periods give wide intervals, so a gap that is not clear may still be real."
)
NOTES = (
    "An oracle is no method and is never ranked: a plain learner is also given half of the target’s rows with their "
    "labels, and predicts the other half, both ways round. It is a guide, not a bound.",
    f"Gap: how far the baseline is behind the oracle, with its {CONFIDENCE:.0%} paired interval over rows and seeds, "
    "corrected for choosing the best of each. Bold: the interval excludes zero. Periods won: by the oracle.",
)
CSV_HEADER = (
    *("dataset", "protocol", "horizon", "metric", "unit", "baseline", "baseline_mean"),
    *("oracle", "oracle_status", "oracle_mean", "gap", "low", "high"),
)


@dataclass(frozen=True)
class Headroom:
    """On one data set."""

    column: Contest  # of the oracles
    oracle: Entry  # the best, if any has a score
    baseline: Entry | None
    gap: Difference | None


def headrooms(methods: Board, oracles: Board) -> list[Headroom]:
    ranked = {column.name: comparable(column) for column in methods.columns}
    found = []
    for column in oracles.columns:
        baselines = [
            entry
            for entry in ranked.get(column.name, [])
            if entry.first.method_group == "baselines" or f"oracle-{entry.row}" in column.entries
        ]
        baseline = min(baselines, key=lambda entry: entry.loss, default=None)
        oracle = min(column.scored, key=lambda entry: entry.loss, default=next(iter(column.entries.values())))
        pairs = len(baselines) * len(column.scored)
        gap = compare(baseline.losses, oracle.losses, comparisons=pairs) if baseline and pairs else None
        found.append(Headroom(column, oracle, baseline, gap))
    return found


def headroom_section(tables: Sequence[Sequence[Headroom]]) -> Section:
    """A table for each protocol and horizon."""
    blocks = [block for table in tables for block in (*_overall(table), _table(table))]
    return Section("Headroom: where knowing the future would help", [Paragraph(READING), *blocks] if blocks else [])


def headroom_rows(tables: Sequence[Sequence[Headroom]]) -> list[tuple[object, ...]]:
    rows: list[tuple[object, ...]] = [CSV_HEADER]
    for room in (room for table in tables for room in table):
        record, baseline, oracle, gap = room.oracle.first, room.baseline, room.oracle, room.gap
        rows.append(
            (
                *(record.dataset, record.protocol, oracle.horizon or None, oracle.metric.name, record.unit),
                *((baseline.row, baseline.mean) if baseline else (None, None)),
                *(oracle.row, oracle.status, oracle.mean if oracle.seeds else None),
                *((gap.mean, gap.low, gap.high) if gap else (None, None, None)),
            )
        )
    return rows


def _overall(rooms: Sequence[Headroom]) -> list[Block]:
    pairs = [(room.oracle, room.baseline) for room in rooms if room.gap and room.baseline]
    if not pairs[1:] or (ratio := ratio_of(pairs)) is None:
        return []
    ahead, size = sum(oracle.loss < baseline.loss for oracle, baseline in pairs), " ".join(estimate_text(ratio).split())
    return [Paragraph(f"The oracle is ahead on {ahead} of {len(pairs)} data sets, with an error ratio of {size}.")]


def _table(rooms: Sequence[Headroom]) -> Table:
    shown = [entry for room in rooms for entry in (room.baseline, room.oracle) if entry]
    notes = [*NOTES]
    if any(room.gap is None for room in rooms):
        notes.append(f"{NOT_RUN}: a gap needs an oracle and a plain baseline, scored on the same rows.")
    if any(room.gap and not room.gap.covers_seeds for room in rooms):
        notes.append(ROWS_ONLY)
    if any(map(mixed, shown)):
        notes.append("Some scores mix runs with different settings, code or data; run all their seeds again.")
    header = ["Data set", "Best plain baseline", "Its score", "Best oracle", "Its score", "Gap", "Periods won"]
    return Table(header, [_row(room) for room in rooms], [*notes, *conditions(Board(shown))], (0, 1, 3), caption=NOTES)


def _row(room: Headroom) -> list[Cell | str]:
    baseline, oracle, gap = room.baseline, room.oracle, room.gap
    decimals = decimals_for(entry.mean for entry in (baseline, oracle) if entry and entry.seeds)
    difference, won = Cell(NOT_RUN), NOT_RUN
    if gap and baseline:
        losses = zip(*(map(oracle.metric.loss, entry.values.mean(axis=0)) for entry in (oracle, baseline)), strict=True)
        won = f"{sum(own < other for own, other in losses)} of {oracle.values.shape[1]}"
        mean, low, high = (number(value, decimals, signed=True) for value in (gap.mean, gap.low, gap.high))
        difference = Cell(f"{mean}\n({low} to {high})", gap.clear)
    return [
        f"{room.column.label}, {room.column.unit}",
        *((baseline.label, number(baseline.mean, decimals)) if baseline else (NOT_RUN, NOT_RUN)),
        *(oracle.label, number(oracle.mean, decimals) if oracle.seeds else oracle.status),
        difference,
        won,
    ]
