"""Which rows are a user's own methods, and the few rivals that a report on them shows."""

import functools
import json
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from tdgbench.analysis.score_table import Board, Entry
from tdgbench.analysis.standings import Standings, place_among_rows, standings_by_row
from tdgbench.catalog.recipes import LAST
from tdgbench.catalog.registry import package_folder
from tdgbench.store.folders import NAMES

FEW = 6  # rivals, which a table shows without choosing among them
BEST = 3


def is_plug_in(entry: Entry) -> bool:
    """Every built-in method names its group and its place in tables. A method with shipped results is a rival."""
    if entry.first.method_group != "own" and entry.first.method_order < LAST:
        return False
    return not entry.shipped and entry.first.base_method not in _shipped_methods(package_folder("reference"))


@functools.cache
def _shipped_methods(reference: Path) -> set[str]:
    return set(json.loads((reference / NAMES).read_bytes())["method"])


def with_plug_ins_featured(entries: Sequence[Entry]) -> list[Entry]:
    """Returns the cells with those of plug-ins marked, unless there is no other method to set them apart from."""
    marked = [replace(entry, featured=is_plug_in(entry)) for entry in entries]
    return list(entries) if all(entry.featured for entry in marked) else marked


def few_rivals(board: Board, standings: Standings, baseline: str, published_groups: Collection[str]) -> set[str]:
    """Returns the rows to show beside the featured ones.

    They are the best few, the best published method, the baseline, and any few that were run in the folder itself.
    """
    rivals = {entry.row: entry for entry in board.entries if not entry.featured}
    if len(rivals) <= FEW:
        return set(rivals)
    places = {
        row: place_among_rows(results)
        for row, results in standings_by_row(standings).items()
        if row in rivals and not rivals[row].first.method_group.endswith("ablations")
    }
    ranked = sorted(places, key=places.__getitem__)
    published = [row for row in ranked if rivals[row].first.method_group in published_groups]
    run_here = {entry.row for entry in board.entries if not entry.featured and not entry.shipped}
    chosen = {*ranked[:BEST], *published[:1]} | ({baseline} & rivals.keys())
    return chosen | run_here if len(run_here) <= FEW else chosen
