"""Who is best on each data set, who cannot be told from the best, and the mean ranks."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from tdgbench.reports.board import Board, Contest, Entry
from tdgbench.stats.comparison import Difference, compare, pair_count
from tdgbench.stats.ranks import shared_ranks


@dataclass(frozen=True)
class Standing:
    rank: float  # equal means share the mean of their ranks
    best: bool
    to_best: Difference | None  # None for the best, and where the rows' losses are not stored

    @property
    def tied(self) -> bool:
        return self.to_best is not None and not self.to_best.clear


Standings = dict[Entry, Standing]


def standings_of(board: Board) -> Standings:
    """The standing of each cell that has a rival on the same test."""
    standings = {}
    for column in board.columns:
        rivals = comparable(column)
        if len(rivals) < 2:
            continue
        leader = min(rivals, key=lambda entry: entry.loss)
        ranks = shared_ranks(np.array([entry.loss for entry in rivals]))
        for entry, rank in zip(rivals, ranks.tolist(), strict=True):
            best = rank == min(ranks.tolist())
            to_best = None if best else compare(entry.losses, leader.losses, comparisons=pair_count(len(rivals)))
            standings[entry] = Standing(rank, best, to_best)
    return standings


def comparable(column: Contest) -> list[Entry]:
    """The scored cells that were tested on the data and the targets that most of the folder's own were."""
    own = [entry for entry in column.scored if not entry.shipped]
    tests = Counter(_test(entry) for entry in own or column.scored)
    return [entry for entry in column.scored if _test(entry) == tests.most_common(1)[0][0]]


def ranks_by_row(standings: Standings) -> dict[str, list[float]]:
    ranks: dict[str, list[float]] = {}
    for entry, standing in standings.items():
        ranks.setdefault(entry.row, []).append(standing.rank)
    return ranks


def differences_to(parent: str, columns: Iterable[Contest]) -> dict[Entry, Difference]:
    """Each other row's difference to one that was chosen beforehand, so only these pairs are corrected for."""
    differences = {}
    for column in columns:
        others = [entry for entry in column.scored if entry.row != parent]
        losses = column.entries[parent].losses if parent in column.entries else None
        for entry in others:
            if difference := compare(entry.losses, losses, comparisons=len(others)):
                differences[entry] = difference
    return differences


def _test(entry: Entry) -> frozenset[tuple[str, int, int]]:
    return frozenset((record.data_checksum, record.target, record.horizon) for record in entry.scored)
